"""No spelling of `dry_run` writes, and a tool's own dry run takes no key."""

import pytest

from dogudana import Result
from tests.support.scripted_source import WRITE, Scripted, shelf_of

pytestmark = pytest.mark.anyio

SPELLINGS = [
    "dry_run",
    "dry-run",
    "dryrun",
    "DryRun",
    "DRY_RUN",
    "--dry-run",
    "dry.run",
    "ｄｒｙ run",
]
FLAG = {"type": "boolean"}


def shop(schema=None, risk="write", approval="off", **table):
    source, seen = Scripted(), []
    schema = dict(schema or {})
    properties = {"order": {"type": "string"}} | schema.pop("properties", {})

    @source.tool(WRITE, inputSchema={"type": "object", "properties": properties} | schema)
    async def charge(call):
        seen.append(call.arguments)
        return Result.of("done")

    return shelf_of(source, approval=approval, tools={"charge": {"risk": risk} | table}), seen


@pytest.mark.parametrize("risk", ["write", "destructive"])
@pytest.mark.parametrize("schema", [{}, {"additionalProperties": {"type": ["boolean", "string"]}}])
async def test_no_spelling_writes(risk, schema):
    shelf, seen = shop(schema, risk)
    for name in SPELLINGS:
        for value in (True, "true", "Yes", 1, "client"):
            result = await shelf.call("charge", {"order": "1", name: value})
            assert result.error or result.data["dry_run"]
    await shelf.call("charge", {"order": "1", "dry_run": False, "DryRun": True})
    assert seen == []
    assert (await shelf.call("charge", {"order": "1", "dry_run": False})).text == "done"


@pytest.mark.parametrize("own", ["dry_run", "DryRun", "dry-run", "is_dry_run"])
async def test_another_spelling_reaches_a_tools_own_parameter_or_is_refused(own):
    shelf, seen = shop({"properties": {own: FLAG}}, "destructive")
    for name in [*SPELLINGS, own]:
        await shelf.call("charge", {name: True})
        assert name == own or (await shelf.call("charge", {name: True, own: False})).error
    assert seen and all(arguments == {own: True} for arguments in seen)


@pytest.mark.parametrize(
    ("flag", "preview"), [(FLAG, {"dryRun": "true"}), (FLAG | {"default": True}, {})]
)
async def test_a_tools_own_dry_run_takes_no_key(flag, preview):
    shelf, seen = shop({"properties": {"dryRun": flag}}, once=["order"])
    for arguments in (preview, {"dryRun": False}, preview, {"dryRun": False}):
        assert (await shelf.call("charge", {"order": "1"} | arguments)).ok
    assert [arguments.get("dryRun", True) for arguments in seen] == [True, False, True]


async def test_a_value_that_a_tool_may_take_for_no_takes_a_key():
    shelf, seen = shop({"properties": {"dry_run": {"type": "string"}}}, once=["order"])
    for _ in range(2):
        await shelf.call("charge", {"order": "1", "dry_run": "none"})
    assert len(seen) == 1


async def test_a_hidden_dry_run_is_refused_in_any_spelling():
    shelf, seen = shop({"properties": {"dry_run": FLAG}}, parameters={"dry_run": {"hidden": True}})
    for name in SPELLINGS:
        assert (await shelf.call("charge", {name: True})).error
    assert seen == []
