"""A shelf's tools in each framework's agent."""

import ast
import json
import re
import subprocess
import sys

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

from dogudana import Context, SetupError, Shelf, ToolError
from dogudana.store import approvals
from tests.frameworks.runs import RUNS, error_in, queue
from tests.support import ROOT

pytestmark = pytest.mark.anyio
THREAD = {"configurable": {"thread_id": "1"}}


@pytest.fixture(params=RUNS, ids=lambda run: run.framework)
def agent(request, shop):
    def build(*script, **options):
        return request.param(shop.tools_for(request.param.framework, **options), list(script))

    return build


def deleting(order):
    return [("delete_order", {"order": order})]


async def test_a_task_with_one_approval_and_one_rejection(agent, shop, ran):
    run = agent([("get_order", {"order": "7", "config": "full"})], deleting(7), deleting(8))
    paused = await run.start()
    assert (ran, queue(shop)) == ([], [("delete_order", "pending", None)])
    paused = await run.resume(paused, True)
    assert ran == [7]
    assert await run.resume(paused, False, "Keep it.") is None
    assert ran == [7]
    assert queue(shop) == [
        ("delete_order", "spent", None),
        ("delete_order", "rejected", "Keep it."),
    ]
    assert json.loads(run.told[0]) == {"order": 7, "config": "full", "runtime": "now"}
    assert run.told[1] == "deleted 7"
    assert "Keep it." in run.told[2]


async def test_a_run_resumed_twice_writes_once(agent, shop, ran):
    run = agent([("add_note", {"text": "a"}), *deleting(7)])
    paused = await run.start()
    for _ in range(2):
        assert await run.resume(paused, True) is None
        assert any("deleted 7" in told for told in run.told)
    assert (ran, queue(shop)) == (["a", 7], [("delete_order", "spent", None)])


@pytest.mark.parametrize(
    ("run", "heading"), [*zip(RUNS, ["LangChain", "OpenAI", "pydantic-ai"], strict=True)]
)
async def test_the_manuals_recipe_answers_two_calls_of_one_turn(run, heading, shop, ran):
    manual = (ROOT / "docs" / "frameworks.md").read_text("utf-8")
    recipe = re.search(rf"### {heading}.*?```python\n(.*?)```", manual, re.S)[1]
    recipe = recipe.replace('Agent("Support",', 'Agent("Support", model=model,')

    def ask(request):
        shown = request["arguments"] if isinstance(request, dict) else request.arguments
        return "8" in str(shown)

    names = {"shelf": shop, "ask": ask, "model": run.model([[*deleting(7), *deleting(8)]])}
    code = compile(recipe, "recipe", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if running := eval(code, names):
        await running
    assert ran == [8]
    assert sorted(state for _, state, _ in queue(shop)) == ["rejected", "spent"]


async def test_the_same_call_in_a_later_turn_asks_again(agent, ran):
    run = agent(deleting(7), deleting(7))
    paused = await run.resume(await run.start(), True)
    assert paused and ran == [7]
    await run.resume(paused, False)
    assert ran == [7]


async def test_a_no_in_our_queue_outlasts_a_later_yes(agent, shop, ran):
    run = agent(deleting(7))
    paused = await run.start()
    [request] = approvals.find(shop.store)
    decided = await shop.decide(request.id, approve=False, by="kim", reason="Not today.")
    assert (decided.state, decided.decided_by) == ("rejected", "kim")
    await run.resume(paused, True)
    assert (ran, error_in(run.told[0])) == ([], "REJECTED_BY_HUMAN")


async def test_only_a_valid_call_that_meets_the_condition_pauses(agent, shop, ran):
    run = agent([("refund", {"yen": 5})], deleting("seven"), [("refund", {"yen": 5000})])
    assert await run.start()
    assert (run.told[0], error_in(run.told[1])) == ("refunded 5", "INVALID_ARGUMENTS")
    assert (ran, queue(shop)) == ([5], [("refund", "pending", None)])


async def test_an_approver_is_asked_once_and_nothing_pauses(agent, shop, ran):
    asked = []
    shop.approver = lambda request: asked.append(request.id) or True
    assert await agent(deleting(7)).start() is None
    assert (ran, len(asked)) == ([7], 1)


async def test_a_yes_does_not_reach_an_undeclared_call_that_the_tool_makes(agent, shop, ran):
    @shop.tool(risk="destructive")
    async def close_shop(context: Context):
        return await context.call("delete_order", {"order": 7})

    run = agent([("close_shop", {})])
    assert await run.resume(await run.start(), True) is None
    assert (ran, error_in(run.told[0])) == ([], "APPROVAL_REQUIRED")


@pytest.mark.parametrize("shop", [{"discovery": "search"}], indirect=True)
async def test_search_mode_pauses_for_the_inner_call(agent, shop, ran):
    caller = shop.catalog.listed()[-2].name
    run = agent([(caller, {"name": "delete_order", "arguments": {"order": 7}})])
    paused = await run.start()
    assert ran == []
    await run.resume(paused, True)
    assert ran == [7]


async def test_guards_see_the_role_the_caller_and_the_claims(agent, shop):
    @shop.guard
    async def refuse(call, proceed):
        raise ToolError("SEEN", f"{call.tool} {call.role} {call.caller} {call.claims['team']}")

    run = agent([("get_order", {"order": 1})], role="reader", caller="kim", claims={"team": "a"})
    await run.start()
    assert json.loads(run.told[0])["message"] == "get_order reader kim a"


@pytest.mark.parametrize("framework", [run.framework for run in RUNS])
def test_a_role_gets_its_own_tools_under_names_that_models_take(shop, framework):
    names = [tool.name for tool in shop.tools_for(framework, role="reader")]
    assert names == ["get_order", "sales_chart", "read_more"]


async def test_an_image_reaches_the_model_as_one(agent):
    run = agent([("sales_chart", {})])
    await run.start()
    told = repr(run.told)
    assert "Sales" in told
    assert "image/png" in told
    assert "iVBORw0KGgo" in told or "x89PNG" in told


async def test_bad_requests_of_the_program_are_named(shop):
    with pytest.raises(SetupError, match="langchain, openai-agents, pydantic-ai"):
        shop.tools_for("crewai")
    with pytest.raises(SetupError, match="has no approval apr_0"):
        await shop.decide("apr_0", approve=True)
    with pytest.raises(SetupError, match="True or False"):
        await shop.decide("apr_0", approve="no")


def test_no_framework_is_imported_unless_it_is_used():
    script = """
import sys
from dogudana import SetupError, Shelf
shelf = Shelf("plain")
shelf.add([lambda: 1], name="one", risk="read")
assert shelf.call_sync("one").data == 1
assert not {"agents", "langchain_core", "pydantic_ai", "fastmcp", "mcp"} & set(sys.modules)
sys.modules["agents"] = None
try:
    shelf.tools_for("openai-agents")
except SetupError as error:
    print(error)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install openai-agents" in done.stdout, done.stderr


def graph_of(node):
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools")
    return graph.compile(checkpointer=InMemorySaver())


def asking(*calls):
    calls = [{"id": f"c{n}", "name": name, "args": sent} for n, (name, sent) in enumerate(calls)]
    return {"messages": [AIMessage("", tool_calls=calls)]}


def test_a_tool_node_resumes_without_an_event_loop(shop, ran):
    graph = graph_of(ToolNode(shop.tools_for("langchain")))
    [pause] = graph.invoke(asking(*deleting(7)), THREAD)["__interrupt__"]
    assert (pause.value["arguments"], pause.value["preview"]) == ({"order": 7}, "Order 7 would go.")
    assert "__interrupt__" in graph.invoke(Command(resume="no"), THREAD)
    assert ran == []
    answer = {"decisions": [{"type": "approve"}]}
    assert graph.invoke(Command(resume=answer), THREAD)["messages"][-1].content == "deleted 7"


def test_calls_that_share_a_node_take_only_answers_that_name_them(shop, ran):
    graph = graph_of(ToolNode(shop.tools_for("langchain")))
    graph.invoke(asking(*deleting(7), ("add_note", {"text": "a"}), *deleting(8)), THREAD)
    state = graph.invoke(Command(resume=True), THREAD)
    assert ran == ["a"]
    for _ in range(8):
        for pause in state.get("__interrupt__", ()):
            request = pause.value
            answer = {"approval_id": request["approval_id"]}
            answer["approve"] = request["arguments"]["order"] == 8
            state = graph.invoke(Command(resume=answer), THREAD)
    assert ("__interrupt__" in state, ran) == (False, ["a", 8])


def test_a_node_of_ones_own_never_spends_an_answer_twice(shop, ran):
    tool = next(tool for tool in shop.tools_for("langchain") if tool.name == "delete_order")

    def node(state):
        for order in (7, 8):
            tool.invoke({"order": order})

    graph = graph_of(node)
    graph.invoke({"messages": []}, THREAD)
    state = graph.invoke(Command(resume={"approval_id": "apr_0", "approve": True}), THREAD)
    for approve in (True, False):
        [pause] = state["__interrupt__"]
        answer = {"approval_id": pause.value["approval_id"], "approve": approve}
        state = graph.invoke(Command(resume=answer), THREAD)
    assert ("__interrupt__" in state, ran) == (False, [7])


def test_outside_a_graph_the_request_waits_in_the_queue(shop, ran):
    tool = next(tool for tool in shop.tools_for("langchain") if tool.name == "delete_order")
    assert (error_in(tool.invoke({"order": 7})), ran) == ("APPROVAL_REQUIRED", [])


@pytest.mark.parametrize("asker", ["tool", "guard", "approver"])
async def test_an_interrupt_of_the_users_own_is_no_crash(asker):
    def ask(who):
        return interrupt("Sure?") if who == asker else True

    shelf, ran = Shelf("own", approver=lambda _: ask("approver")), []

    @shelf.guard
    async def check(call, proceed):
        return ask("guard") and await proceed(call)

    @shelf.tool(risk="destructive", once=True)
    def wipe():
        ran.append(ask("tool"))

    async def node(state):
        assert (await shelf.call("wipe")).ok

    graph = graph_of(node)
    [pause] = (await graph.ainvoke({"messages": []}, THREAD))["__interrupt__"]
    assert (pause.value, ran) == ("Sure?", [])
    await graph.ainvoke(Command(resume=True), THREAD)
    assert ran == [True]
