"""Each insight appears when it should, and its change really changes the shelf."""

import json
import random
import re
import time
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana import Shelf
from dogudana.insights.insight import Insight
from dogudana.store import approvals
from tests.insights.library import calls_of
from tests.support import cli
from tests.support.logs import request, row, write

pytestmark = pytest.mark.anyio


async def test_figures_by_tool(store_location, library):
    library.log(
        *({"tool": "get_book", "milliseconds": n, "result_bytes": 40 * n} for n in range(1, 21)),
        *calls_of("get_book", error="NO_BOOK", milliseconds=9000) * 4,
        *calls_of("get_book", replayed=True, milliseconds=9000),
        *calls_of("get_book", caller="eval", error="NO_BOOK") * 9,
        *calls_of("charge_fine", error="APPROVAL_REQUIRED"),
        *calls_of("charge_fine", ok=None, milliseconds=None, result_bytes=None, ends_by=2e10),
    )
    book, fine = (await library.report()).tools
    assert (book.calls, book.error_rate, book.errors) == (25, 0.16, {"NO_BOOK": 4})
    assert (book.median_ms, book.p95_ms, book.tokens, book.mean_tokens) == (10, 19, 2100, 105)
    assert (fine.calls, fine.failures, fine.median_ms) == (2, 0, None)


async def test_the_window_is_the_latest_calls_and_says_so(store_location, library):
    library.log(*calls_of("get_book", at=1000.0) * 5, *calls_of("get_hours") * 5)
    write(Shelf("another"), [row("get_book")])
    for window, count, is_whole in [({}, 10, True), ({"last": 5}, 5, False)]:
        report = await library.report(**window)
        assert (len(report.calls), report.is_whole) == (count, is_whole)
        assert ("latest" in report.extent.say("en")) != is_whole
    for window in ({"last": 5}, {"seconds": 3600}):
        assert [tool.name for tool in (await library.report(**window)).tools] == ["get_hours"]


async def test_a_wrong_parameter_is_spelt_out_under_the_names_that_overlays_use(library):
    library.change('[tools.find_books]\nname = "search"\nparameters.limit.name = "most"')
    await library.call(*[("search", {"q": "tea", "most": 500})] * 5)
    tool = await library.follow("wrong-parameter", "search")
    description = tool.definition.parameters["most"]["description"]
    assert description == "Send a JSON integer (minimum 1, maximum 50)."
    assert [one.change for one in await library.found("wrong-parameter")] == [{}]


async def test_a_parameter_takes_the_name_that_models_keep_sending(library):
    assert not any(r.ok for r in await library.call(*[("find_books", {"query": "tea"})] * 5))
    [rename] = [one for one in await library.found("wrong-parameter") if "name =" in one.toml]
    library.change(rename.toml)
    assert [one.state for one in await library.found("wrong-parameter")] == ["made"]
    assert (await library.call(("find_books", {"query": "tea"})))[0].ok


async def test_a_string_is_not_described_as_json(library):
    await library.call(*[("get_book", {})] * 5)
    tool = await library.follow("wrong-parameter", "get_book")
    assert tool.definition.parameters["isbn"]["description"] == "Required. Send a plain string."


async def test_an_invented_parameter_is_answered_with_the_real_ones(library):
    await library.call(*[("find_books", {"q": "tea", "author": "x"})] * 5)
    tool = await library.follow("wrong-parameter", "find_books")
    assert tool.definition.description == "Find books. It takes only: q, limit."


async def test_repairs_are_reported_once_they_are_a_pattern(store_location, library):
    await library.call(*[("find_books", {"q": "tea", "limit": "3"})] * 4)
    assert not await library.found("repaired-parameter")
    await library.call(("find_books", {"q": "tea", "limit": "3"}))
    [insight] = await library.found("repaired-parameter")
    assert "number_from_string" in insight.message.say("en")
    assert "integer" in insight.change["tools"]["find_books"]["parameters"]["limit"]["description"]


async def test_a_fixed_hint_moves_into_the_description_and_a_callers_data_does_not(library):
    await library.call(*[("get_book", {"isbn": "missing"})] * 5)
    await library.call(*(("get_book", {"isbn": f"lent-{n}"}) for n in range(5)))
    tool = await library.follow("failing-tool", "get_book")
    assert "If it fails with NO_BOOK: Call find_books first." in tool.definition.description
    assert "It may fail with LENT." in tool.definition.description
    assert "lent-" not in tool.definition.description


async def test_a_crashing_tool_is_hidden(library):
    await library.call(*[("get_book", {"isbn": "crash"})] * 5)
    assert [one.kind for one in (await library.report()).insights if one.change] == ["failing-tool"]
    assert await library.follow("failing-tool", "get_book") is None


async def test_a_tool_that_works_again_is_not_hidden(library):
    await library.call(*[("get_book", {"isbn": "crash"})] * 5, ("get_book", {"isbn": "1"}))
    assert [one.state for one in await library.found("failing-tool")] == ["manual"]


async def test_limits_that_are_often_hit_are_doubled(library):
    library.change('[tools.get_hours]\nrate = "1/hour"')
    await library.call(*[("get_hours", {})] * 6)
    rate = (await library.follow("failing-tool", "get_hours")).policy.rate
    assert (rate.calls, rate.seconds) == (2, 3600)


async def test_a_rate_stays_one_for_each_caller_and_says_that_it_loosens(library):
    library.change('[tools.get_hours]\nrate = "1/hour per caller"')
    await library.call(*[("get_hours", {})] * 6)
    [insight] = await library.found("failing-tool")
    assert "twice as often" in insight.loosens.say("en")
    assert (await library.follow("failing-tool", "get_hours")).policy.rate.per_caller
    assert [one.state for one in await library.found("failing-tool")] == ["made"]


@pytest.mark.parametrize("risk", ["read", "write"])
async def test_a_tool_that_times_out_gets_longer_once(library, risk):
    library.change(f'[tools.get_book]\ntimeout = 0.01\nrisk = "{risk}"')
    await library.call(*[("get_book", {"isbn": "hang"})] * 5)
    assert (await library.follow("failing-tool", "get_book")).policy.timeout == 1
    assert [one.state for one in await library.found("failing-tool")] == ["made"]


@pytest.mark.parametrize("code", ["TIMEOUT", "RATE_LIMITED"])
async def test_a_limit_that_is_the_servers_own_is_not_raised_here(library, code):
    library.change('tools.get_book.rate = "9/minute"')
    library.log(*calls_of("get_book", error=code, message="It gave no answer within some s.") * 5)
    [insight] = await library.found("failing-tool")
    assert insight.change["tools"]["get_book"].keys() == {"description"}


async def test_a_slow_tool_gets_longer(library):
    library.log(*calls_of("get_book", milliseconds=45_000) * 5)
    assert (await library.follow("slow-tool", "get_book")).policy.timeout == 120
    assert not await library.found("slow-tool")


async def test_a_tool_takes_the_name_that_models_keep_calling(library):
    await library.call(*[("find_book", {"q": "tea"})] * 5, *[("launch_rocket", {})] * 5)
    assert await library.follow("unknown-tool", "find_book")
    found = [
        (one.kind, one.tool, one.count, one.state) for one in (await library.report()).insights
    ]
    assert found == [
        ("missing-tool", "launch_rocket", 5, "manual"),
        ("unknown-tool", "find_book", 5, "made"),
    ]


@pytest.mark.parametrize(
    ("shelf_file", "called"),
    [
        ("", "select_fine"),
        ("", "cancel_fine"),
        ("", "update_book"),
        ('tools.get_book.risk = "destructive"', "fetch_book"),
        ('tools.get_book.name = "fetch_book"', "get_book"),
        ('tools.get_book.hidden = true\ntools.get_hours.name = "get_books"', "get_book"),
    ],
)
async def test_no_tool_takes_a_name_that_would_mislead(library, shelf_file, called):
    library.change(shelf_file)
    await library.call(*[(called, {})] * 30)
    [insight] = (await library.report()).insights
    assert (insight.kind, insight.tool, insight.count) == ("missing-tool", called, 30)
    assert not insight.change


@pytest.mark.parametrize(
    "shelf_file",
    [
        'roles.guest.tools = ["get_*"]',
        'roles.guest.tools = ["fetch_*"]',
        'tools.get_book.name = "read_book"\ntools.get_hours.uses = ["read_book"]',
        'guards = ["library.py:no_books"]',
        'agents.clerk.tool_choice = "get_book"',
    ],
)
async def test_a_rename_that_would_escape_a_rule_is_withheld(library, shelf_file):
    library.change(shelf_file)
    await library.call(*[("fetch_book", {})] * 5)
    [insight] = await library.found("unknown-tool")
    assert (insight.state, insight.change) == ("withheld", {})
    assert "guard" in insight.advice.say("en")


async def test_a_renamed_tool_keeps_the_rules_of_its_pattern(library):
    library.change('tools."*_books".rate = "3/day"')
    await library.call(*[("find_book", {})] * 5)
    assert (await library.follow("unknown-tool", "find_book")).policy.rate.calls == 3


async def test_held_requests_are_no_failures(library):
    await library.call(*(("charge_fine", {"amount": n}) for n in range(10)))
    report = await library.report()
    assert (report.tools[0].failures, report.insights) == (0, [])


async def test_a_hint_that_the_audit_would_report_stays_out_of_the_description(library):
    library.log(*calls_of("get_book", error="GONE", hint="Call list_shelves instead.") * 5)
    [insight] = await library.found("failing-tool")
    assert not insight.change and "unknown-reference" in insight.advice.say("en")
    tool = await library.follow("retry-loop", "get_book")
    assert "GONE twice" in tool.definition.description
    assert "list_shelves" not in tool.definition.description


async def test_a_tool_that_another_relies_on_is_not_hidden(library):
    library.change('tools.get_book.uses = ["get_hours"]')
    library.log(
        *calls_of("get_book") * 50, *calls_of("get_book", error="X", hint="Try find_books.")
    )
    [insight] = await library.found("unused-tools")
    assert insight.change == {"tools": {"charge_fine": {"hidden": True}}}
    library.log(*calls_of("get_hours", error="INTERNAL_ERROR") * 5)
    assert [one.state for one in await library.found("failing-tool")] == ["withheld"]


async def test_approval_is_not_taken_off_a_task_by_way_of_its_part(library):
    library.change('tools.get_book = { approval = "write", risk = "write" }')
    library.change('tools.get_hours.uses = ["get_book"]')
    for _ in range(10):
        request(library.shelf, "get_book", "spent")
    [insight] = await library.found("always-approved")
    assert not insight.change and "get_hours" in insight.advice.say("en")


async def test_a_loop_is_one_callers_failures_in_a_row(library):
    failure = {"tool": "get_book", "error": "NO_BOOK"}
    library.log(*(failure | {"caller": f"caller {n}"} for n in range(6)))
    library.log(*(failure | {"at": 1000.0 * n} for n in range(1, 7)))
    library.log(*[failure, failure, {"tool": "get_book"}] * 3)
    assert not await library.found("retry-loop")
    library.log(*[failure | {"run_id": "run_1"}, {"tool": "get_hours", "run_id": "run_2"}] * 6)
    assert [one.count for one in await library.found("retry-loop")] == [6]
    assert (
        "NO_BOOK twice" in (await library.follow("failing-tool", "get_book")).definition.description
    )


@pytest.mark.parametrize(("then", "unheeded"), [("find_books", 0), ("get_hours", 1)])
async def test_a_hint_has_helped_when_the_tool_that_it_names_succeeds(library, then, unheeded):
    arguments = {"q": "tea"} if then == "find_books" else {}
    await library.call(*[("get_book", {"isbn": "missing"}), (then, arguments)] * 5)
    assert len(await library.found("unheeded-hint")) == unheeded


async def test_cut_results_are_narrowed_unless_the_model_reads_on(library):
    library.change("[tools.find_books]\nmax_tokens = 400")
    long = ("find_books", {"q": "tea", "limit": 50})
    await library.call(*[long] * 5)
    [insight] = await library.found("cut-results")
    assert insight.change["tools"]["find_books"]["description"].endswith("with: limit.")
    for _ in range(6):
        [page] = await library.call(long)
        await library.call(("read_more", {"cursor": page.notices[-1]["next_cursor"]}))
    assert (await library.follow("cut-results", "find_books")).policy.max_tokens == 800


async def test_large_results_are_paged(library):
    library.log(*calls_of("find_books", result_bytes=60_000) * 5)
    assert (await library.follow("large-results", "find_books")).policy.max_tokens == 5000
    assert not await library.found("large-results")


async def test_a_tool_is_unused_only_if_the_whole_log_lacks_it(store_location, library):
    library.log(*calls_of("find_books") * 49)
    assert not await library.found("unused-tools")
    library.log(*calls_of("get_book", at=1000.0), *calls_of("charge_fine") * 20)
    library.change('[tools.get_book]\nname = "renamed_since"')
    write(Shelf("another"), [row("get_hours")])
    [insight] = [i for i in (await library.report(last=60)).insights if i.kind == "unused-tools"]
    assert insight.related == ("get_hours",)
    assert await library.follow("unused-tools", "get_hours") is None


async def test_approval_is_then_asked_only_above_what_was_always_granted(store_location, library):
    for amount in range(100, 1001, 100):
        [held] = await library.call(("charge_fine", {"amount": amount}))
        approvals.decide(library.shelf.store, held.error.approval_id, True, "operator")
    await library.follow("always-approved", "charge_fine")
    usual, above = await library.call(*(("charge_fine", {"amount": n}) for n in (950, 1001)))
    assert usual.ok and above.error.code == "APPROVAL_REQUIRED"


async def test_one_rejection_shows_that_approval_is_needed(library):
    for _ in range(10):
        request(library.shelf, "charge_fine", "spent")
    [insight] = await library.found("always-approved")
    assert insight.change == {"tools": {"charge_fine": {"approval": "off"}}}
    request(library.shelf, "charge_fine", "rejected")
    assert not await library.found("always-approved")


async def test_a_sequence_is_found_among_interleaved_runs_and_stops_at_a_riskier_step(library):
    steps = ("get_hours", "find_books", "get_book", "get_book", "charge_fine")
    library.log(*({"tool": tool, "run_id": f"run_{n}"} for tool in steps for n in range(8)))
    [insight] = await library.found("recurring-sequence")
    assert (insight.tool, *insight.related, insight.count) == (*steps[:3], 8)
    assert "uses=['get_hours', 'find_books', 'get_book']" in insight.python


async def test_a_tools_own_calls_are_no_sequence(library):
    library.log(*calls_of("find_books", "get_book", "get_hours", parent_id="call_1") * 20)
    assert not await library.found("recurring-sequence")


@pytest.mark.parametrize("weights", [(1, 1, 1), (8, 1, 1), (1, 1, 0)])
async def test_calls_in_no_order_teach_nothing(library, weights):
    names = random.Random(7).choices(["find_books", "get_book", "get_hours"], weights, k=600)
    library.log(*calls_of(*names))
    assert {one.kind for one in (await library.report()).insights} == {"unused-tools"}


@given(st.text("\n\r\t\"'\\ a#[]=\x00\x1b\x7f棚"))
def test_any_description_survives_as_toml(description):
    change = {"tools": {"a.b c": {"description": description}}}
    assert tomllib.loads(Insight("", None, None, 0, None, None, change).toml) == change


def test_the_command_in_each_form(library, tmp_path):
    empty = cli("insights", cwd=tmp_path)
    assert (empty.returncode, empty.stdout) == (0, "") and "No calls" in empty.stderr
    hint = "Try \x1b[2Jagain.\n    [tools.get_book]"
    library.log(*calls_of("get_book", error="TOOL_FAILED", hint=hint) * 6)
    text = cli("insights", "--lang", "ja", cwd=tmp_path).stdout
    assert "失敗率" in text and "Try <U+001B>[2Jagain. [tools.get_book]" in text
    report = json.loads(cli("insights", "--format", "json", "--last", 5, cwd=tmp_path).stdout)
    assert (report["calls"], report["whole"], report["tools"][0]["error_rate"]) == (5, False, 1)
    assert {one["kind"] for one in report["insights"]} >= {"failing-tool", "retry-loop"}
    first, *others = report["insights"]
    assert "TOOL_FAILED twice" in tomllib.loads(first["change"])["tools"]["get_book"]["description"]
    assert {(one["state"], one["change"]) for one in others} == {("covered", "")}
    assert "# shelf.toml に反映する内容:" in text
    refused = cli("insights", "--since", "yesterday", cwd=tmp_path)
    assert refused.returncode == 2 and "24h" in refused.stderr


def test_the_page_stands_alone_and_logged_text_stays_text(library, tmp_path):
    library.log(*calls_of("get_book", error="GONE", hint="Ask <script>at the desk.") * 6)
    library.log(*calls_of(*(f"<i>made_up_{n}" for n in range(120)), error="UNKNOWN_TOOL"))
    page = cli("insights", "--format", "html", "--lang", "ja", cwd=tmp_path).stdout
    assert '<html lang="ja">' in page and "shelf.toml に反映する内容" in page
    assert "Ask &lt;script&gt;at" in page and page.count("&lt;i&gt;made_up_") == 120
    assert not re.search(r"<script|<i>|<link|href=|src=|url\(", page)


async def test_a_yes_that_was_taken_back_shows_that_approval_is_needed(library):
    for _ in range(10):
        request(library.shelf, "charge_fine", "spent")
    request(library.shelf, "charge_fine", "spent", revoked_at=time.time())
    assert not await library.found("always-approved")
