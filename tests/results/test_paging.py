import json
import re
import time
from dataclasses import replace
from decimal import Decimal

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dogudana import Context, Problem, Result
from dogudana.core import Category, Client, text_block
from dogudana.guards import shape
from dogudana.results import stored_result
from dogudana.store import calls
from dogudana.store import pages as stored
from dogudana.text import count_tokens
from tests.support.shaping import Rig, joined, parsed, sent, texts

ROWS = [{"id": n, "name": f"注文 number {n}", "tags": ["a", "b"]} for n in range(1, 301)]
LOG = "".join(f"line {n} of the log\n" for n in range(1, 1001))
IMAGE = {"type": "image", "data": "AAAA" * 5000, "mimeType": "image/png"}

shared_store = settings(
    max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=6)
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.fixture
def small_chunks(monkeypatch):
    """So that small inputs cross the boundaries that only huge ones otherwise would."""
    monkeypatch.setattr(stored_result, "CHUNK", 257)


@shared_store
@given(
    st.lists(
        st.text(st.characters() | st.sampled_from("\n\r \0"), max_size=40), min_size=1, max_size=3
    ),
    st.integers(1, 15),
    st.sampled_from([100, 250, 700]),
    st.sampled_from(["en", "ja"]),
)
def test_pages_of_text_join_up(store_location, small_chunks, blocks, times, cap, language):
    blocks = [f"x{block}" * times for block in blocks]
    assert joined(Rig(max_tokens=cap, language=language).pages(texts(*blocks))) == "".join(blocks)


@shared_store
@given(
    st.lists(values, min_size=1, max_size=5),
    st.lists(values, max_size=3),
    st.sampled_from([None, 2]),
)
def test_items_of_every_list_join_up(store_location, small_chunks, first, second, indent):
    value = {"n": 1, "a": first * 60, "in": {"b": second * 30}}
    pages = Rig().pages(texts(json.dumps(value, indent=indent), structured=value))
    assert parsed(pages) == [page.structured for page in pages]
    assert [item for page in parsed(pages) for item in page.get("a", [])] == value["a"]
    inner = [page["in"]["b"] for page in parsed(pages) if "in" in page]
    assert [item for items in inner for item in items] == value["in"]["b"]
    assert all(page.get("a") != [] for page in parsed(pages))
    assert all(inner) if second else inner == [[]] * len(pages)
    assert {page["n"] for page in parsed(pages)} == {1}


@pytest.mark.parametrize("language", ["en", "ja"])
def test_a_list_with_no_items_on_a_page_is_named_and_never_shown_as_empty(language):
    rig = Rig(language=language)
    value = {"passed": ROWS, "skipped": [], 'a",': {"failed": ROWS[:40]}, "more": [[ROWS]]}
    first = rig.call(Result.of(value))
    assert first.data.keys() == {"passed", "skipped"} and first.data["skipped"] == []
    named = re.search(r'\.failed" \(40 \D+start=(\d+)\)', first.notices[-1]["hint"])
    jumped = rig.read_more(first.notices[-1]["next_cursor"], start=int(named[1]), end=302)
    assert jumped.data == {"skipped": [], 'a",': {"failed": ROWS[:2]}}
    assert rig.follow(first)[-1].data.keys() == {"skipped", "more"}


@pytest.mark.parametrize("format", ["markdown", "xml"])
def test_nor_does_a_format_show_it_as_empty(format):
    first = Rig(format=format).call(Result.of({"passed": ROWS, "failed": ROWS}))
    assert "failed" not in joined([first]) and "failed" in first.notices[-1]["hint"]


def test_naming_many_lists_stays_within_the_cap():
    pages = Rig().pages(Result.of({f"shard {n}": ROWS[:20] for n in range(20)}))
    assert " more. Showing" in pages[0].notices[-1]["hint"]
    assert sum(len(rows) for page in pages for rows in page.data.values()) == 400


def test_a_result_under_the_cap_is_unchanged():
    for result in (Result.of(ROWS[:2]), Result.of("word " * 790)):
        rig = Rig()
        assert rig.call(result) == result
        assert not any(row["truncated"] for row in calls.find(rig.shelf.store))


def test_another_tool_reads_the_whole():
    rig, got = Rig(concise=("id",), format="xml"), []

    @rig.shelf.tool(risk="read")
    async def count_rows(context: Context) -> None:
        got.append(await context.call("list_rows", {}))

    rig.call(Result.of(ROWS))
    assert rig.run(lambda: rig.shelf.call("count_rows")).ok
    assert got == [Result.of(ROWS)]


def test_the_notice_comes_last_and_names_the_filters():
    rig = Rig(parameters=["sort", "city", "limit"])
    first = rig.call(
        replace(Result.of(ROWS), notices=({"repeat": True},), extra={"_meta": {"a": 1}})
    )
    reply = sent(first)
    notice = json.loads(reply["content"][-1]["text"])
    assert notice["truncated"] and notice["has_more"] and notice["approx_total"] == 300
    assert f"items 1-{len(first.data)} of 300" in notice["hint"]
    assert notice["hint"].endswith("list_rows with: limit, city.")
    assert reply["structuredContent"]["_dogudana"] == notice | {"repeat": True}
    assert reply["_meta"] == {"a": 1}
    assert calls.find(rig.shelf.store, tool="list_rows")[0]["truncated"]
    pages = rig.follow(first)
    assert [row for page in pages for row in page.data] == ROWS
    assert not pages[-1].notices and len(rig.received) == 1


def test_a_write_is_not_to_be_called_again_with_filters():
    first = Rig(parameters=["limit"], risk="destructive").call(Result.of(LOG))
    assert "limit" not in first.notices[-1]["hint"]


def test_text_is_cut_at_line_ends_and_fills_its_pages():
    pages = Rig(max_tokens=2000).pages(Result.of(LOG))
    assert all(joined([page]).endswith("\n") for page in pages)
    assert all(count_tokens(page.text) > 1600 for page in pages[:-1])


def test_numbers_stay_as_written():
    item = '{"a":0.12345678901234567890123,"b":123456789012345678901234567890,"c":1e400,"d":1.10}'
    pages = Rig().pages(texts(f"[{','.join([item] * 60)}]"))
    assert len(pages) > 1 and joined(pages).count(item) == 60
    value = [{"price": Decimal("0.12345678901234567890123")}] * 200
    for result in (Result.of(value), texts("Found.", structured={"result": value})):
        assert [row for page in Rig().pages(result) for row in page.structured["result"]] == value


@pytest.mark.parametrize(
    "value",
    [
        [1, {"body": LOG}, 3],
        {"body": LOG, "tags": [1, 2]},
        {str(n): row for n, row in enumerate(ROWS)},
    ],
    ids=["huge item", "huge field", "no list"],
)
def test_json_that_cannot_be_cut_between_items_is_cut_as_text(value):
    pages = Rig().pages(Result.of(value))
    assert json.loads(joined(pages)) == value
    assert json.loads("".join(page.structured["text"] for page in pages)) == value


def test_an_item_that_proves_too_large_late_comes_in_pieces():
    sparse, dense = "information " * 200, "鬱齉" * 400
    shown = [
        joined([page])
        for page in Rig().pages(texts(json.dumps([sparse] * 5 + [dense, 7], ensure_ascii=False)))
    ]
    assert json.loads("".join(text for text in shown if not text.startswith("["))) == dense
    assert [i for text in shown if text.startswith("[") for i in json.loads(text)] == [
        sparse
    ] * 5 + [7]


@pytest.mark.parametrize("text", [json.dumps(ROWS)[:-1], "[" * 50_000, json.dumps(ROWS) + " and"])
def test_what_only_looks_like_json_is_text(text):
    assert joined(Rig(max_tokens=3000).pages(texts(text))) == text


def test_a_list_inside_a_list_of_one_is_cut_and_short_lists_come_first():
    pages = parsed(Rig().pages(Result.of([{"rows": ROWS, "columns": ["id", "name"]}])))
    assert pages[0][0]["columns"] == ["id", "name"]
    assert [row for page in pages for row in page[0].get("rows", [])] == ROWS


def test_structured_content_that_wraps_the_text_follows_it():
    pages = Rig().pages(texts(LOG, structured={"content": LOG}))
    assert [page.structured["content"] for page in pages] == [joined([page]) for page in pages]
    assert joined(pages) == LOG


def test_a_block_an_item_stays_so():
    pages = Rig().pages(
        texts(*(json.dumps(r, indent=2) for r in ROWS), structured={"result": ROWS})
    )
    assert [json.loads(block["text"]) for page in pages for block in page.content] == ROWS
    assert [row for page in pages for row in page.structured["result"]] == ROWS


@pytest.mark.parametrize("text", ["Found 300.", LOG * 2], ids=["short", "long"])
def test_structured_content_that_differs_is_paged_beside_the_text(text):
    pages = Rig().pages(texts(text, structured={"rows": ROWS}))
    assert joined(pages) == text
    assert [row for page in pages if page.structured for row in page.structured["rows"]] == ROWS


def test_json_after_a_remark_is_still_cut_between_items():
    pages = Rig().pages(texts("Found:", json.dumps(ROWS)))
    assert pages[0].content[0]["text"] == "Found:"
    assert [row for page in pages for row in json.loads(page.content[-1]["text"])] == ROWS


def test_images_get_through_and_embedded_text_is_paged():
    resource = {"type": "resource", "resource": {"uri": "file:///log", "text": LOG}}
    pages = Rig().pages(Result((IMAGE, resource), {"lines": 1000}))
    assert pages[0].content[0] == IMAGE and pages[0].structured == {"lines": 1000}
    assert len(pages) > 1
    assert "".join(page.content[-1]["resource"]["text"] for page in pages) == LOG


def test_a_huge_error_is_abridged_and_can_be_read_in_full():
    problem = Problem("FAILED", Category.BUSINESS, LOG, "Try less.", partial_results=ROWS)
    first, *rest = Rig().pages(Result((text_block("more"),), error=problem))
    assert first.error.message.startswith("line 1 ") and first.error.message.endswith(
        "1000 of the log\n"
    )
    assert (first.error.code, first.error.hint) == ("FAILED", "Try less.")
    assert joined(rest).startswith(LOG) and joined(rest).endswith("more")
    assert '"id":300' in joined(rest)


@pytest.mark.parametrize(("risk", "hint"), [("read", "less (limit)"), ("write", "did run")])
def test_a_result_over_the_limit_is_refused(monkeypatch, risk, hint):
    monkeypatch.setattr(shape, "MAX_RESULT_BYTES", len(LOG) - 1)
    problem = Rig(risk=risk, parameters=["limit"]).call(Result.of(LOG)).error
    assert problem.code == "RESULT_TOO_LARGE" and hint in problem.hint and not problem.retryable


def test_a_large_python_result_is_checked_against_its_annotation():
    rig = Rig()

    @rig.shelf.tool(risk="read")
    def list_sizes() -> list[int]:
        return ["x" * 17 * 2**20]

    assert rig.run(lambda: rig.shelf.call("list_sizes")).error


def test_ranges(small_chunks):
    rig = Rig()
    lines = rig.follow(rig.read_more(rig.cursor(Result.of(LOG)), start=500, end=900))
    assert joined(lines) == "".join(LOG.splitlines(keepends=True)[499:900])
    assert rig.read_more(rig.cursor(Result.of(ROWS)), start=299).data == ROWS[298:]
    beside = rig.cursor(texts("Found.", structured={"rows": ROWS}))
    assert rig.read_more(beside, start=7, end=8).data == {"rows": ROWS[6:8]}
    line = LOG.replace("\n", ";")
    assert rig.read_more(rig.cursor(Result.of(line)), start=11, end=30).text == line[10:30]
    assert "1000 lines" in rig.read_more(rig.cursor(Result.of(LOG)), start=1001).error.message


def test_matching(small_chunks):
    rig = Rig()
    cursor = rig.cursor(Result.of(LOG))
    assert rig.read_more(cursor, match="LINE 777 ", context=1).text.splitlines() == [
        "776- line 776 of the log",
        "777: line 777 of the log",
        "778- line 778 of the log",
    ]
    assert "Nothing matches" in rig.read_more(cursor, match="line .*").text
    assert (
        len(joined(rig.follow(rig.read_more(cursor, match="log", start=101))).splitlines()) == 900
    )
    escaped = rig.cursor(texts(json.dumps(ROWS)))
    number, item = rig.read_more(escaped, match="注文 number 250").text.split(": ", 1)
    assert (number, json.loads(item)) == ("250", ROWS[249])
    one_line = rig.cursor(Result.of("ab " * 9000 + "needle" + " cd" * 9000))
    excerpt = f"27001: …{('ab ' * 99)[-200:]}needle{(' cd' * 99)[:200]}…"
    assert rig.read_more(one_line, match="needle").text == excerpt


def test_a_cursor_belongs_to_its_shelf_caller_and_role(store_location):
    rig = Rig()
    cursor = rig.cursor(Result.of(LOG))
    assert Rig().read_more(cursor).ok
    bob = Client()
    bob.caller = "bob"
    for refused in [
        rig.run(lambda: rig.shelf.dispatcher.call("read_more", {"cursor": cursor}, client=bob)),
        rig.read_more(cursor, role="admin"),
        Rig(shelf="other").read_more(cursor),
        rig.read_more(cursor + "99999"),
        rig.read_more("2"),
    ]:
        assert "unknown or has expired" in refused.error.message


def test_pages_expire_and_are_bounded_on_disk(store_location, monkeypatch):
    monkeypatch.setattr(stored, "MAX_KEPT_BYTES", int(2.5 * len(LOG)))
    rig = Rig()

    def chunks():
        with rig.shelf.store.reading() as connection:
            return connection.scalar(sa.select(sa.func.count()).select_from(stored.result_chunks))

    oldest, middle, newest = (rig.cursor(Result.of(LOG)) for _ in range(3))
    assert chunks() == 2 and rig.read_more(middle).ok
    assert rig.read_more(oldest).error
    later = time.time() + stored.KEPT_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert rig.read_more(newest).error
    stored.prune(rig.shelf.store)
    assert chunks() == 0


def test_the_first_page_comes_even_when_the_store_is_down(tmp_path):
    first = Rig(tmp_path).call_with_store_down(Result.of(LOG))
    assert LOG.startswith(joined([first])) and len(joined([first])) > 1000
    assert first.notices[-1]["next_cursor"] is None
    assert "not kept" in first.notices[-1]["hint"]
