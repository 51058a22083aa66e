"""Agents' runs and their transcripts."""

from dataclasses import dataclass

from dogudana.agent import Run
from dogudana.agent.progress import STOPS, logged_calls, state_of
from dogudana.agent.stored_runs import stored_run
from dogudana.console.request import View, Visit, not_found
from dogudana.models import Prompt, Reply, Usage
from dogudana.store import approvals, runs
from dogudana.store.runs import run_ids
from dogudana.text import Message

SHOWN = 30


@dataclass(frozen=True, slots=True)
class Whole:
    """A run from its first message on, where a `Run` counts from its last."""

    run: Run
    state: Message
    messages: list[str]
    rounds: int
    usage: Usage


def listing(visit: Visit) -> View:
    shelf = visit.shelf
    filters = {name: visit.fields.get(name) for name in ("agent", "stopped", "before")}
    ids = run_ids(shelf.store, shelf.name, limit=SHOWN + 1, **filters)
    values = {
        "runs": [_whole(visit, id) for id in ids[:SHOWN]],
        "more": ids[SHOWN - 1] if len(ids) > SHOWN else None,
        "filters": filters,
        "agents": list(shelf.settings.agents),
        "stops": STOPS,
    }
    return View("runs", values)


def one(visit: Visit) -> View:
    store = visit.shelf.store
    row = runs.get(store, visit.fields.get("id", ""))
    if not row or row["shelf"] != visit.shelf.name:
        raise not_found()
    whole = _whole(visit, row["id"])
    logged = logged_calls(store, whole.run)
    ids = {call["approval_id"] for call in logged.values()}
    requests = {id: approvals.get(store, id) for id in ids if id}
    unmade = {(step.turn, step.position) for step in whole.run.pending}
    values = {"logged": logged, "asked": requests, "unmade": unmade}
    return View("run", {"whole": whole, "run": whole.run, **values})


def _whole(visit: Visit, id: str) -> Whole:
    run = stored_run(visit.shelf.store, id)
    replies = [turn for turn in run.history if isinstance(turn, Reply)]
    return Whole(
        run,
        state_of(visit.shelf.store, run),
        [turn.text for turn in run.history if isinstance(turn, Prompt) and not turn.cut],
        sum(bool(reply.calls) for reply in replies),
        sum((reply.usage for reply in replies), Usage()),
    )
