"""Asking the client: by a request of ours, or by a round of `input_required`."""

import asyncio

import pytest

from dogudana.core import Result
from dogudana.mcp.server import parked_calls
from dogudana.store import calls
from tests.support.scripted_source import DESTRUCTIVE, READ, WRITE, Scripted, shelf_of
from tests.support.serving import NEW, OLD, connected, eventually, problem_in

pytestmark = pytest.mark.anyio

ABLE = {"elicitation": {}, "roots": {}}
FORM = {"message": "Name?", "requestedSchema": {"type": "object", "properties": {}}}
ANSWER = {"action": "accept", "content": {"name": "花子"}}


def asking_shelf(annotations=WRITE, **settings):
    source, stages = Scripted(), []

    @source.tool(annotations)
    async def greet(call):
        stages.append("started")
        try:
            return Result.of(await call.client.ask("elicitation/create", FORM))
        except asyncio.CancelledError:
            stages.append("cancelled")
            raise

    return shelf_of(source, **settings), stages


def continuing(asked, answer=ANSWER):
    answers = dict.fromkeys(asked["inputRequests"], answer)
    return {"requestState": asked["requestState"], "inputResponses": answers}


def yes_to(params):
    fields = params["requestedSchema"]["properties"]
    return {
        "action": "accept",
        "content": {n: True for n in fields if fields[n]["type"] == "boolean"},
    }


async def test_an_old_client_is_sent_a_request():
    shelf, _ = asking_shelf()
    async with shelf, connected(shelf, OLD, capabilities=ABLE) as client:
        request_id = client.start("tools/call", name="greet")
        question = await client.heard("elicitation/create")
        client.write(id=question["id"], result=ANSWER | {"x-extra": 1})
        result = (await client.reply_to(request_id))["result"]
    assert question["params"] == FORM
    assert result["structuredContent"] == ANSWER | {"x-extra": 1}


async def test_an_unreadable_answer_fails_the_question_rather_than_leaves_it_waiting():
    shelf, _ = asking_shelf(READ)
    async with shelf, connected(shelf, OLD, capabilities=ABLE) as client:
        request_id = client.start("tools/call", name="greet")
        question = await client.heard("elicitation/create")
        client.write(id=question["id"], result={"content": "x" * 5_000_000})
        assert "4 MiB" in str(await client.reply_to(request_id))


@pytest.mark.parametrize(("era", "code"), [(OLD, -32601), (NEW, -32021)])
@pytest.mark.parametrize("capabilities", [{}, {"elicitation": {"url": {}}}])
async def test_a_client_is_not_asked_what_it_cannot_answer(era, code, capabilities):
    shelf, _ = asking_shelf(READ)
    async with shelf, connected(shelf, era, capabilities=capabilities) as client:
        assert (await client.error("tools/call", name="greet"))["code"] == code


async def test_rounds_are_one_call_and_concurrent_questions_one_round():
    source = Scripted()

    @source.tool(WRITE)
    async def interview(call):
        ask = call.client.ask
        first = await asyncio.gather(
            ask("elicitation/create", FORM, "a"), ask("roots/list", {}, "b")
        )
        return Result.of([*first, await ask("elicitation/create", FORM, "a")])

    roots, declined = {"roots": []}, {"action": "decline"}
    async with shelf_of(source) as shelf, connected(shelf, NEW, capabilities=ABLE) as client:
        reply, keys = await client.call("interview"), []
        for answers in ({"a": ANSWER, "unasked": ANSWER}, {"b": roots}, {"a": declined}):
            keys.append(list(reply["inputRequests"]))
            state = reply["requestState"]
            reply = await client.call("interview", requestState=state, inputResponses=answers)
    assert keys == [["a", "b"], ["b"], ["a"]]
    assert reply["structuredContent"] == {"result": [ANSWER, roots, declined]}
    assert len(calls.find(shelf.store, limit=9)) == 1


async def test_a_state_fits_only_its_own_request():
    shelf, stages = asking_shelf()
    async with shelf, connected(shelf, NEW, capabilities=ABLE) as client:
        again = continuing(await client.call("greet"))
        for changed in ({"requestState": again["requestState"] + "x"}, {"arguments": {"a": 1}}):
            error = await client.error("tools/call", name="greet", **again | changed)
            assert error["code"] == -32602
        assert (await client.call("greet", **again))["structuredContent"] == ANSWER
        assert problem_in(await client.call("greet", **again))["error"] == "OUTCOME_UNKNOWN"
    assert stages == ["started"]


@pytest.mark.parametrize("annotations", [READ, WRITE])
async def test_another_replica_reruns_a_read_and_never_a_write(annotations):
    shelf, stages = asking_shelf(annotations)
    async with (
        shelf,
        connected(shelf, NEW, capabilities=ABLE) as one,
        connected(shelf, NEW, capabilities=ABLE) as other,
    ):
        result = await other.call("greet", **continuing(await one.call("greet")))
        if annotations is READ:
            assert result["structuredContent"] == ANSWER
        else:
            assert problem_in(result)["error"] == "OUTCOME_UNKNOWN" and stages == ["started"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_PARKED", 1), ("PARKED_SECONDS", 0.01)])
async def test_parked_calls_are_bounded(limit, value, monkeypatch):
    monkeypatch.setattr(parked_calls, limit, value)
    shelf, stages = asking_shelf()
    async with shelf, connected(shelf, NEW, capabilities=ABLE) as client:
        first, _ = await client.call("greet"), await client.call("greet")
        await eventually(lambda: "cancelled" in stages)
        assert problem_in(await client.call("greet", **continuing(first)))["retryable"] is False
    assert stages.count("started") == 2


async def test_a_call_that_ran_out_of_time_while_parked_says_so():
    shelf, stages = asking_shelf(timeout=0.2)
    async with shelf, connected(shelf, NEW, capabilities=ABLE) as client:
        asked = await client.call("greet")
        await eventually(lambda: "cancelled" in stages)
        result = await client.call("greet", **continuing(asked))
    assert problem_in(result)["error"] == "OUTCOME_UNKNOWN" and stages.count("started") == 1


def gated_shelf():
    source, runs = Scripted(), []

    @source.tool(DESTRUCTIVE)
    async def wipe(call):
        runs.append(call)
        return Result.of("wiped")

    return shelf_of(source), runs


async def test_an_old_client_approves_by_elicitation():
    shelf, runs = gated_shelf()
    async with shelf, connected(shelf, OLD, capabilities=ABLE) as client:
        request_id = client.start("tools/call", name="wipe")
        question = await client.heard("elicitation/create")
        assert runs == []
        client.write(id=question["id"], result=yes_to(question["params"]))
        assert not (await client.reply_to(request_id))["result"]["isError"]
    assert len(runs) == 1


@pytest.mark.parametrize("on_another_replica", [False, True])
async def test_a_new_clients_approval_runs_once_wherever_it_arrives(on_another_replica):
    shelf, runs = gated_shelf()
    async with (
        shelf,
        connected(shelf, NEW, capabilities=ABLE) as one,
        connected(shelf, NEW, capabilities=ABLE) as other,
    ):
        asked = await one.call("wipe")
        [question] = asked["inputRequests"].values()
        again = continuing(asked, yes_to(question["params"]))
        result = await (other if on_another_replica else one).call("wipe", **again)
        assert result["content"][0]["text"] == "wiped"
        for client in (one, other):
            resent = await client.call("wipe", **again)
            assert resent.get("isError") or resent["resultType"] == "input_required"
    assert len(runs) == 1


async def test_a_prompt_can_ask_and_a_list_cannot():
    async def asking(_, client):
        return {"messages": [], "answer": await client.ask("elicitation/create", FORM)}

    answers = {"prompts/list": {"prompts": [{"name": "p"}]}, "prompts/get": asking}
    shelf = shelf_of(Scripted(answers | {"completion/complete": asking}))
    async with shelf, connected(shelf, NEW, capabilities=ABLE) as client:
        asked = await client.result("prompts/get", name="p")
        assert (await client.result("prompts/get", name="p", **continuing(asked)))[
            "answer"
        ] == ANSWER
        ref, argument = {"type": "ref/prompt", "name": "p"}, {"name": "a", "value": ""}
        error = await client.error("completion/complete", ref=ref, argument=argument)
    assert error["code"] == -32601
