"""How a stored run stands now, by the call log and its request for approval."""

from collections import defaultdict

from dogudana.agent.run import Run, Step, steps_of
from dogudana.core import ApprovalState, Code
from dogudana.store import approvals, call_search
from dogudana.store.call_search import Account
from dogudana.store.database import Store
from dogudana.text import Message, Phrase

STOPS = {
    None: Phrase("unfinished", "未完了"),
    "done": Phrase("done", "完了"),
    "max_rounds": Phrase("cut short", "打ち切り"),
    "approval": Phrase("awaits approval", "承認待ち"),
    "error": Phrase("failed", "失敗"),
}
DECIDED = Phrase("{state}, not resumed yet", "{state}（再開待ち）")

_MOST_CALLS = 10_000


def state_of(store: Store, run: Run) -> Message:
    """A paused run awaits approval only for as long as its request does."""
    approval = run.stopped == "approval" and approvals.get(store, run.approval_id or "")
    if approval and approval.state is not ApprovalState.PENDING:
        return DECIDED(state=approvals.STATES[approval.state])
    return STOPS[run.stopped]()


def logged_calls(store: Store, run: Run) -> dict[tuple[int, int], Account]:
    """The last logged call of each step, by its turn and position. One never made has none.

    They are paired from the end, since the log loses its oldest rows first.
    """
    query = call_search.Query(run.shelf, {"run_id": run.id})
    by_tool: defaultdict[str, list[Account]] = defaultdict(list)
    for call in reversed(call_search.search(store, query, limit=_MOST_CALLS).calls):
        if not call["parent_id"]:
            by_tool[call["tool"]].append(call)
    paired, unreached = {}, run.pending[1:]
    for step in reversed(list(steps_of(run.history))):
        tries = by_tool[_tool_of(step, by_tool)]
        if tries and step not in unreached and (step.outcome is None) == _gave_no_result(tries[-1]):
            paired[step.turn, step.position] = tries.pop()
            while tries and _gave_no_result(tries[-1]):
                tries.pop()
    return paired


def _tool_of(step: Step, logged: dict[str, list[Account]]) -> str:
    """In search mode the model calls one tool, and names the real one in its arguments."""
    if logged.get(step.call.name) or not isinstance(arguments := step.arguments, dict):
        return step.call.name
    return str(arguments.get("name"))


def _gave_no_result(call: Account) -> bool:
    """It was held or cut off, and so its step was made again when the run went on."""
    return call["milliseconds"] is None or call["error"] in (Code.APPROVAL_REQUIRED, "CANCELLED")
