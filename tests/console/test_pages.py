"""What each page shows, on both databases."""

import html
import re
import time

import pytest

from dogudana import Shelf
from dogudana.agent import Run
from dogudana.agent.stored_runs import add_run
from dogudana.config.settings import AgentSettings
from dogudana.console.app import APPROVAL_PAGES, SHELF_PAGES
from dogudana.models import Outcome, Prompt, Reply, ToolCall
from dogudana.store import approvals, call_search, calls
from tests.support.console import Browser
from tests.support.logs import request, row, support_desk, write

pytestmark = pytest.mark.anyio

REFUND = {"order_id": "ord_81", "amount": 4800, "reason": "damaged"}
NASTY = '"><script>alert(1)</script>\u202e\U000e0041{{7*7}}'


def links(page, to):
    return list(dict.fromkeys(map(html.unescape, re.findall(rf'href="({to}\?[^"&]*)"', page))))


async def every_page(browser, address, to):
    """Follows `rel=next` to the end, and returns the links to `to` page by page."""
    pages = []
    while address:
        page = await browser.page(address)
        pages.append(links(page, to))
        address = (more := re.search(r'rel="next" href="(.*?)"', page)) and html.unescape(more[1])
    return pages


def run_of(shelf, text="Has it shipped?", **fields):
    history = [
        Prompt(text),
        Reply(text, (ToolCall(text, {text: text}),), model=text, notes=(text,)),
        Outcome(0, text, "TOOL_FAILED"),
        Reply(text),
    ]
    run = Run(AgentSettings(instructions=text), history, **{"shelf": shelf.name} | fields)
    add_run(shelf.store, run)
    return run.id


async def test_a_rejection_reaches_the_agent_with_its_reason(shelf, browser):
    id = (await shelf.call("refund_payment", REFUND)).error.approval_id
    assert "Would refund 4,800" in await browser.page("approvals")
    assert "Rejected" in (await browser.decide(id, "reject", reason="写真が必要です")).text
    problem = (await shelf.call("refund_payment", REFUND)).error
    assert problem.code == "REJECTED_BY_HUMAN" and "写真が必要です" in problem.message


async def test_only_a_pending_request_of_this_shelf_can_be_decided(shelf, browser):
    rejected, expired = request(shelf, state="rejected"), request(shelf, expires_at=time.time())
    foreign, pending = request(Shelf("another")), request(shelf)
    for id, status in [(rejected, 409), (expired, 409), (foreign, 404), ("apr_none", 404)]:
        assert (await browser.decide(id)).status_code == status
        assert 'action="decide"' not in (await browser.get("approval", params={"id": id})).text
    assert (await browser.decide(pending, "maybe")).status_code == 400
    assert (await browser.decide(pending, "reject", reason="x" * 2001)).status_code == 400
    assert (await browser.decide(pending, "reject", reason="x" * 10**5)).status_code == 413
    assert not approvals.find(shelf.store, states=["approved"])
    assert links(await browser.page("approvals"), "approval") == [
        f"approval?id={id}" for id in (pending, expired, rejected)
    ]


async def test_a_decision_sent_twice_is_no_error_but_cannot_be_turned_round(shelf, browser):
    id = request(shelf)
    sent = [await browser.decide(id, decision) for decision in ("reject", "reject", "approve")]
    assert [response.status_code for response in sent] == [200, 200, 409]
    assert approvals.get(shelf.store, id).state == "rejected"


async def test_a_long_request_is_decided_only_where_all_of_it_shows(shelf, browser):
    id = request(shelf, arguments={"script": "echo fine; " * 500 + "THE TAIL"})
    listed, whole = await browser.page("approvals"), await browser.page("approval", id=id)
    assert "THE TAIL" not in listed and 'action="decide"' not in listed
    assert "THE TAIL" in whole and 'action="decide"' in whole


async def test_a_request_warns_when_the_same_call_has_run(store_location):
    shelf = Shelf("mail")

    @shelf.tool(risk="destructive")
    def send(to: str) -> str:
        return to

    async with shelf:
        browser = await Browser(shelf).follow_link()
        id = (await shelf.call("send", {"to": "a"})).error.approval_id
        assert "already run" not in await browser.page("approvals")
        await browser.decide(id)
        assert [(await shelf.call("send", {"to": "a"})).ok for _ in range(2)] == [True, False]
        assert "already run" in await browser.page("approvals")


async def test_news_are_what_the_page_lacks(shelf, browser):
    same, gone, new = request(shelf), request(shelf, expires_at=time.time()), request(shelf)
    news = await browser.page("news", shown=f"{same} {gone} {request(Shelf('another'))}")
    assert re.findall(r'id="(\w+)" data-state="(\w+)"', news) == [
        (gone, "expired"),
        (new, "pending"),
    ]


async def test_with_no_shelf_there_are_all_shelves_requests_and_no_other_page(store_location):
    id = request(Shelf("some-shelf"))
    async with Shelf("") as nameless:
        browser = await Browser(nameless).follow_link()
        assert "some-shelf" in await browser.page("approvals")
        assert (await browser.decide(id)).status_code == 200
        assert (await browser.get("calls")).status_code == 404


async def test_each_role_has_its_own_tools_and_total(browser):
    everything, reader = await browser.page("shelf"), await browser.page("shelf", role="reader")
    assert "refund_payment" in everything and "calls?tool=refund_payment" not in reader
    for page in (everything, reader):
        each = [int(count) for count in re.findall(r"(\d+) tokens</span>", page)]
        assert len(each) >= 3 and f"<dd>{sum(each):,} <small>" in page
    assert (await browser.get("shelf?role=nobody")).status_code == 404


async def test_findings_come_in_the_readers_language_and_descriptions_stay_text():
    shelf = Shelf("bad")

    @shelf.tool(risk="read", description=NASTY)
    def get_data(thing: str) -> str:
        return thing

    async with shelf:
        browser = await Browser(shelf).follow_link()
        pages = [await browser.page("shelf", lang=language) for language in ("en", "ja")]
    english, japanese = (re.search(r'class="findings".*?</ul>', p, re.DOTALL)[0] for p in pages)
    assert re.search("[ぁ-ん]", japanese) and not re.search("[ぁ-ん]", english)
    assert "<script>alert" not in pages[0] and "<mark>&lt;U+202E&gt;</mark>" in pages[0]


async def test_paging_loses_no_call_though_many_share_a_time(shelf, browser):
    rows = [row("get_order", 1000.0 + n // 40) for n in range(120)]
    write(shelf, rows)
    pages = await every_page(browser, "calls", "call")
    assert list(map(len, pages)) == [50, 50, 20]
    assert {link for page in pages for link in page} == {f"call?id={r['id']}" for r in rows}


async def test_a_search_goes_a_stretch_at_a_time_and_misses_nothing(shelf, browser, monkeypatch):
    monkeypatch.setattr(call_search, "STRETCH", 20)
    rows = [row("get_order", 1000.0 + n // 3, caller=f"c{n % 7}") for n in range(100)]
    write(shelf, rows)
    pages = await every_page(browser, "calls?caller=c3", "call")
    found = sorted(link for page in pages for link in page)
    assert len(pages) > 3 and found == sorted(f"call?id={r['id']}" for r in rows[3::7])


async def test_each_filter_finds_its_calls(shelf, browser):
    wanted = {
        "tool=search_orders": row("search_orders"),
        "outcome=failed": row("a", error="NOPE"),
        "outcome=held": row("a", error="APPROVAL_REQUIRED"),
        "outcome=unfinished": row("a", ok=None, milliseconds=None),
        "outcome=truncated": row("a", truncated=True),
        "outcome=repaired": row("a", repairs=[{"parameter": "x", "kind": "wrapped"}]),
        "caller=%27+OR+1%3D1--&tool=a&error=": row("a", caller="' OR 1=1--"),
        "run_id=run_1": row("a", run_id="run_1"),
    }
    write(shelf, wanted.values())
    write(Shelf("another"), [foreign := row("search_orders")])
    for query, call in wanted.items():
        assert links(await browser.page(f"calls?{query}"), "call") == [f"call?id={call['id']}"]
        assert call["id"] in await browser.page("call", id=call["id"])
    assert (await browser.get(f"call?id={foreign['id']}")).status_code == 404
    for query in ("outcome=odd", "before=soon", "before=nan", "tool=%00"):
        assert (await browser.get(f"calls?{query}")).status_code == 400


async def test_a_calls_story_has_its_repair_and_who_approved(shelf, browser):
    sent = REFUND | {"amount": "4800"}
    id = (await shelf.call("refund_payment", sent)).error.approval_id
    approvals.decide(shelf.store, id, True, "the-approver")
    assert (await shelf.call("refund_payment", sent)).ok
    [call] = calls.find(shelf.store, ok=True)
    page = await browser.page("call", id=call["id"])
    assert all(part in page for part in ("number_from_string", "the-approver", "Succeeded"))
    assert f"call?id={call['id']}" in links(await browser.page("approval", id=id), "call")


async def test_runs_are_filtered_and_paged(shelf, browser):
    done = {run_of(shelf, started_at=1000.0, stopped="done") for _ in range(35)}
    unfinished, foreign = run_of(shelf, agent="support"), run_of(Shelf("another"))
    pages = await every_page(browser, "runs?stopped=done", "run")
    assert list(map(len, pages)) == [30, 5]
    assert {link for page in pages for link in page} == {f"run?id={id}" for id in done}
    for query in ("stopped=unfinished", "agent=support"):
        assert await every_page(browser, f"runs?{query}", "run") == [[f"run?id={unfinished}"]]
    assert (await browser.get(f"run?id={foreign}")).status_code == 404


async def test_other_peoples_text_stays_text_on_every_page(shelf, browser):
    texts = dict.fromkeys(("caller", "role"), NASTY) | {"arguments": {NASTY: [NASTY, "\ud800"]}}
    approval = request(shelf, NASTY, preview=NASTY, **texts)
    request(shelf, NASTY, "rejected", reason=NASTY, decided_by=NASTY, **texts)
    texts |= dict.fromkeys(("message", "hint", "traceback"), NASTY) | {"faults": [NASTY]}
    rows = [row(tool, error=NASTY, **texts) for tool in (NASTY, "get_order") * 6]
    write(shelf, rows)
    ids = {"approval": approval, "call": rows[0]["id"], "run": run_of(shelf, NASTY, error=NASTY)}
    for name in ("approvals", "news", "calls", "runs", "insights", *ids):
        page = await browser.page(name, id=ids.get(name, ""), caller=NASTY)
        assert "<script>alert" not in page and not re.search("[\u202e\U000e0041]", page)
        assert "&lt;script&gt;alert(1)&lt;/script&gt;<mark>&lt;U+202E&gt;</mark>" in page


async def test_insights_chart_every_call_and_give_changes(shelf, browser):
    write(shelf, support_desk(400, 7200))
    page = await browser.page("insights")
    assert sum(map(int, re.findall(r"<title>(\d+) calls", page))) == 400
    assert "[tools.search_orders.parameters.ordered_since]" in page
    recent = await browser.page("insights", since="1h")
    assert 150 < sum(map(int, re.findall(r"<title>(\d+) calls", recent))) <= 200


async def test_every_page_of_an_empty_store_speaks_the_language_chosen_once(browser):
    await browser.page("approvals", lang="ja")
    for name in (APPROVAL_PAGES | SHELF_PAGES).keys() - {"news"}:
        response = await browser.get(name)
        assert response.status_code == (404 if f"{name}s" in SHELF_PAGES | APPROVAL_PAGES else 200)
        assert '<html lang="ja">' in response.text and "ログアウト" in response.text
