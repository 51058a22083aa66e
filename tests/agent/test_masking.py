import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana import Shelf
from dogudana.agent import Run
from dogudana.agent.secrets import masked
from dogudana.config.settings import AgentSettings
from dogudana.models import Outcome, Prompt, Reply, ToolCall, dump_history
from tests.support.agents import write_shelf
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.anyio

WAYS_TO_SEND = [
    lambda arguments: ToolCall("pay", arguments),
    lambda arguments: ToolCall("pay", json.dumps(arguments)),
    lambda arguments: ToolCall("pya", arguments),
    lambda arguments: ToolCall("call_tool", {"name": "pay", "arguments": json.dumps(arguments)}),
]


@pytest.fixture
async def shelf(tmp_path):
    with ModelServer() as server:
        async with Shelf.load(write_shelf(tmp_path, server)) as opened:
            yield opened


async def test_a_secret_is_masked_in_every_turn_however_it_was_sent(shelf):
    @given(st.text(), st.sampled_from(WAYS_TO_SEND))
    def check(rest, send):
        secret = f"s3cr3t{rest}"
        calls = (ToolCall("add_note", {"text": secret}), send({"amount": 1, "pin": secret}))
        echo = json.dumps({"got": secret}, ensure_ascii=False)
        history = [Prompt(secret), Reply(secret, calls, native={"x": secret}), Outcome(1, echo)]
        shown = masked(Run(AgentSettings(), history), shelf)
        assert "s3cr3t" not in json.dumps(dump_history(shown.history))
        assert shown.unmasked == history

    check()


async def test_broken_json_with_a_secret_is_masked_whole_and_other_calls_are_left_alone(shelf):
    calls = (ToolCall("pay", '{"pin": "s3cr'), ToolCall("add_note", {"pin": "a brooch"}))
    shown = masked(Run(AgentSettings(), [Prompt("Pay."), Reply(calls=calls)]), shelf)
    assert [step.arguments for step in shown.steps] == ["***", {"pin": "a brooch"}]


async def test_what_the_log_masks_by_its_name_is_masked_in_the_transcript_too(shelf):
    calls = (ToolCall("add_note", {"api_key": "s3cr3t", "text": "pg://kim:s3cr3t2@db"}),)
    run = Run(AgentSettings(), [Prompt("My key is s3cr3t."), Reply(calls=calls)])
    assert "s3cr3t" not in json.dumps(dump_history(masked(run, shelf).history))


async def test_a_prompts_url_password_is_masked_before_any_call(shelf):
    run = Run(AgentSettings(), [Prompt("Use pg://kim:pr0mpted@db today.")])
    assert masked(run, shelf).history == [Prompt("Use pg://kim:***@db today.")]
