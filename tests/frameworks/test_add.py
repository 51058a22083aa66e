"""Frameworks' tools and server objects on a shelf."""

import json
import subprocess
from contextlib import asynccontextmanager
from typing import Annotated

import agents
import fastmcp
import pydantic_ai
import pytest
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, Tool, ToolException
from langchain_core.tools import tool as langchain_tool
from langgraph.prebuilt import InjectedState, ToolRuntime
from langgraph.types import Command, interrupt
from mcp import types
from mcp.server import Server
from mcp.server.mcpserver import Context as SdkContext
from mcp.server.mcpserver import MCPServer
from pydantic import AfterValidator

from dogudana import SetupError, Shelf, ToolError
from tests.frameworks.runs import RUNS, LangChainRun, OpenAIRun, PydanticRun, queue
from tests.support import DOGUDANA

pytestmark = pytest.mark.anyio


def served_by(kind):
    def make(function):
        server = kind("app")
        server.tool()(function)
        return server

    return make


TOOLS = [langchain_tool, agents.function_tool, pydantic_ai.Tool]
SERVERS = [served_by(MCPServer), served_by(fastmcp.FastMCP)]


def shelf_of(tools, **keys):
    shelf = Shelf("app")
    shelf.add(tools, **keys)
    return shelf


def get_total(price: int, count: int = 2) -> dict:
    """Multiply a price."""
    if price < 0:
        raise ValueError("the password is hunter2")
    return {"total": price * count}


async def get_total_later(price: int, count: int = 2) -> dict:
    """Multiply a price."""
    return get_total(price, count)


@pytest.mark.parametrize("make", TOOLS + SERVERS)
@pytest.mark.parametrize("function", [get_total, get_total_later])
async def test_a_tool_runs_behind_the_guards(make, function):
    shelf, seen, name = shelf_of([make(function)]), [], function.__name__

    @shelf.guard
    async def watch(call, proceed):
        seen.append((call.tool, call.risk, dict(call.arguments)))
        return await proceed(call)

    async with shelf:
        assert (await shelf.call(name, {"price": "3"})).data == {"total": 6}
        assert (await shelf.call(name, {"price": "x"})).error.code == "INVALID_ARGUMENTS"
        definition = shelf.catalog.find(name).definition
    assert seen == [(name, "read", {"price": 3})]
    assert definition.description == "Multiply a price."
    assert (definition.origin.file, definition.origin.line) == (
        __file__,
        function.__code__.co_firstlineno,
    )


@pytest.mark.parametrize("make", TOOLS)
async def test_a_crash_is_a_crash_and_stays_private(make):
    result = await shelf_of(make(get_total)).call("get_total", {"price": -1})
    assert (result.error.code, "hunter2" in result.text) == ("INTERNAL_ERROR", False)


def raising(error):
    def get_stock() -> str:
        """Count the stock."""
        raise error

    return get_stock


@pytest.mark.parametrize(
    "tool",
    [
        langchain_tool(raising(ToolException("Closed."))),
        langchain_tool(raising(ToolException())).model_copy(
            update={"handle_tool_error": "Closed."}
        ),
        agents.function_tool(raising(OSError()), failure_error_function=lambda *_: "Closed."),
        pydantic_ai.Tool(raising(pydantic_ai.ModelRetry("Closed."))),
        *(make(raising(ToolError("SHUT", "Closed."))) for make in TOOLS),
    ],
)
async def test_an_error_written_for_the_model_reaches_it(tool):
    assert (await shelf_of(tool).call("get_stock")).error.message == "Closed."


@pytest.mark.parametrize("make", TOOLS)
async def test_a_validator_refuses_before_a_person_is_asked(make):
    def even(number):
        assert number % 2 == 0, "must be even"
        return number

    def delete_rows(count: Annotated[int, AfterValidator(even)]):
        """Delete rows."""

    shelf = shelf_of(make(delete_rows), preview=lambda count: f"{count} rows would go.")
    assert "must be even" in (await shelf.call("delete_rows", {"count": 1})).error.message
    assert queue(shelf) == []
    assert "2 rows" in (await shelf.call("delete_rows", {"count": 2}, dry_run=True)).text


async def test_langchains_other_kinds_of_tool():
    class Counter(BaseTool):
        name: str = "get_count"
        description: str = "Count up."
        count: int = 0

        def _run(self, step: int, run_manager=None):
            self.count += step
            return self.count

    @langchain_tool(response_format="content_and_artifact")
    def get_rows(id: Annotated[str, InjectedToolCallId]):
        """Show rows."""
        return f"2 rows for {id[:4]}", ["private"]

    shelf = shelf_of([Counter(), Tool("get_upper", str.upper, "Shout."), get_rows])
    assert [(await shelf.call("get_count", {"step": 2})).data for _ in "ab"] == [2, 4]
    assert (await shelf.call("get_upper", {"tool_input": "a"})).text == "A"
    assert (await shelf.call("get_rows")).text == "2 rows for call"
    native = shelf.tools_for("langchain")[2]
    message = await native.ainvoke({"type": "tool_call", "id": "c", "name": "get_rows", "args": {}})
    assert message.artifact == ["private"]


def langchains(
    word: str, runtime: ToolRuntime[dict], seen: Annotated[list, InjectedState("messages")]
):
    """Greet the user."""
    return f"{word} {runtime.context['user']}" * (seen[0].content == "Go.")


def openais(context: agents.RunContextWrapper[dict], word: str):
    """Greet the user."""
    return f"{word} {context.context['user']}"


def pydantics(context: pydantic_ai.RunContext[dict], word: str):
    """Greet the user."""
    return f"{word} {context.deps['user']}"


@pytest.mark.parametrize(
    ("run", "tool"),
    [
        (LangChainRun, langchain_tool(langchains)),
        (OpenAIRun, agents.function_tool(openais)),
        (PydanticRun, pydantic_ai.Tool(pydantics)),
        (PydanticRun, pydantics),
    ],
)
async def test_a_context_is_passed_on_and_never_shown(run, tool):
    shelf = shelf_of(tool, name="greet", risk="read")
    assert list(shelf.catalog.find("greet").definition.parameters) == ["word"]
    run = run(shelf.tools_for(run.framework), [[("greet", {"word": "Hello"})]])
    await run.start({"user": "Kim"})
    assert run.told == ["Hello Kim"]
    error = (await shelf.call("greet", {"word": "Hello"})).error
    assert (error.code, run.framework in error.message) == ("NOT_ALLOWED", True)


def sdks(context: SdkContext): ...


@pytest.mark.parametrize("function", [langchains, openais, pydantics, sdks])
def test_a_plain_tool_cannot_take_a_frameworks_context(function):
    with pytest.raises(SetupError, match=r"test_add\.py:\d+: .*`(runtime|context)` is for a frame"):
        Shelf("app").tool(function)


async def sometimes(*_):
    return False


@pytest.mark.parametrize(
    "tool",
    [
        agents.function_tool(get_total, needs_approval=True),
        agents.function_tool(get_total, needs_approval=sometimes),
        pydantic_ai.Tool(get_total, requires_approval=True),
        pydantic_ai.FunctionToolset([get_total], requires_approval=True),
    ],
)
async def test_a_tools_need_for_approval_is_carried_over(tool):
    shelf = Shelf("app", approval="off")
    shelf.add(tool, risk="read")
    error = (await shelf.call("get_total", {"price": 1})).error
    await shelf.decide(error.approval_id, approve=True, by="kim")
    assert (await shelf.call("get_total", {"price": 1})).data == {"total": 2}


async def test_a_disabled_tool_is_hidden_and_a_time_limit_holds():
    shelf = shelf_of(agents.function_tool(get_total, is_enabled=False))
    shelf.add(pydantic_ai.Tool(get_total_later, timeout=3))
    assert (await shelf.call("get_total", {"price": 1})).error.code == "UNKNOWN_TOOL"
    assert shelf.catalog.find("get_total_later").policy.timeout == 3


def injects(user: Annotated[str, InjectedToolArg]):
    """Act as the user."""


def steers() -> Command:
    """Hand over."""


@pytest.mark.parametrize(
    ("tool", "reason"),
    [
        (agents.function_tool(get_total, is_enabled=sometimes), "is_enabled"),
        (
            agents.function_tool(
                get_total, tool_input_guardrails=[agents.ToolInputGuardrail(sometimes)]
            ),
            "tool_input_guardrails",
        ),
        (
            agents.function_tool(
                get_total, tool_output_guardrails=[agents.ToolOutputGuardrail(sometimes)]
            ),
            "tool_output_guardrails",
        ),
        (agents.WebSearchTool(), "no function tools"),
        (agents.Agent("inner").as_tool("inner", "Ask."), "no function tools"),
        (pydantic_ai.Tool(get_total, prepare=sometimes), "prepare"),
        (pydantic_ai.FunctionToolset([get_total]).approval_required(), "no function tools"),
        (langchain_tool(injects), "`user` is injected"),
        (langchain_tool(steers), "Command"),
        ("get_total", "not str"),
    ],
)
def test_what_would_not_hold_is_refused_and_nothing_is_added(tool, reason):
    shelf = Shelf("app")
    with pytest.raises(SetupError, match=reason):
        shelf.add([get_total_later, tool])
    assert shelf.catalog.tools() == []


def asks_langgraph() -> str:
    """Ask first."""
    return f"sent {interrupt('Sure?')}"


def asks_pydantic(context: pydantic_ai.RunContext) -> str:
    """Ask first."""
    if not context.tool_call_approved:
        raise pydantic_ai.ApprovalRequired
    return "sent True"


@pytest.mark.parametrize(
    ("run", "tool"), [(LangChainRun, langchain_tool(asks_langgraph)), (PydanticRun, asks_pydantic)]
)
async def test_a_tools_own_pause_reaches_its_framework(run, tool):
    run = run(shelf_of(tool, name="send", risk="write").tools_for(run.framework), [[("send", {})]])
    assert await run.resume(await run.start(), True) is None
    assert run.told == ["sent True"]


@pytest.mark.parametrize("run", RUNS)
async def test_one_frameworks_tool_in_anothers_agent(run):
    shelf = shelf_of([langchain_tool(get_total), SERVERS[0](get_total_later)])
    script = [[("get_total", {"price": 1})], [("get_total_later", {"price": 2})]]
    async with shelf:
        run = run(shelf.tools_for(run.framework), script)
        await run.start()
    assert [json.loads(told) for told in run.told] == [{"total": 2}, {"total": 4}]


@pytest.mark.parametrize(
    ("kind", "context"), [(MCPServer, SdkContext), (fastmcp.FastMCP, fastmcp.Context)]
)
async def test_a_server_keeps_its_lifespan_and_its_context(kind, context):
    events = []

    @asynccontextmanager
    async def lifespan(_):
        events.append("up")
        yield {"town": "Nara"}
        events.append("down")

    server = kind("app", lifespan=lifespan)

    @server.tool()
    def get_town(given: context) -> str:
        return given.request_context.lifespan_context["town"]

    async with shelf_of(server) as shelf:
        assert shelf.catalog.find("get_town").definition.parameters == {}
        assert (await shelf.call("get_town")).text == "Nara"
        with pytest.raises(SetupError, match="before the shelf is opened"):
            shelf.add(kind("late"))
    assert events == ["up", "down"]


async def test_a_low_level_server():
    async def list_tools(*_):
        return types.ListToolsResult(tools=[types.Tool(name="hi", input_schema={"type": "object"})])

    async def call_tool(*_):
        return types.CallToolResult(content=[types.TextContent(text="Hello.")])

    shelf = Shelf("app", approval="off")
    shelf.add(Server("app", on_list_tools=list_tools, on_call_tool=call_tool))
    assert (await shelf.call("hi")).text == "Hello."


@pytest.mark.parametrize(
    ("make", "image"),
    [
        (langchain_tool, [{"type": "image", "base64": "/u0=", "mime_type": "image/png"}]),
        (agents.function_tool, agents.ToolOutputImage(image_url="data:image/png;base64,/u0=")),
        (pydantic_ai.Tool, pydantic_ai.BinaryContent(b"\xfe\xed", media_type="image/png")),
        (lambda function: function, fastmcp.utilities.types.Image(data=b"\xfe\xed")),
    ],
)
async def test_a_frameworks_image_is_an_image(make, image):
    def get_chart():
        """Draw."""
        return image

    result = await shelf_of(make(get_chart)).call("get_chart")
    assert result.blocks == [{"type": "image", "data": "/u0=", "mimeType": "image/png"}]


async def test_a_server_that_fails_to_start_says_why():
    @asynccontextmanager
    async def lifespan(_):
        raise OSError("no database")
        yield

    with pytest.raises(SetupError, match="no database"):
        async with shelf_of(MCPServer("app", lifespan=lifespan)):
            pass


APP = """\
from mcp.server.mcpserver import MCPServer
from pydantic_ai import Tool

def get_a(x: int): "Looks it up."
def get_b(x: int): "Looks it up."
def get_c(x: int): "Looks it up."

server = MCPServer("app")
server.tool()(get_c)
tools = [Tool(get_a), Tool(get_b, prepare=lambda context, told: None), server]
"""


def test_the_audit_gives_file_and_line_even_of_a_tool_that_cannot_be_served(tmp_path):
    (tmp_path / "app.py").write_text(APP)
    command = [*DOGUDANA, "audit", "app.py:tools", "--format", "json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    findings = json.loads(done.stdout)["findings"]
    places = {(f["tool"], f["file"][-6:], f["line"]) for f in findings if f["tool"]}
    assert places == {("get_a", "app.py", 4), ("get_b", "app.py", 5), ("get_c", "app.py", 6)}
    assert "get_b: its `prepare`" in done.stderr
    shelf = Shelf.load(f"{tmp_path / 'app.py'}:tools")
    assert shelf.call_sync("get_b", {"x": 1}).error.code == "NOT_ALLOWED"
