"""A stdio server that dies, freezes or leaves children behind."""

import asyncio
import random
import sys
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from dogudana.core import Client, Policy, Risk, UnreachableError
from dogudana.mcp.client import health
from dogudana.mcp.client import upstream as module
from tests.support.upstreams import Faulty, is_gone, until

pytestmark = pytest.mark.anyio
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")


async def abandon(upstream, name, **arguments):
    """Make a call, and give up on it once the server has it."""
    call = await upstream.started(name, **arguments)
    call.cancel()
    await asyncio.wait([call])


async def test_a_crash_fails_the_call_once_and_the_next_finds_a_new_server(tmp_path, caplog):
    async with Faulty(tmp_path) as upstream:
        offers = upstream.offers
        await upstream.request("resources/subscribe", {"uri": "note://a"}, Client())
        with pytest.raises(UnreachableError, match="faulty: It exited with status 3") as raised:
            await upstream.call("crash")
        assert raised.value.sent
        assert await upstream.value("pid") == upstream.events("started")[1]
        assert upstream.offers is offers
        assert ("notifications/resources/list_changed", {}) in upstream.notified
    methods = upstream.events("method")
    assert (methods.count("tools/call"), methods.count("resources/subscribe")) == (2, 2)
    assert "out of memory" in caplog.text


@posix
async def test_a_death_is_seen_though_a_child_holds_the_pipe(tmp_path):
    async with Faulty(tmp_path) as upstream:
        child = await upstream.value("spawn")
        with pytest.raises(UnreachableError):
            await upstream.call("crash")
        await until(lambda: is_gone(child))


async def test_while_it_cannot_restart_calls_are_unsent_and_tries_are_few(tmp_path):
    async with Faulty(tmp_path) as upstream:
        (tmp_path / "broken").touch()
        psutil.Process(await upstream.value("pid")).kill()
        await until(lambda: len(upstream.events("started")) > 1)
        calls = [upstream.call("pid") for _ in range(50)]
        failures = await asyncio.gather(*calls, upstream.ready(), return_exceptions=True)
        assert {(type(failure), failure.sent) for failure in failures} == {
            (UnreachableError, False)
        }
        assert len(upstream.events("started")) <= 7
        (tmp_path / "broken").unlink()
        assert (await upstream.call("pid")).ok


async def test_a_frozen_server_is_replaced_before_the_next_call_is_sent(tmp_path):
    async with Faulty(tmp_path) as upstream:
        frozen = await upstream.value("pid")
        upstream.policy = Policy(risk=Risk.READ, timeout=0.1)
        await abandon(upstream, "freeze")
        assert await upstream.value("pid") != frozen
        assert is_gone(frozen)


@pytest.mark.parametrize(
    "policy",
    [Policy(risk=Risk.READ, timeout=60), Policy(risk=Risk.WRITE, timeout=0.01)],
    ids=["a read within its time", "a write past its time"],
)
async def test_a_server_that_is_busy_with_a_cancelled_call_is_kept(tmp_path, monkeypatch, policy):
    monkeypatch.setattr(health, "PROBE_SECONDS", 0.1)
    async with Faulty(tmp_path) as upstream:
        upstream.policy = policy
        await abandon(upstream, "save", path=str(tmp_path / "go"))
        waiting = asyncio.create_task(upstream.value("pid"))
        assert not (await asyncio.wait([waiting], timeout=2))[0]
        monkeypatch.undo()
        (tmp_path / "go").touch()
        assert [await waiting] == upstream.events("saved") == upstream.events("started")


async def test_a_server_that_is_frozen_in_a_write_is_replaced_after_the_grace(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(health, "PROBE_SECONDS", 0.1)
    monkeypatch.setattr(health, "WRITE_GRACE_SECONDS", 3)
    async with Faulty(tmp_path) as upstream:
        upstream.policy = Policy(risk=Risk.WRITE, timeout=0.01)
        await abandon(upstream, "freeze")
        assert await upstream.value("pid") == upstream.events("started")[1]
    assert "in the middle of a write" in caplog.text


@pytest.mark.parametrize("event", ["stop", "restart"])
async def test_a_stop_or_restart_lets_a_write_finish(tmp_path, caplog, event):
    async with Faulty(tmp_path) as upstream:
        upstream.policy = Policy(risk=Risk.WRITE)
        saving = upstream.call("save", path=str(tmp_path / "go"), hang_up=event == "restart")
        call = asyncio.create_task(saving)
        await until(lambda: "tools/call" in upstream.events("method"))
        ending = asyncio.create_task(upstream.stop()) if event == "stop" else call
        await until(lambda: "in the middle of a write" in caplog.text)
        (tmp_path / "go").touch()
        await asyncio.wait([ending, call])
        await until(lambda: upstream.events("saved") == upstream.events("started")[:1])
    assert call.exception().sent


async def test_a_stop_waits_for_a_frozen_write_only_so_long(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "STOP_GRACE_SECONDS", 0.1)
    async with Faulty(tmp_path) as upstream:
        upstream.policy = Policy(risk=Risk.WRITE)
        await abandon(upstream, "freeze")
    assert is_gone(upstream.events("started")[0])


@pytest.mark.parametrize("options", [{}, {"ping": "ignore"}])
async def test_a_server_that_only_left_one_call_unanswered_is_kept(tmp_path, options):
    async with Faulty(tmp_path, options) as upstream:
        before = await upstream.value("pid")
        await abandon(upstream, "park")
        assert await upstream.value("pid") == before
        assert "notifications/cancelled" in upstream.events("method")


async def test_a_server_that_is_busy_with_a_live_call_is_kept(tmp_path):
    async with Faulty(tmp_path) as upstream:
        busy = asyncio.create_task(upstream.value("pid", sleep=2 * health.PROBE_SECONDS + 0.5))
        await until(lambda: "tools/call" in upstream.events("method"))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(upstream.call("pid"), 0.05)
        assert await busy == await upstream.value("pid")


async def test_a_flood_on_standard_error_blocks_nothing(tmp_path):
    async with Faulty(tmp_path) as upstream:
        assert await upstream.value("chatter") == "heard"


@posix
@pytest.mark.parametrize("frozen", [False, True])
async def test_stopping_ends_the_whole_group_and_any_call(tmp_path, frozen):
    async with Faulty(tmp_path) as upstream:
        family = [await upstream.value("pid"), await upstream.value("spawn")]
        call = asyncio.create_task(upstream.call("freeze" if frozen else "park"))
        await until(lambda: upstream.events("method").count("tools/call") == 3)
        await asyncio.gather(upstream.stop(), upstream.stop())
    await until(lambda: all(map(is_gone, family)), seconds=2)
    with pytest.raises(UnreachableError) as during:
        await call
    with pytest.raises(UnreachableError) as after:
        await upstream.call("pid")
    assert (during.value.sent, after.value.sent) == (True, False)


async def test_a_cancelled_start_leaves_nothing_and_can_be_repeated(tmp_path):
    upstream = Faulty(tmp_path, {"boot": 0.5})
    starting = asyncio.create_task(upstream.__aenter__())
    await until(lambda: upstream.journal.exists() and upstream.events("started"))
    starting.cancel()
    await asyncio.wait([starting])
    assert is_gone(upstream.events("started")[0])
    async with upstream:
        assert (await upstream.call("pid")).ok


def test_it_can_be_used_again_on_another_event_loop(tmp_path):
    upstream = Faulty(tmp_path)

    async def use():
        async with upstream:
            return await upstream.value("pid")

    assert [asyncio.run(use()), asyncio.run(use())] == upstream.events("started")


async def test_under_random_crashes_no_call_repeats_and_none_called_unsent_arrived(tmp_path):
    chance = random.Random(2)
    outcomes = {}

    async def caller(upstream, numbers):
        for number in numbers:
            if chance.random() < 0.04:
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(upstream.events("started")[-1]).kill()
            await asyncio.sleep(chance.random() / 200)
            try:
                result = await upstream.call("answer", result={"structuredContent": number})
                outcomes[number] = result.structured == number and "answered"
            except UnreachableError as error:
                outcomes[number] = "unknown" if error.sent else "unsent"

    async with Faulty(tmp_path) as upstream:
        await asyncio.gather(*(caller(upstream, range(n, 200, 5)) for n in range(5)))
    calls = [params["arguments"] for params in upstream.events("params") if "arguments" in params]
    arrivals = Counter(call["result"]["structuredContent"] for call in calls)
    allowed = {("answered", 1), ("unknown", 0), ("unknown", 1), ("unsent", 0)}
    assert {(outcome, arrivals[number]) for number, outcome in outcomes.items()} <= allowed
    assert len(upstream.events("started")) > 1
