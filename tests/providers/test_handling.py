"""A provider's call in, its result message out."""

import json
from decimal import Decimal

import pytest
from anthropic.types import ToolUseBlock
from google.genai import interactions
from google.genai import types as gemini
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessageFunctionToolCall
from openai.types.responses import ResponseFunctionToolCall

from dogudana.core import Category, Problem, Result, text_block
from dogudana.providers.calls import map_back, read_call
from dogudana.providers.export import export
from dogudana.text import SetupError
from tests.support.dialects import NUMBER, TEXT, keys, obj, tool
from tests.support.images import block, png

READ = {"readOnlyHint": True}
TOOLS = [
    tool(obj(["order-id"], **{"order-id": TEXT, "note": TEXT}), "orders.get", annotations=READ)
]
NAME = "orders_get"
SENT = {"order_id": "o1", "note": None}
AS_TEXT = {"name": NAME, "arguments": json.dumps(SENT)}

CHAT = {"id": "c1", "type": "function", "function": AS_TEXT}
RESPONSES = {"type": "function_call", "call_id": "c1", "id": "fc_1"} | AS_TEXT
ANTHROPIC = {"type": "tool_use", "id": "c1", "name": NAME, "input": SENT}
GEMINI = {"functionCall": {"id": "c1", "name": NAME, "args": SENT}}
STEP = {"type": "function_call", "id": "c1", "name": NAME, "arguments": SENT}
BEDROCK = {"toolUse": {"toolUseId": "c1", "name": NAME, "input": SENT}}
PLAIN = {"tool": NAME, "parameters": SENT}

FAILURE = Result.failed(Problem("GONE", Category.BUSINESS, "No such order."))
PICTURE = Result((text_block("ok"), block(png())))
ENCODED = block(png())["data"]


@pytest.mark.parametrize(
    ("calls", "reply"),
    [
        (
            [CHAT, ChatCompletionMessageFunctionToolCall(**CHAT)],
            {"role": "tool", "tool_call_id": "c1", "content": "ok"},
        ),
        ([AS_TEXT], {"role": "function", "name": NAME, "content": "ok"}),
        (
            [RESPONSES, ResponseFunctionToolCall(**RESPONSES)],
            {"type": "function_call_output", "call_id": "c1", "output": "ok"},
        ),
        (
            [ANTHROPIC, ToolUseBlock(**ANTHROPIC)],
            {"type": "tool_result", "tool_use_id": "c1", "content": "ok"},
        ),
        (
            [GEMINI, gemini.Part(**GEMINI), gemini.Part(**GEMINI).function_call],
            {"functionResponse": {"id": "c1", "name": NAME, "response": {"output": "ok"}}},
        ),
        (
            [STEP, interactions.FunctionCallStep(**STEP)],
            {"type": "function_result", "call_id": "c1", "name": NAME, "result": "ok"},
        ),
        (
            [BEDROCK, BEDROCK["toolUse"]],
            {"toolResult": {"toolUseId": "c1", "content": [{"text": "ok"}]}},
        ),
        (
            [{"name": NAME, "arguments": SENT}, {"method": "tools/call", "params": AS_TEXT}],
            {"content": [text_block("ok")], "isError": False},
        ),
        ([PLAIN, json.dumps(PLAIN)], {"tool": NAME, "ok": True, "text": "ok", "data": None}),
    ],
)
def test_every_shape_is_mapped_back_and_answered_in_kind(calls, reply):
    for provider_call in calls:
        call = read_call(provider_call, TOOLS)
        assert (call.name, call.arguments) == ("orders.get", {"order-id": "o1"})
        assert call.reply(Result.of("ok")) == reply


def reply(provider_call, result):
    return read_call(provider_call, TOOLS).reply(result)


def test_failures_carry_the_providers_flag():
    assert json.loads(reply(CHAT, FAILURE)["content"])["error"] == "GONE"
    assert reply(ANTHROPIC, FAILURE)["is_error"] is True
    assert reply(GEMINI, FAILURE)["functionResponse"]["response"]["error"]["error"] == "GONE"
    assert reply(BEDROCK, FAILURE)["toolResult"]["status"] == "error"
    assert reply(PLAIN, FAILURE)["ok"] is False


def test_images_go_where_they_are_taken_and_are_named_elsewhere():
    assert reply(ANTHROPIC, PICTURE)["content"][1]["source"]["data"] == ENCODED
    assert reply(RESPONSES, PICTURE)["output"][1]["image_url"] == f"data:image/png;base64,{ENCODED}"
    assert reply(BEDROCK, PICTURE)["toolResult"]["content"][1]["image"]["source"]["bytes"] == png()
    part = gemini.Part.model_validate_json(json.dumps(reply(GEMINI, PICTURE)))
    assert part.function_response.parts[0].inline_data.data == png()
    assert reply(CHAT, PICTURE)["content"].endswith('"mimeType":"image/png","shown":false}')


def test_a_result_with_only_structured_content_is_not_lost():
    assert reply(CHAT, Result(structured={"n": 1}))["content"] == '{"n":1}'


@pytest.mark.parametrize(
    "thing",
    [None, "hello", [CHAT], {"tool_calls": [CHAT]}, ANTHROPIC | {"type": "server_tool_use"}],
)
def test_what_is_not_a_call_is_said_to_be_so(thing):
    with pytest.raises(SetupError, match="one call at a time"):
        read_call(thing, TOOLS)


@pytest.mark.parametrize("arguments", ['{"order_id": "o', "", "[1]", {"invented": None}])
def test_faulty_arguments_are_left_for_the_guards(arguments):
    assert map_back(NAME, arguments, TOOLS) == ("orders.get", arguments)


def test_only_nulls_that_stand_for_nothing_are_dropped():
    line = obj(["sku"], sku=TEXT, count=NUMBER, gift={"type": ["boolean", "null"]})
    tools = [
        tool(obj(lines={"type": "array", "items": line}, free={"type": "object"}), annotations=READ)
    ]
    sent = {"lines": [{"sku": "a", "count": None, "gift": None}], "free": {"x": None}}
    assert map_back("get_order", sent, tools)[1] == sent | {"lines": [{"sku": "a", "gift": None}]}


def test_a_null_for_an_untyped_parameter_is_dropped_only_where_strict_mode_may_have_sent_it():
    tools, sent = [tool(obj(["key"], key=TEXT, value={}), NAME)], {"key": "a", "value": None}
    assert read_call(ANTHROPIC | {"input": sent}, tools).arguments == sent
    assert read_call(RESPONSES | {"arguments": sent}, tools).arguments == {"key": "a"}


def test_mapping_back_neither_rounds_a_number_nor_hides_a_repeated_key():
    exact = map_back(NAME, '{"order_id": 0.12345678901234567891}', TOOLS)[1]
    assert exact == {"order-id": Decimal("0.12345678901234567891")}
    twice = '{"order_id": "a", "order_id": "b"}'
    assert map_back(NAME, twice, TOOLS)[1] == twice


def test_broken_json_text_is_not_passed_off_as_an_object():
    tools = [tool(obj(free={"type": "object"}))]
    assert map_back("get_order", {"free": {"json_text": "{"}}, tools)[1] == {"free": "{"}


@given(st.lists(keys, unique=True, min_size=1), st.sampled_from(["gemini", "anthropic"]))
def test_every_key_maps_back_at_any_depth(names, target):
    inner = obj(**dict.fromkeys(names, TEXT))
    tools = [tool(obj(**dict.fromkeys(names, inner)))]

    def filled(schema):
        return {key: filled(one) for key, one in schema.get("properties", {}).items()} or "x"

    sent = filled(export(tools, target).tools["get_order"].input_schema)
    assert map_back("get_order", sent, tools)[1] == filled(tools[0].input_schema)


def test_an_interactions_reply_is_one_that_googles_sdk_takes():
    read = interactions.FunctionResultStep.model_validate
    assert read(reply(STEP, FAILURE)).is_error
    assert read(reply(STEP, PICTURE)).result[1].mime_type == "image/png"
