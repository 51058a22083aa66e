"""A turn that failed is never "done", on every provider."""

import json

import pytest

from dogudana import Agent, Shelf
from dogudana.agent import Loop, Run, chain_for
from dogudana.agent.stored_runs import add_run
from dogudana.config.settings import AgentSettings
from dogudana.models import Prompt, Reply, ToolCall, chain
from tests.support import model_errors as errors
from tests.support.agents import effects, write_shelf
from tests.support.model_server import MODELS, ModelServer, Refusal, Say, calls

pytestmark = pytest.mark.anyio

NOTE = ("add_note", {"text": "hi"})
JSON_CALL = '{"name": "add_note", "arguments": {"text": "hi"}}'
TAGGED = f"<tool_call>\n{JSON_CALL}\n</tool_call>"
CUT = {"gemini": "MAX_TOKENS", "vertex": "MAX_TOKENS", "anthropic": "max_tokens"}
CUT |= {"openai": "max_output_tokens", "openai-compatible": "length"}
FILTERED = {"gemini": "SAFETY", "vertex": "PROHIBITED_CONTENT", "anthropic": "refusal"}
FILTERED |= {"openai": "content_filter", "openai-compatible": "content_filter"}
each_provider = pytest.mark.parametrize("provider", MODELS)


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def shelf(server, tmp_path):
    return Shelf.load(write_shelf(tmp_path, server))


@pytest.fixture
def work(server, shelf):
    async def run(*script, on=("openai-compatible",), message="Help.", **settings):
        server.script = list(script)
        models = [server.entry(provider) for provider in on]
        return await Agent(shelf, models=models, **settings).run(message)

    return run


@each_provider
async def test_an_empty_reply_is_asked_again_and_then_ends_the_run(work, shelf, server, provider):
    run = await work("", " \n", "", on=[provider])
    assert (run.stopped, run.answer, len(server.requests)) == ("error", "", 3)
    assert "held no answer" in run.error
    server.script = ["", "Here."]
    run = await Agent(shelf, models=[server.entry(provider)]).resume(run.id)
    assert (run.stopped, run.answer, run.usage.output) == ("done", "Here.", 10)
    assert "Asking again" in run.summary()["notes"][0]


@pytest.mark.parametrize(
    ("provider", "say", "reason"),
    [
        ("openai-compatible", Say(TAGGED), "wrote a call as text"),
        ("openai-compatible", Say("Let me see.", ending="tool_calls"), "malformed (tool_calls)"),
        ("gemini", Say("Let me see.", ending="MALFORMED_FUNCTION_CALL"), "MALFORMED_FUNCTION_CALL"),
        ("gemini", Say(calls=[NOTE], ending="OTHER"), "malformed (OTHER)"),
        ("anthropic", Say(), "no answer (end_turn)"),
    ],
)
async def test_the_backup_answers_after_three_bad_replies(work, tmp_path, provider, say, reason):
    run = await work(say, say, say, "From the backup.", on=[provider, "openai"])
    assert (run.stopped, run.answer, effects(tmp_path)) == ("done", "From the backup.", [])
    assert reason in run.summary()["notes"][-1]


@each_provider
@pytest.mark.parametrize(("endings", "reason"), [(CUT, "cut off"), (FILTERED, "it refused")])
async def test_no_call_of_a_reply_that_was_stopped_is_run(
    work, server, tmp_path, provider, endings, reason
):
    run = await work(Say("Noting.", [NOTE], endings[provider]), on=[provider])
    assert (run.stopped, run.calls, effects(tmp_path)) == ("error", [], [])
    assert reason in run.error and endings[provider] in run.error
    assert len(server.requests) == 1


@each_provider
async def test_a_cut_answer_is_kept_with_a_note_but_a_filtered_one_is_not(work, provider):
    run = await work(Say("It has", ending=CUT[provider]), on=[provider])
    assert run.answer == "It has" and "cut short" in run.summary()["notes"][0]
    run = await work(Say("It has", ending=FILTERED[provider]), on=[provider])
    assert (run.stopped, run.answer) == ("error", "")


async def test_a_refusal_is_reported_in_the_providers_words(work):
    blocked = Refusal(200, {"promptFeedback": {"blockReason": "BLOCKLIST"}})
    choice = {"index": 0, "finish_reason": "stop"}
    choice["message"] = {"role": "assistant", "content": None, "refusal": "I won't do that."}
    body = {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    run = await work(blocked, Refusal(200, body), on=["gemini", "openai-compatible"])
    _, first, second = run.error.splitlines()
    assert "it refused" in first and "BLOCKLIST" in first
    assert "it refused" in second and "I won't do that." in second


@pytest.mark.parametrize(
    "text",
    [
        TAGGED,
        f"I'll note it.\n{TAGGED}\n{TAGGED}",
        f"メモします。{TAGGED}",
        f"{TAGGED}\nI have noted it.",
        '<tool_call>{"name": "made_up", "arguments": {}}</tool_call>',
        'Sure:\n<tool_call>{"name": "add_note", "arguments": {"text": "```py',
        "<tool_call>\n<function=add_note>\n<parameter=text>\nhi\n</parameter>\n</function>",
        "<tool_call>add_note\n<arg_key>text</arg_key><arg_value>hi</arg_value></tool_call>",
        '<function=add_note>{"text": "hi"}</function>',
        'One moment.\n<function_calls>\n<invoke name="add_note">\n</invoke>\n</function_calls>',
        f"[TOOL_CALLS] [{JSON_CALL}]",
        '[TOOL_CALLS]add_note[ARGS]{"text": "hi"}',
        f"<|python_tag|>{JSON_CALL}",
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>add_note\n{}",
        '<|channel|>commentary to=functions.add_note <|message|>{"text": "hi"}',
        JSON_CALL,
        f"Noting it now.\n[{JSON_CALL}]",
        f"```json\n{JSON_CALL}\n```",
        '```tool_code\nprint(default_api.add_note(text="hi"))\n```',
        '[add_note(text="hi")]',
    ],
)
async def test_a_call_left_as_text_is_no_answer(work, tmp_path, text):
    run = await work(text, calls(NOTE), "Noted.")
    assert (run.answer, effects(tmp_path)) == ("Noted.", ["note hi"])


@pytest.mark.parametrize(
    ("message", "text"),
    [
        ("How?", f"Qwen writes this:\n```xml\n{TAGGED}\n```"),
        ("How?", f"It writes `<tool_call>{JSON_CALL}</tool_call>`."),
        ("How?", f"The syntax is <tool_call>{JSON_CALL}</tool_call>"),
        ("How?", f"A call looks like this:\n{TAGGED}\nThe server then parses it."),
        ("How?", f"<tool_call>{JSON_CALL}</tool_call> is what Qwen writes."),
        ("How?", 'For example:\n<tool_call>{"name": "get_weather"}</tool_call>'),
        ("How?", "<tool_call> opens a call of add_note, and [TOOL_CALLS] does so for Mistral."),
        ("How?", f"{JSON_CALL}\nis what I would send."),
        ("How?", f"I would send this:\n```json\n{JSON_CALL}\n```"),
        ("Who?", '{"name": "Kim", "arguments": ["late", "rude"]}'),
        ("Which?", '{"name": "add_note", "description": "Keeps a note.", "parameters": {}}'),
        ("Show a call of add_note as JSON.", f"```json\n{JSON_CALL}\n```"),
        (f"Repeat this: {TAGGED}", TAGGED),
    ],
)
async def test_an_answer_that_quotes_a_call_is_an_answer(work, message, text):
    for choice in ("auto", "none"):
        run = await work(text, message=message, tool_choice=choice)
        assert (run.stopped, run.answer, run.summary()["notes"]) == ("done", text, [])


@pytest.mark.parametrize("say", [Say(), Say(TAGGED), Say(calls=[NOTE], ending="length")])
async def test_an_eval_gets_the_bad_reply_to_score(server, shelf, say):
    server.script = [say]
    async with shelf:
        run = Run(AgentSettings(), [Prompt("Go.")])
        await Loop(shelf, chain_for(shelf, []), run, dispatch=None).finish()
    assert (run.answered, run.answer, run.calls, len(server.requests)) == (True, say.text, [], 1)


async def test_a_stored_call_of_a_cut_reply_is_not_run_on_resuming(server, shelf, tmp_path):
    cut = Reply(calls=(ToolCall(*NOTE),), cut_short=True)
    stored = Run(AgentSettings(), [Prompt("Go."), cut], shelf=shelf.name)
    add_run(shelf.store, stored)
    server.script = ["I could not."]
    run = await Agent(shelf).resume(stored.id)
    assert (run.stopped, effects(tmp_path)) == ("done", [])
    assert json.loads(server.requests[0].results[0])["error"] == "REPLY_CUT_OFF"


@pytest.fixture
def waits(monkeypatch):
    """The chain's sleeps take no time, and move its clock."""
    slept = []

    async def sleep(seconds):
        slept.append(seconds)

    for name, fakes in (("asyncio", {"sleep": sleep}), ("time", {"monotonic": lambda: sum(slept)})):
        module = getattr(chain, name)
        monkeypatch.setattr(chain, name, type(name, (), vars(module) | fakes))
    return slept


def throttled(seconds):
    return errors.anthropic(429, "rate_limit_error", "Slow.", {"retry-after": str(seconds)})


async def test_with_no_model_left_the_shortest_throttle_is_waited_out(work, server, waits):
    script = [throttled(90), errors.gemini_quota("Minute", "37s"), errors.OPENAI_NO_QUOTA, "Here."]
    run = await work(*script, on=["anthropic", "gemini", "openai"])
    assert (run.answer, server.requests[-1].provider, waits) == ("Here.", "gemini", [37])
    assert "Waiting 37 s" in run.summary()["notes"][-1]


@pytest.mark.parametrize(("asked", "waited"), [(301, []), (120, [120, 120]), (21, [21] * 10)])
async def test_the_wait_has_a_bound(work, waits, asked, waited):
    run = await work(*[throttled(asked)] * 20, on=["anthropic"])
    assert (run.stopped, waits) == ("error", waited)
    assert "HTTP 429" in run.error
