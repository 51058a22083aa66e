"""The loop, on a real shelf and through a real SDK."""

import asyncio
import json

import pytest

from dogudana import Agent, SetupError, Shelf
from dogudana.agent import Loop, Run, chain_for
from dogudana.config.settings import AgentSettings
from dogudana.core import Result
from dogudana.models import Prompt
from tests.support import model_errors as errors
from tests.support.agents import effects, write_shelf
from tests.support.model_server import ModelServer, calls

pytestmark = pytest.mark.anyio

FOUND = ("get_order", {"order_id": "ord_1"})
MISSING = ("get_order", {"order_id": "ord_9"})
NOTE = ("add_note", {"text": "hi"})


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def work(server, tmp_path):
    async def run(*script, top="", **settings):
        server.script = list(script)
        return await Agent(
            Shelf.load(write_shelf(tmp_path, server, top=top)), "clerk", **settings
        ).run("Help.")

    return run


async def test_think_call_read_answer(work, server):
    run = await work(calls(MISSING), calls(FOUND), "It has shipped.")
    assert (run.answer, run.rounds, run.stopped) == ("It has shipped.", 2, "done")
    assert run.calls == [
        {"tool": "get_order", "arguments": MISSING[1], "ok": False, "error": "ORDER_NOT_FOUND"},
        {"tool": "get_order", "arguments": FOUND[1], "ok": True, "error": None},
    ]
    assert (run.model, run.usage.input, run.usage.cached) == ("scripted", 210, 90)
    failure, success = server.requests[-1].results
    assert (json.loads(failure)["hint"], success) == ("Ask for its id.", "shipped")


async def test_the_cap_closes_with_an_answer_and_never_breaks_the_cached_prefix(work, server):
    run = await work(*[calls(FOUND)] * 5, "So far: shipped.", tool_choice="any")
    assert (run.answer, run.rounds, run.stopped) == ("So far: shipped.", 5, "max_rounds")
    assert [each.tool_choice for each in server.requests] == ["any", *["auto"] * 4, "none"]
    for earlier, later in zip(server.requests, server.requests[1:], strict=False):
        assert later.turns[: len(earlier.turns)] == earlier.turns
        assert later.body["tools"] == earlier.body["tools"]


@pytest.mark.parametrize("closing", [calls(NOTE), '<tool_call>[{"name": "add_note"}]</tool_call>'])
async def test_a_call_past_the_cap_is_neither_run_nor_taken_for_an_answer(work, tmp_path, closing):
    run = await work(calls(FOUND), *[closing] * 3, max_rounds=1)
    assert (run.stopped, run.cut, run.rounds, effects(tmp_path)) == ("error", "max_rounds", 1, [])
    assert run.answer == "" and "held no answer" in run.error


@pytest.mark.parametrize(
    "closing", [calls(NOTE, text="Shipped."), 'Shipped.\n<tool_call>{"name": "add_note"}']
)
async def test_an_answer_beside_a_call_past_the_cap_is_kept(work, tmp_path, closing):
    run = await work(calls(FOUND), closing, max_rounds=1)
    assert (run.stopped, run.answer, effects(tmp_path)) == ("max_rounds", "Shipped.", [])
    assert "nothing was run" in run.summary()["notes"][0]


async def test_the_token_budget_cuts(work):
    run = await work(calls(FOUND), calls(FOUND), "Enough.", token_budget=200)
    assert (run.stopped, run.cut, run.rounds) == ("max_rounds", "token_budget", 2)


async def test_the_same_failure_is_stopped_early_whatever_is_read_between(work):
    respelt = ("get_order", '{ "order_id" : "ord_9" }')
    script = [calls(MISSING), calls(FOUND, respelt), calls(MISSING), "I can't find it."]
    run = await work(*script, max_rounds=20)
    assert (run.stopped, run.cut, run.answer) == ("error", "repeated_failure", "I can't find it.")


async def test_a_failure_may_be_tried_again_after_a_write(work):
    run = await work(calls(*[MISSING] * 3), *[calls(NOTE, MISSING)] * 3, "Done.")
    assert run.stopped == "done"


async def test_two_equal_writes_are_two_writes(work, tmp_path):
    await work(calls(NOTE, NOTE), calls(NOTE), "Done.")
    assert effects(tmp_path) == ["note hi"] * 3


async def test_reads_run_together_and_writes_in_order(server):
    shelf, events, both = Shelf("order"), [], asyncio.Barrier(2)

    @shelf.tool(risk="read")
    async def look(name: str) -> str:
        """Ends only if another read is under way."""
        await asyncio.wait_for(both.wait(), 10)
        return f"{name} saw {len(events) // 2}"

    @shelf.tool(risk="write")
    async def change(name: str) -> str:
        """Takes a while."""
        events.append(f"{name} begins")
        await asyncio.sleep(0.02)
        events.append(f"{name} ends")
        return name

    tools = ["look", "look", "change", "change", "look", "look"]
    made = ((tool, {"name": name}) for tool, name in zip(tools, "abcdef", strict=True))
    server.script = [calls(*made), "Done."]
    await Agent(shelf, models=[server.entry()]).run("Go.")
    assert events == ["c begins", "c ends", "d begins", "d ends"]
    assert server.requests[-1].results == ["a saw 0", "b saw 0", "c", "d", "e saw 2", "f saw 2"]


async def test_the_role_limits_what_is_seen_and_what_is_called(work, server, tmp_path):
    run = await work(calls(NOTE), "I may not.", role="reader")
    assert set(server.requests[0].tools) - {"read_more"} == {"get_order"}
    assert (run.calls[0]["ok"], effects(tmp_path)) == (False, [])


async def test_broken_calls_go_back_to_the_model(work):
    run = await work(calls(("get_order", '{"order_id": "or'), ("no such tool", "")), "Sorry.")
    assert [call["error"] for call in run.calls] == ["INVALID_ARGUMENTS", "UNKNOWN_TOOL"]
    assert run.stopped == "done"


async def test_a_result_that_is_not_valid_unicode_still_reaches_the_model(server):
    async def badly_named(call, key):
        return Result.of("report\udcff.txt")

    server.script = [calls(FOUND), "Done."]
    async with Shelf("files") as shelf:
        run = Run(AgentSettings(), [Prompt("Go.")])
        await Loop(shelf, chain_for(shelf, [server.entry()]), run, badly_named).finish()
    assert server.requests[-1].results == ["report?.txt"]


async def test_an_ignored_tool_choice_is_said(work, caplog):
    run = await work("I need no tool.", tool_choice="get_order")
    assert run.summary()["notes"] == ['scripted ignored tool_choice "get_order".']
    assert "ignored tool_choice" in caplog.text


async def test_a_japanese_shelf_is_cut_in_japanese(work, server):
    await work(calls(FOUND), "発送済みです。", top='language = "ja"', max_rounds=1)
    assert "上限に達しました" in server.requests[-1].turns[-1]["content"]


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"tool_choice": "get_ordr"}, "get_order"),
        ({"tool_choice": "pay", "role": "reader"}, "fits no tool"),
        ({"role": "nobody"}, "nobody"),
        ({"models": ["scriptd"]}, r"\[models\] \(scripted\)"),
        ({"models": ["scripted", "anthropic:claude"]}, "ANTHROPIC_API_KEY"),
    ],
)
async def test_bad_settings_are_named_before_any_request(work, server, settings, cure):
    with pytest.raises(SetupError, match=cure):
        await work(**settings)
    assert server.requests == []


@pytest.mark.parametrize(("message", "cure"), [(" \n", "empty"), ("caf\udce9", "UTF-8")])
async def test_a_message_that_no_model_could_take_is_refused(server, message, cure):
    with pytest.raises(SetupError, match=cure):
        await Agent(Shelf("bare"), models=[server.entry()]).run(message)


def test_a_models_variables_matter_only_when_it_is_used(server, tmp_path, monkeypatch):
    other = server.toml("other", api_key="${CLERK_KEY}")
    shelf = Shelf.load(write_shelf(tmp_path, server, top=other))
    assert chain_for(shelf, ["scripted"]).names == ["scripted"]
    with pytest.raises(SetupError, match="CLERK_KEY"):
        Agent(shelf, models=["other"])
    monkeypatch.setenv("CLERK_KEY", "from-the-environment")
    assert chain_for(shelf, ["other"]).endpoints[0].api_key == "from-the-environment"


async def test_a_switch_of_provider_runs_no_tool_again(server, tmp_path):
    second = calls(("add_note", {"text": "two"}))
    server.script = [calls(NOTE), errors.gemini_quota("Day"), second]
    server.script += [*[errors.VERTEX_THROTTLED] * 3, "Both noted."]
    models = [server.entry(provider) for provider in ("gemini", "vertex", "anthropic")]
    run = await Agent(Shelf.load(write_shelf(tmp_path, server)), models=models).run("Note twice.")
    assert (run.answer, run.model) == ("Both noted.", "claude-sonnet-4-6 (anthropic)")
    assert effects(tmp_path) == ["note hi", "note two"]
    assert server.requests[-1].results == ["noted", "noted"]


async def test_the_loop_runs_with_its_calls_intercepted(server, tmp_path):
    async def canned(call, key):
        return Result.of("a read" if key is None else "a write")

    server.script = [calls(FOUND, NOTE), "Done."]
    async with Shelf.load(write_shelf(tmp_path, server)) as shelf:
        run = Run(AgentSettings(), [Prompt("Go.")])
        await Loop(shelf, chain_for(shelf, []), run, canned).finish()
    assert (server.requests[-1].results, effects(tmp_path)) == (["a read", "a write"], [])
