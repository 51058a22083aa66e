"""Search mode on a real shelf."""

import json
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from dogudana import Shelf
from dogudana.shelf.search_mode import inner_call
from dogudana.text import count_tokens
from tests.support import DOGUDANA, cli
from tests.support.scripted_source import Scripted, shelf_of

pytestmark = pytest.mark.anyio

SHOP = '''
from dogudana import Shelf

shelf = Shelf("shop")

@shelf.tool(risk="read")
def get_order(order_id: str) -> dict:
    """Return one order."""
    return {"id": order_id}

@shelf.tool(risk="read")
def get_payroll() -> str:
    """Return the staff's salaries."""
    return "secret"

@shelf.tool(risk="write")
def annotate_order(order_id: str, note: str) -> str:
    """Add a note to an order."""
    return f"Noted {note}"

@shelf.tool(risk="destructive")
def refund_payment(order_id: str) -> str:
    """Pay an order back."""
    return "Refunded"
'''
SETTINGS = """
discovery = "search"
[servers.shop]
python = "shop.py:shelf"
[roles.clerk]
tools = ["*_order"]
[roles.reader]
max_risk = "read"
"""
ORDER = {"order_id": "ord_1"}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)
    (tmp_path / "shelf.toml").write_text(SETTINGS)
    return tmp_path / "shelf.toml"


@pytest.fixture
async def shelf(file):
    async with Shelf.load(file) as shelf:
        yield shelf


async def found(shelf, query, role=None):
    result = await shelf.call("find_tools", {"query": query}, role=role)
    return [tool["name"] for tool in result.data["tools"]]


async def test_an_mcp_client_finds_and_calls_with_one_unchanging_list(file):
    command, *arguments = [*DOGUDANA, "serve", str(file), "--store", str(file.with_name("s.db"))]
    env = {"DOGUDANA_SEARCH_MODEL": "off"}
    async with Client(StdioServerParameters(command=command, args=arguments, env=env)) as client:
        listed = (await client.list_tools()).tools
        reply = await client.call_tool("find_tools", {"query": "add a note", "limit": 1})
        (tool,) = json.loads(reply.content[0].text)["tools"]
        assert tool["input_schema"]["required"] == ["order_id", "note"]
        call = {"name": tool["name"], "arguments": ORDER | {"note": "fragile"}}
        assert (await client.call_tool(tool["call_with"], call)).content[0].text == "Noted fragile"
        assert (await client.list_tools()).tools == listed
    hints = {t.name: (t.annotations.read_only_hint, t.annotations.destructive_hint) for t in listed}
    assert {name for name, (reads, _) in hints.items() if reads} == {
        "find_tools",
        "call_read_tool",
        "read_more",
    }
    assert hints["call_write_tool"] == (False, False)
    assert hints["call_destructive_tool"] == (False, True)


@pytest.mark.parametrize(
    ("caller", "name", "hinted"),
    [
        ("call_read_tool", "annotate_order", "call_write_tool"),
        ("call_read_tool", "refund_payment", "call_destructive_tool"),
        ("call_write_tool", "refund_payment", "call_destructive_tool"),
        ("call_read_tool", "call_write_tool", "exactly these two keys"),
    ],
)
async def test_a_caller_runs_nothing_riskier_than_its_hints_say(shelf, caller, name, hinted):
    inner = {"name": "annotate_order", "arguments": ORDER | {"note": "x"}}
    arguments = inner if name.startswith("call_") else ORDER | {"note": "x"}
    error = (await shelf.call(caller, {"name": name, "arguments": arguments})).error
    assert error.code == "INVALID_ARGUMENTS" and hinted in error.hint


@pytest.mark.parametrize("name", ["Annotate_Order", "annotate-order", " annotate_order"])
async def test_another_spelling_does_not_slip_a_write_past_the_read_caller(shelf, name):
    call = {"name": name, "arguments": ORDER | {"note": "x"}}
    assert (await shelf.call("call_read_tool", call)).error.code == "UNKNOWN_TOOL"


async def test_the_inner_call_meets_the_guards_and_is_logged_once(file):
    async with Shelf.load(file) as shelf:
        refund = {"name": "refund_payment", "arguments": ORDER}
        assert (await shelf.call("call_destructive_tool", refund)).error.code == "APPROVAL_REQUIRED"
        invalid = await shelf.call("call_read_tool", {"name": "get_order"})
        assert "order_id" in invalid.error.message
        as_text = json.dumps({"name": "get_order", "arguments": json.dumps(ORDER)})
        assert (await shelf.call("call_write_tool", as_text)).data == {"id": "ord_1"}
    logged = cli("log", "--format", "json", cwd=file.parent).stdout.splitlines()
    names = sorted(json.loads(line)["tool"] for line in logged)
    assert names == ["get_order", "get_order", "refund_payment"]


@pytest.mark.parametrize(
    "arguments", [{}, {"name": 3}, {"name": "get_order", "order_id": "ord_1"}, "[", {"Name": "x"}]
)
async def test_a_malformed_wrapper_is_refused_with_a_hint(shelf, arguments):
    assert inner_call("call_read_tool", arguments) is None
    error = (await shelf.call("call_read_tool", arguments)).error
    assert error.code == "INVALID_ARGUMENTS" and "call_read_tool" in error.hint


async def test_no_reply_tells_of_another_roles_tools(shelf):
    assert await found(shelf, "salaries") == ["get_payroll"]
    nothing = await shelf.call("find_tools", {"query": "get_salaries salaries"}, role="clerk")
    assert "payroll" not in nothing.text
    nothing = await shelf.call("find_tools", {"query": "salaries"}, role="clerk")
    assert nothing.data["tools"] == [] and "order" in nothing.text and "payroll" not in nothing.text
    assert await found(shelf, "refund_payment", "reader") == []
    for name in ("get_payroll", "refund_payment"):
        error = (await shelf.call("call_read_tool", {"name": name}, role="clerk")).error
        assert error.code in ("UNKNOWN_TOOL", "NOT_ALLOWED") and "destructive" not in error.hint


async def test_a_reader_is_shown_no_way_to_write(shelf):
    names = {tool["name"] for tool in shelf.export("anthropic", role="reader")}
    assert names == {"find_tools", "call_read_tool", "read_more"}


async def test_a_strict_apis_call_is_unwrapped_too(shelf):
    exported = {tool["function"]["name"] for tool in shelf.export("openai-strict")}
    assert "call_read_tool" in exported
    arguments = json.dumps({"name": "get_order", "arguments": json.dumps(ORDER)})
    call = {"id": "c1", "function": {"name": "call_read_tool", "arguments": arguments}}
    assert json.loads((await shelf.handle(call))["content"]) == {"id": "ord_1"}


async def test_a_tool_added_later_is_found(shelf):
    assert await found(shelf, "weather") == []

    @shelf.tool(risk="read")
    def get_weather() -> str:
        """Return the forecast."""

    assert await found(shelf, "weather") == ["get_weather"]


async def test_a_reply_over_the_cap_is_paged(file):
    file.write_text(f"max_tokens = 150\n{SETTINGS}")
    async with Shelf.load(file) as shelf:
        pages = [await shelf.call("find_tools", {"query": "return an order"})]
        while pages[-1].notices:
            cursor = pages[-1].notices[-1]["next_cursor"]
            pages.append(await shelf.call("read_more", {"cursor": cursor}))
    assert len(pages) > 1 and all(count_tokens(page.text) <= 150 for page in pages)
    assert all(name in "".join(page.text for page in pages) for name in ("payroll", "refund"))


async def test_the_shelfs_model_is_a_folder_beside_its_file(file, model):
    file.write_text(f'search_model = "model"\n{SETTINGS}')
    async with Shelf.load(file) as shelf:
        assert (await found(shelf, "reimburse"))[0] == "refund_payment"
        assert set(await found(shelf, "reimburse", "clerk")) == {"get_order", "annotate_order"}


def test_listing_imports_no_model_library(file):
    code = (
        "import sys; from dogudana import Shelf; Shelf.load(sys.argv[1]).export('mcp');"
        "sys.exit(bool({'numpy', 'onnxruntime', 'huggingface_hub'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code, file]).returncode == 0


async def test_the_finder_says_what_there_is_to_each_role(shelf):
    def told(role):
        return shelf.export("anthropic", role=role)[0]["description"]

    assert told(None).endswith("shop (4): order payroll annotate refund payment")
    assert told("clerk").endswith("shop (2): order annotate")


def test_many_servers_are_told_of_briefly_and_only_to_their_roles():
    sources = [Scripted() for _ in range(300)]
    for n, source in enumerate(sources, 1):
        source.tool(name=f"count_sheep_{n}")(print)
    shelf = shelf_of(*sources, discovery="search", roles={"one": {"tools": ["*_7"]}})
    assert len(told := shelf.catalog.listed()[0].definition.description) <= 2048
    assert "s1 (1)\n" in told and told.endswith(" more")
    assert shelf.catalog.listed("one")[0].definition.description.endswith(":\ns7 (1): count sheep")


@pytest.mark.parametrize(
    ("query", "is_weak"),
    [("add a note to an order", False), ("order", False), ("order a taxi to the airport", True)],
)
async def test_a_weak_match_says_so(shelf, query, is_weak):
    reply = (await shelf.call("find_tools", {"query": query})).data
    assert reply["tools"] and ("weak" in reply.get("hint", "")) == is_weak
