"""A long tool list says the same in fewer tokens."""

import copy

import jsonschema_rs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana import Result
from dogudana.core import compact
from dogudana.mcp.server.replies import tool_list
from dogudana.text import count_tokens
from tests.support.scripted_source import DESTRUCTIVE, READ, Scripted, shelf_of
from tests.support.serving import OLD, connected, problem_in

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
GENERATED = {
    "$schema": DRAFT_7,
    "title": "get_orderArguments",
    "type": "object",
    "properties": {
        "order_id": {"title": "Order Id", "type": "integer", "minimum": 1},
        "title": {"title": "Shown in the receipt", "type": ["string", "null"], "default": None},
        "default": {"enum": [{"title": "Default", "default": None}], "description": "Default"},
    },
    "required": ["order_id"],
    "additionalProperties": False,
}
PAIR = {
    "$schema": DRAFT_7,
    "type": "object",
    "properties": {"order_id": {"items": [{"type": "integer"}]}},
}


def orders(count, schema=GENERATED):
    source = Scripted()

    async def run(call):
        return Result.of("ran")

    for n in range(count):
        keys = {
            "description": "\n    Get one.\n\n    Args:\n      id  \n    ",
            "inputSchema": schema,
        }
        source.tool(READ if n % 5 else DESTRUCTIVE, name=f"tool_{n}", **keys)(run)
    return source


@pytest.mark.anyio
async def test_it_costs_less_than_going_direct_and_checks_as_much():
    source = orders(25)
    direct = copy.deepcopy([offer.definition.to_mcp() for offer in source.offers])
    async with shelf_of(source) as shelf, connected(shelf, OLD) as client:
        listed = (await client.result("tools/list"))["tools"]
        refused = problem_in(await client.call("tool_1", {"order_id": 0}))
        preview = await client.call("tool_0", {"order_id": 1, "dry_run": True})
    assert count_tokens(compact(listed)) < count_tokens(compact(direct))
    assert listed[1]["description"] == "Get one.\n\nArgs:\n  id"
    assert listed[1]["inputSchema"] == {
        "type": "object",
        "properties": {
            "order_id": {"type": "integer", "minimum": 1},
            "title": {"title": "Shown in the receipt", "type": ["string", "null"]},
            "default": {"enum": [{"title": "Default", "default": None}]},
        },
        "required": ["order_id"],
        "additionalProperties": False,
    }
    assert "dry_run" in listed[0]["inputSchema"]["properties"]
    assert refused["error"] == "INVALID_ARGUMENTS" and preview["structuredContent"]["dry_run"]
    assert [offer.definition.to_mcp() for offer in source.offers] == direct


def test_a_short_list_is_sent_as_written():
    source = orders(24)
    assert tool_list(shelf_of(source).catalog.listed())[1] == source.offers[1].definition.to_mcp()


@pytest.mark.parametrize("schema", [GENERATED, PAIR])
def test_a_schema_accepts_just_what_it_did(schema):
    sent = tool_list(shelf_of(orders(25, schema)).catalog.listed())[1]["inputSchema"]
    before, after = map(jsonschema_rs.validator_for, (schema, sent))
    values = st.sampled_from([None, 0, 1, "a", [1], ["a"], {"title": "Default", "default": None}])

    @given(st.dictionaries(st.sampled_from(["order_id", "title", "default", "other"]), values))
    def check(arguments):
        assert before.is_valid(arguments) == after.is_valid(arguments)

    check()
