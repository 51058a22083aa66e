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
from dogudana.models import Outcome, Prompt, Reply, ToolCall, Usage
from dogudana.store import approvals, call_search, calls, outcomes
from tests.support import bad_day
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
        assert 'class="decision"' not in (await browser.get("approval", params={"id": id})).text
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


async def test_the_loser_of_a_race_is_told_who_decided_and_why(shelf, browser):
    lost, other = request(shelf), request(shelf)
    approvals.decide(shelf.store, lost, False, "hanako", "A duplicate")
    for ids, status in (([lost], 409), ([lost, other], 200)):
        response = await browser.decide(ids)
        assert response.status_code == status and re.search("hanako.*A duplicate", response.text)
    assert approvals.get(shelf.store, other).state == "approved"


async def test_standing_and_unspent_approvals_are_given_and_taken_back(store_location):
    shelf = Shelf("drafts")

    @shelf.tool(risk="destructive")
    def delete_draft(name: str) -> str:
        """Delete a draft for good."""
        return name

    async def asked(name):
        return (await shelf.call("delete_draft", {"name": name})).error.approval_id

    async with shelf:
        browser, unspent = await Browser(shelf).follow_link(), await asked("a")
        page = await browser.page("approvals")
        assert "Delete a draft for good" in page and 'value="always"' in page
        assert 'value="session"' not in page
        assert (await browser.decide(unspent, scope="session")).status_code == 409
        await browser.decide(unspent)
        assert (await browser.act("revoke", id=unspent)).status_code == 200
        standing = await asked("a")
        assert standing != unspent

        assert (await browser.decide([standing, unspent], scope="always")).status_code == 400
        await browser.decide(standing, scope="always")
        assert all([(await shelf.call("delete_draft", {"name": name})).ok for name in "ab"])
        assert "Calls so far: 2" in await browser.page("approvals")
        assert [(await browser.act("revoke", id=standing)).status_code for _ in "12"] == [200, 409]
        assert await asked("c") and "Standing approvals" not in await browser.page("approvals")
        assert (await browser.act("revoke", id=request(Shelf("another")))).status_code == 404


async def test_a_queue_of_hundreds_is_counted_paged_and_searched(shelf, browser):
    ids = [request(shelf, requested_at=1000 + n, arguments={"n": f"No.{n}"}) for n in range(120)]
    wanted = [f"approval?id={id}" for id in ids]
    assert 'data-count="requests">120' in await browser.page("approvals")
    pages = await every_page(browser, "approvals", "approval")
    assert pages == [wanted[:50], wanted[50:100], wanted[100:]]
    assert links(await browser.page("approvals", order="newest"), "approval")[0] == wanted[-1]
    assert links(await browser.page("approvals", q="no.77"), "approval") == [wanted[77]]
    await browser.decide(ids[:60], "reject")
    pages = await every_page(browser, "history?state=rejected", "approval")
    assert pages == [wanted[59:9:-1], wanted[9::-1]]


async def test_a_write_in_doubt_is_settled_once_even_after_its_row_was_pruned(store_location):
    async with Shelf.load(bad_day.__file__, approver=lambda _: True) as shelf:
        await shelf.call("refund", {"order": "crashed"})
        browser, [id] = await Browser(shelf).follow_link(), outcomes.in_doubt(shelf.store, None)
        calls.prune(shelf.store, None, time.time())
        assert "crashed" in await browser.page("approvals")
        assert "in doubt" in await browser.page("call", id=id)
        assert (await browser.act("settle", id=id, verdict="maybe")).status_code == 400
        assert (await browser.act("settle", id=id, verdict="happened")).status_code == 200
        assert not outcomes.settle(shelf.store, id, happened=False, by="late")
        assert (
            "confirmed that it happened" in (await shelf.call("refund", {"order": "crashed"})).text
        )


async def test_a_tools_page_has_every_guard_and_no_secret(tmp_path):
    shelf = Shelf("guarded", roles={"reader": {"max_risk": "read"}})

    @shelf.guard
    async def own_orders_only(call, proceed):
        return await proceed(call)

    @shelf.tool(
        approval_if={"amount": {"minimum": 5000}},
        rate="10/minute per caller",
        once=["order"],
        timeout=7,
        harmless_errors=["NO_ORDER"],
        parameters={
            "customer": {"bind": "caller"},
            "pin": {"secret": True, "fixed": "hunter2-hunter2"},
            "receipt": {"within": str(tmp_path)},
        },
    )
    def refund(order: str, amount: int, customer: str, pin: str, receipt: str) -> str:
        """Pay an order back."""
        return order

    async with shelf:
        browser = await Browser(shelf).follow_link()
        page = await browser.page("tool", name="refund")
        assert "is not told of" in await browser.page("tool", name="refund", role="reader")
    guards = dict(re.findall(r"<dt>(\w+)</dt><dd>(.*?)</dd>", page, re.DOTALL))
    wanted = {"approval_if": "5000", "rate": "10 in 1m, for each caller", "once": "order"}
    wanted |= {"timeout": "7s", "harmless_errors": "NO_ORDER", "bind": "customer", "secret": "pin"}
    wanted |= {"fixed": "pin", "within": tmp_path.name, "guards": "own_orders_only"}
    assert [key for key, text in wanted.items() if text not in guards[key]] == []
    assert "hunter2" not in page and "needs approval" not in page


@pytest.mark.parametrize("discovery", ["list", "search"])
async def test_a_long_shelf_is_paged_with_what_is_sent_first(discovery):
    shelf = Shelf("long", discovery=discovery)
    for number in range(132):
        shelf.tool(lambda: "", name=f"get_thing_{number}", description="Get it.", risk="read")
    async with shelf:
        pages = await every_page(await Browser(shelf).follow_link(), "shelf", "tool")
        sent = [f"tool?name={tool.name}" for tool in shelf.catalog.listed()]
    shown = [link for page in pages for link in page]
    assert len(pages) == 2 and shown[: len(sent)] == sent
    assert {f"tool?name=get_thing_{number}" for number in range(132)} <= set(shown)


async def test_a_continued_run_shows_its_first_message_and_totals(shelf, browser):
    call = ToolCall("get_order", {"as_text": "2", "as_number": 2})
    history = [Prompt("First"), Reply("", (call,), usage=Usage(input=700)), Outcome(0, "Here")]
    history += [Reply("One"), Prompt("Second"), Reply("Two", usage=Usage(input=77))]
    add_run(shelf.store, run := Run(AgentSettings(), history, shelf=shelf.name, stopped="done"))
    listed, page = await browser.page("runs"), await browser.page("run", id=run.id)
    assert all(part in listed for part in ("First", "2 messages", "777")) and "777 in" in page
    assert "<dd>&#34;2&#34;</dd>" in page and "<dd>2</dd>" in page


async def test_a_japanese_browser_gets_japanese_and_its_glyphs_are_not_marked(shelf):
    name = "葛\U000e0100城 👨\u200d👩\u200d👧"
    request(shelf, arguments={"name": name, "hidden": "a\u200db\U000e0100"})
    browser = await Browser(shelf, headers={"Accept-Language": "ja,en;q=0.8"}).follow_link()
    page = await browser.page("approvals")
    assert '<html lang="ja">' in page and name in page and page.count("<mark>") == 2


async def test_a_long_request_is_decided_only_where_all_of_it_shows(shelf, browser):
    id = request(shelf, arguments={"script": "echo fine; " * 500 + "THE TAIL"})
    listed, whole = await browser.page("approvals"), await browser.page("approval", id=id)
    assert "THE TAIL" not in listed and 'class="decision"' not in listed
    assert "THE TAIL" in whole and 'class="decision"' in whole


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
    assert re.findall(r'<(?:p|article) .*id="(\w+)" data-state="(\w+)"', news) == [
        (same, "pending"),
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
    assert "refund_payment" in everything and "name=refund_payment" not in reader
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
        pages = [await browser.page("tool", name="get_data", lang=lang) for lang in ("en", "ja")]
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
    [at_once] = await every_page(browser, "calls?caller=c3", "call")
    monkeypatch.setattr(call_search, "SEARCH_SECONDS", 0)
    pages = await every_page(browser, "calls?caller=c3", "call")
    assert at_once == [link for page in pages for link in page]
    found = sorted(link for page in pages for link in page)
    assert len(pages) > 3 and found == sorted(f"call?id={r['id']}" for r in rows[3::7])


async def test_each_filter_finds_its_calls(shelf, browser):
    wanted = {
        "tool=search_orders": row("search_orders"),
        "outcome=failed": row("a", error="NOPE"),
        "outcome=held": row("a", error="APPROVAL_REQUIRED"),
        "outcome=in_doubt": row("a", ok=None, milliseconds=None, risk="write"),
        "outcome=running": row("a", ok=None, milliseconds=None, ends_by=time.time() + 600),
        "outcome=refused": row("a", error="NOT_ALLOWED", attempts=0),
        "tool=Cancel": row("cancel_order"),
        "error=late": row("a", error="TOO_LATE", dry_run=True, ok=True),
        "q=YAMADA+山田": row("a", arguments={"to": ["yamada@example.com"], "name": "山田"}),
        "q=100%25": row("a", arguments={"text": "100% wool"}, milliseconds=1000),
        "q=C:%5Cdocs": row("a", arguments={"path": "C:\\docs", "size": 1000}),
        "q=call_0123456789abcdef": row("a", id="call_0123456789abcdef"),
        "q=apr_0123456789ab": row("a", approval_id="apr_0123456789ab"),
        "from=2020-01-02&to=2020-01-02&zone=-540": row("a", 1577890800.0),  # Midnight in Tokyo.
        "to=2020-01-01&zone=-540": row("a", 1577890799.0),
        "caller=%22desk-1%22": row("a", caller="desk-1"),
        "caller=DESK-10": row("a", caller="desk-10"),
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
    for query in (
        "outcome=odd",
        "before=soon",
        "before=nan",
        "tool=%00",
        "from=today",
        "zone=inf&to=2020-01-01",
    ):
        assert (await browser.get(f"calls?{query}")).status_code == 400


async def test_a_calls_story_has_its_repair_and_who_approved(shelf, browser):
    sent = REFUND | {"amount": "4800"}
    id = (await shelf.call("refund_payment", sent)).error.approval_id
    approvals.decide(shelf.store, id, True, "the-approver")
    assert (await shelf.call("refund_payment", sent)).ok
    [call] = calls.find(shelf.store, ok=True)
    page = await browser.page("call", id=call["id"])
    assert all(part in page for part in ("number_from_string", "the-approver", "The tool ran"))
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
    for name in ("approvals", "news", "history", "calls", "runs", "insights", *ids):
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
    plurals = [*APPROVAL_PAGES, *SHELF_PAGES, "tools"]
    for name in (APPROVAL_PAGES | SHELF_PAGES).keys() - {"news"}:
        response = await browser.get(name)
        assert response.status_code == (404 if f"{name}s" in plurals else 200)
        assert '<html lang="ja">' in response.text and "ログアウト" in response.text
