"""An old-era stdio server's questions and log lines name no call. They must not go astray."""

import asyncio

import pytest

from tests.support.upstreams import Faulty, Person, until

pytestmark = pytest.mark.anyio
LOG = {"method": "notifications/message", "params": {"level": "info", "data": "note"}}


async def started(upstream, name, client, **arguments):
    """A call in flight, once the server has it."""
    before = upstream.events("method").count("tools/call")
    call = asyncio.create_task(upstream.value(name, client, **arguments))
    await until(lambda: upstream.events("method").count("tools/call") > before)
    return call


async def test_a_question_waits_until_other_callers_have_finished(tmp_path):
    ann, bo = Person("Ann"), Person("Bo")
    async with Faulty(tmp_path) as upstream:
        parked = await started(upstream, "park", bo)
        asking = await started(upstream, "ask", ann, about="for Ann")
        await upstream.call("pid")
        assert ann.asked == []
        await upstream.call("say", method="notifications/other", params={})
        assert ((await asking)["content"], await parked) == ({"name": "Ann"}, "released")
    assert (ann.asked, bo.asked) == (["for Ann"], [])


async def test_calls_of_one_connection_need_not_be_told_apart(tmp_path):
    async with Faulty(tmp_path) as upstream:
        parked = await started(upstream, "park", Person(session="one"))
        assert (await upstream.value("ask", Person(session="one")))["action"] == "accept"
        parked.cancel()


async def test_a_question_outlives_the_wrong_call_of_the_right_connection(tmp_path):
    class Slow(Person):
        async def ask(self, *_):
            await asyncio.Event().wait()

    async with Faulty(tmp_path) as upstream:
        asking = upstream.value("ask", Person("Ann", session="one"))
        answer, _ = await asyncio.gather(
            asking, upstream.call("pid", Slow(session="one"), sleep=0.2)
        )
    assert answer["content"] == {"name": "Ann"}


async def test_a_question_that_may_be_a_cancelled_calls_goes_to_nobody(tmp_path):
    bo = Person("Bo")
    async with Faulty(tmp_path) as upstream:
        (await started(upstream, "park", Person("Ann"))).cancel()
        await until(lambda: "ping" in upstream.events("method"))
        assert "which client" in (await upstream.value("ask", bo))["message"]
    assert bo.asked == []


async def test_roots_asked_for_outside_a_call_come_only_from_a_sole_client(tmp_path):
    roots = {"roots": [{"uri": "file:///Ann"}]}
    async with Faulty(tmp_path, {"wants_roots": True}) as upstream:
        await upstream.call("pid", Person("Bo"))
        assert (len(upstream.events("error")), upstream.events("result")) == (1, [])
        await upstream.request("notifications/roots/list_changed", {}, Person("Ann"))
        await until(lambda: upstream.events("result") == [roots])
        await asyncio.gather(upstream.call("crash"), return_exceptions=True)
        await until(lambda: upstream.events("result") == [roots, roots])


async def test_other_requests_are_answered_without_a_client(tmp_path):
    ann = Person()
    async with Faulty(tmp_path) as upstream:
        assert (await upstream.value("ask", ann, method="tasks/list"))["code"] == -32601
        assert await upstream.value("ask", ann, method="ping") == {}
    assert ann.asked == []


@pytest.mark.parametrize(("other", "announced"), [("ann", True), ("bo", False)])
async def test_a_log_line_of_unknown_origin_never_crosses_callers(tmp_path, other, announced):
    first, second = Person(session=1), Person(session=2)
    first.caller, second.caller = "ann", other
    async with Faulty(tmp_path) as upstream:
        parked = await started(upstream, "park", first)
        await asyncio.gather(upstream.call("say", second, **LOG), parked)
    assert first.heard == second.heard == []
    assert upstream.notified == [tuple(LOG.values())] * announced


async def test_a_log_line_that_may_be_a_cancelled_calls_reaches_no_other_caller(tmp_path):
    ann, bo = Person(), Person()
    ann.caller, bo.caller = "ann", "bo"
    async with Faulty(tmp_path) as upstream:
        (await started(upstream, "park", ann)).cancel()
        await until(lambda: "ping" in upstream.events("method"))
        await upstream.call("say", bo, **LOG)
    assert bo.heard == upstream.notified == []


async def test_a_token_holders_roots_are_not_given_to_a_server_that_all_share(tmp_path):
    ann = Person()
    ann.caller = "ann"
    async with Faulty(tmp_path) as upstream:
        assert "shared" in (await upstream.value("ask", ann, method="roots/list"))["message"]
    assert ann.asked == []
