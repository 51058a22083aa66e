"""Runs that pause, fail or are interrupted, and go on from the store."""

import asyncio
import json
import time
from functools import partial

import pytest
import sqlalchemy as sa

from dogudana import Agent, SetupError, Shelf
from dogudana.agent.stored_runs import TakenError, journal_of, stored_run
from dogudana.store import approvals, runs
from dogudana.store.database import Store, metadata
from tests.support import model_errors as errors
from tests.support.agents import effects, write_shelf
from tests.support.model_server import ModelServer, calls

pytestmark = pytest.mark.anyio

PIN = "swordfish-4711"
PAY = ("pay", {"amount": 5})
NOTE, LATER_NOTE = (("add_note", {"text": text}) for text in ("before", "after"))


@pytest.fixture
def server():
    with ModelServer(then="Done.") as running:
        yield running


@pytest.fixture
def clerk(server, tmp_path):
    """Each agent has a shelf of its own, as after a restart."""
    return lambda **more: Agent(Shelf.load(write_shelf(tmp_path, server, **more)), "clerk")


def decide(run, approve=True, reason=None):
    approvals.decide(Store.at(), run.approval_id, approve, "boss", reason)


def everything_stored():
    with Store.at().reading() as connection:
        return repr([connection.execute(sa.select(t)).all() for t in metadata.tables.values()])


async def test_a_run_pauses_mid_round_and_goes_on_once(clerk, server, tmp_path, store_location):
    server.script = [calls(NOTE, PAY, LATER_NOTE)]
    paused = await clerk().run("Pay.")
    assert (paused.stopped, paused.answer) == ("approval", "")
    assert [call["ok"] for call in paused.calls] == [True, False]

    waiting = await clerk().resume(paused.id)
    assert (waiting.stopped, waiting.approval_id) == ("approval", paused.approval_id)
    assert effects(tmp_path) == ["note before"]

    decide(paused)
    finished = await asyncio.gather(*(clerk().resume(paused.id) for _ in range(3)))
    assert [(run.stopped, run.answer) for run in finished] == [("done", "Done.")] * 3
    assert effects(tmp_path) == ["note before", "pay 5", "note after"]
    assert [request.results for request in server.requests] == [[], ["noted", "paid", "noted"]]


async def test_another_account_may_resume(clerk, server, tmp_path, monkeypatch):
    server.script = [calls(PAY)]
    monkeypatch.setattr("dogudana.agent.agent.os_user", lambda: "alice")
    paused = await clerk().run("Pay.")
    decide(paused)
    monkeypatch.setattr("dogudana.agent.agent.os_user", lambda: "service")
    await clerk().resume(paused.id)
    assert effects(tmp_path) == ["pay 5"]
    assert approvals.get(Store.at(), paused.approval_id).caller == "alice"


async def test_the_model_hears_why_it_was_rejected(clerk, server, tmp_path):
    server.script = [calls(PAY)]
    paused = await clerk().run("Pay.")
    decide(paused, False, "Too much.")
    run = await clerk().resume(paused.id)
    assert (run.calls[0]["error"], effects(tmp_path)) == ("REJECTED_BY_HUMAN", [])
    assert "Too much." in server.requests[-1].results[0]


async def test_an_expired_request_ends_the_wait(clerk, server, tmp_path):
    server.script = [calls(PAY)]
    paused = await clerk(top='approval_expires = "0.2s"').run("Pay.")
    await asyncio.sleep(0.2)
    run = await clerk().resume(paused.id)
    assert (run.stopped, run.calls[0]["error"]) == ("done", "APPROVAL_EXPIRED")
    assert effects(tmp_path) == []


async def test_a_secret_reaches_the_tool_and_nothing_that_is_shown_or_kept(clerk, server, tmp_path):
    server.script = [
        calls(("pay", {"amount": 5, "pin": PIN}), text=f"Using {PIN}."),
        f"Used {PIN}.",
    ]
    seen = []
    paused = await clerk().run(f"Pay with {PIN}.", watch=seen.append)
    listed = stored_run(Store.at(), paused.id)
    decide(paused)
    agent = clerk()
    run = await agent.resume(paused.id, watch=seen.append)
    assert effects(tmp_path) == [f"pay 5 {PIN}"]
    assert run.calls[0]["arguments"] == {"amount": 5, "pin": "***"}
    assert PIN not in repr([paused, listed, run, seen[1:], everything_stored()])

    await agent.resume(run, "Again?")
    assert PIN in json.dumps(server.requests[-1].turns)
    assert PIN not in everything_stored()


async def test_a_run_whose_models_failed_goes_on_later(clerk, server, tmp_path):
    server.script = [calls(NOTE), errors.OPENAI_NO_QUOTA]
    failed = await clerk().run("Note it.")
    assert (failed.stopped, failed.answer) == ("error", "")
    assert "scripted: its quota or credit is spent" in failed.error
    run = await clerk().resume(failed.id)
    assert (run.stopped, run.error, effects(tmp_path)) == ("done", None, ["note before"])


@pytest.mark.parametrize(("kept_for", "told"), [("24h", "noted"), ("0.001s", "no longer kept")])
async def test_a_write_whose_result_was_not_saved_is_not_made_again(
    clerk, server, tmp_path, monkeypatch, kept_for, told
):
    server.script = [calls(NOTE, LATER_NOTE)]
    clerk = partial(clerk, top=f'[tools.add_note]\nonce_for = "{kept_for}"')
    save = runs.save

    def fail_after_the_write(store, run_id, driver, **values):
        if effects(tmp_path) and values:
            raise OSError(run_id)
        return save(store, run_id, driver, **values)

    with monkeypatch.context() as patch, pytest.raises(OSError) as crash:
        patch.setattr(runs, "save", fail_after_the_write)
        await clerk().run("Note it.")
    run = await clerk().resume(str(crash.value))
    assert (run.calls[0]["ok"], effects(tmp_path)) == (True, ["note before", "note after"])
    assert told in server.requests[-1].results[0]


async def test_a_write_in_doubt_is_not_made_again_when_the_model_insists(server):
    shelf, started = Shelf("doubt"), []

    @shelf.tool(risk="write", timeout=0.05)
    async def send(text: str) -> str:
        """Never reports back."""
        started.append(text)
        await asyncio.sleep(60)

    server.script = [calls(("send", {"text": "hi"}))] * 2
    run = await Agent(shelf, models=[server.entry()]).run("Send it.")
    assert ([call["error"] for call in run.calls], started) == (["OUTCOME_UNKNOWN"] * 2, ["hi"])


async def test_a_live_driver_keeps_its_run_and_a_dead_one_loses_it(
    clerk, store_location, monkeypatch
):
    agent = clerk()
    run = await agent.run("Hi.")
    monkeypatch.setattr(runs, "LEASE_SECONDS", 1.0)
    async with journal_of(Shelf("any"), run.id):
        time.sleep(1.2)  # Even a blocked event loop keeps the lease.
        assert runs.claim(Store.at(), run.id, "rival") is None
        with pytest.raises(TakenError):
            await agent.resume(run.id, "More.")

    assert runs.claim(Store.at(), run.id, "killed")
    assert (await agent.resume(run.id, "More.")).message == "More."
    assert not runs.save(Store.at(), run.id, "killed", stopped="error")


async def test_a_chat_counts_rounds_afresh_and_keeps_its_history(clerk, server, tmp_path):
    server.script = [calls(NOTE), "One.", calls(NOTE), "Two."]
    agent = clerk(max_rounds=2)
    run = await agent.resume(await agent.run("First."), "Second.")
    assert (run.answer, run.rounds, run.stopped, len(run.calls)) == ("Two.", 1, "done", 1)
    assert effects(tmp_path) == ["note before"] * 2
    assert [entry["text"] for entry in run.transcript() if entry["kind"] != "outcome"] == [
        "First.",
        "",
        "One.",
        "Second.",
        "",
        "Two.",
    ]


async def test_what_cannot_be_resumed_is_explained(clerk, server):
    server.script = [calls(PAY)]
    paused = await clerk().run("Pay.")
    with pytest.raises(SetupError, match="calls still to make"):
        await clerk().resume(paused.id, "Never mind.")
    with pytest.raises(SetupError, match="belongs to the shelf"):
        await clerk(top='name = "another"').resume(paused.id)
    with pytest.raises(SetupError, match="has no run run_0"):
        await clerk().resume("run_0")
