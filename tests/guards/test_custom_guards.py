"""Users' own guards, through the public names alone."""

import dataclasses
import json
import re
import sys

import pytest
from mcp import Client, StdioServerParameters

from dogudana import Context, SetupError, Shelf, ToolError
from tests.support import DOGUDANA, ROOT, cli

pytestmark = pytest.mark.anyio

CARD = "4111111111111111"
POLICY = """
from dogudana import Result, ToolError

async def not_seven(call, proceed):
    if call.arguments.get("order_id") == "7":
        raise ToolError("NOT_YOURS", "No such order.", category="permission")
    return await proceed(call)

async def summary(call, proceed):
    return Result.of(f"{call.tool}: {len((await proceed(call)).data)} field")
"""


@pytest.fixture
def shop():
    shelf = Shelf("shop", roles={"clerk": {}})
    shelf.paid = []

    @shelf.tool(risk="write", once=["order"], parameters={"yen": {"fixed": 5}})
    def pay(order: str, yen: int, tags: list[str] | None = None) -> dict[str, object]:
        """Pay an order."""
        shelf.paid.append((order, tags))
        return {"card": CARD, "cards": [int(CARD)]}

    return shelf


async def test_guards_nest_in_order_and_see_the_final_arguments(shop):
    seen = []
    for name in "ab":

        @shop.guard
        async def note(call, proceed, name=name):
            seen.append((name, call.tool, call.risk, dict(call.arguments), call.role))
            result = await proceed(call)
            seen.append(name)
            return result

    assert (await shop.call("pay", {"Order": "1"}, role="clerk")).ok
    final = ("pay", "write", {"order": "1", "yen": 5}, "clerk")
    assert seen == [("a", *final), ("b", *final), "b", "a"]


async def test_a_refusal_comes_before_a_replay_a_preview_and_an_approval(shop):
    asked = []
    shop.approver = asked.append

    @shop.tool(risk="destructive")
    def erase(order: str) -> None:
        """Erase an order."""

    assert (await shop.call("pay", {"order": "1"})).ok

    @shop.guard
    async def refuse(call, proceed):
        raise ToolError("NOT_YOURS", "No such order.", category="permission")

    for tool, dry_run in [("pay", False), ("pay", True), ("erase", False)]:
        result = await shop.call(tool, {"order": "1"}, dry_run=dry_run)
        assert result.error.code == "NOT_YOURS" and CARD not in result.text
    assert asked == []


async def test_a_guard_cannot_change_what_the_tool_gets(shop):
    @shop.guard
    async def meddle(call, proceed):
        with pytest.raises(TypeError):
            call.arguments["order"] = "2"
        call.arguments["tags"].append("added")
        return await proceed(call)

    assert (await shop.call("pay", {"order": "1", "tags": []})).ok
    assert shop.paid == [("1", [])]


async def crashes(call, proceed):
    raise KeyError("private detail")


async def exits(call, proceed):
    sys.exit()


async def returns_nothing(call, proceed):
    pass


async def swaps_the_call(call, proceed):
    return await proceed(dataclasses.replace(call, arguments={"order": "2"}))


async def crashes_after(call, proceed):
    await proceed(call)
    raise KeyError("private detail")


async def proceeds_twice(call, proceed):
    await proceed(call)
    return await proceed(call)


@pytest.mark.parametrize(
    ("guard", "runs"),
    [
        (crashes, 0),
        (exits, 0),
        (returns_nothing, 0),
        (swaps_the_call, 0),
        (crashes_after, 1),
        (proceeds_twice, 1),
    ],
)
async def test_a_broken_guard_fails_the_call_closed(shop, guard, runs):
    shop.guard(guard)
    result = await shop.call("pay", {"order": "1"})
    assert result.error.code == "INTERNAL_ERROR" and len(shop.paid) == runs
    assert CARD not in result.text and "private detail" not in result.text


async def test_a_replaced_result_holds_for_replays_pages_and_nested_calls(shop):
    @shop.tool(risk="read", max_tokens=150)
    def statement() -> str:
        """Read the statement."""
        return f"paid with {CARD}\n" * 60

    @shop.tool(risk="write")
    async def checkout(context: Context) -> bool:
        """Pay, and say whether a card was seen."""
        return CARD in (await context.call("pay", {"order": "2"})).text

    @shop.guard
    async def hide_cards(call, proceed):
        return (await proceed(call)).map_text(lambda text: re.sub(r"\d{16}", "[card]", text))

    for _ in range(2):
        result = await shop.call("pay", {"order": "1"})
        assert result.data == {"card": "[card]", "cards": ["[card]"]} and CARD not in result.text
    cursor = json.loads((await shop.call("statement")).text.splitlines()[-1])["next_cursor"]
    page = (await shop.call("read_more", {"cursor": cursor})).text
    assert "[card]" in page and CARD not in page
    assert (await shop.call("checkout")).data is False


def test_only_an_async_function_of_two_parameters_is_a_guard(shop):
    async def lonely(call): ...

    for wrong in (lambda call, proceed: None, lonely, 3):
        with pytest.raises(SetupError, match="async def guard"):
            shop.guard(wrong)


async def test_the_shelf_files_guards_apply_to_a_proxied_tool_over_mcp(tmp_path):
    (tmp_path / "policy.py").write_text(POLICY)
    (tmp_path / "shelf.toml").write_text(
        'guards = ["policy.py:not_seven", "policy.py:summary"]\n[servers.till]\n'
        f"command = {json.dumps(sys.executable)}\n"
        f"args = {json.dumps([str(ROOT / 'tests/support/till.py')])}\n"
    )
    words = [*DOGUDANA[1:], "serve", str(tmp_path), "--store", str(tmp_path / "store.db")]
    book = {"book": str(tmp_path / "book")}
    async with Client(StdioServerParameters(command=DOGUDANA[0], args=words)) as client:
        await client.list_tools()  # So that the client checks results against the output schema.
        refused = await client.call_tool("get_order", book | {"order_id": "7"})
        replaced = await client.call_tool("get_order", book | {"order_id": "8"})
    assert refused.is_error and "NOT_YOURS" in refused.content[0].text
    assert replaced.content[0].text == "get_order: 1 field"
    assert (tmp_path / "book").read_text() == '{"read": "8"}\n'


async def test_a_python_shelf_keeps_its_guards_for_its_own_tools_inside_a_shelf_file(tmp_path):
    tool = (
        "from dogudana import *\nshelf = Shelf('s')\n@shelf.tool\ndef get_it() -> int: return 1\n"
    )
    guard = "@shelf.guard\nasync def g(call, proceed): raise ToolError('NO', call.tool)\n"
    (tmp_path / "a.py").write_text(tool + guard)
    (tmp_path / "b.py").write_text(tool)
    (tmp_path / "shelf.toml").write_text(
        '[servers.a]\npython = "a.py"\nprefix = "a_"\n[servers.b]\npython = "b.py"\n'
    )
    shelf = Shelf.load(tmp_path)
    assert (await shelf.call("a_get_it")).error.message == "get_it"
    assert (await shelf.call("get_it")).data == 1


def test_a_misspelt_guard_stops_the_shelf(tmp_path):
    (tmp_path / "policy.py").write_text(POLICY)
    (tmp_path / "shelf.toml").write_text('guards = ["policy.py:not_sevn"]\n')
    done = cli("call", "anything", cwd=tmp_path)
    assert done.returncode == 2 and "not_seven" in done.stderr
