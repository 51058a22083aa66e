"""A shelf as a case may use it: reads run, and nothing is changed."""

from collections.abc import Sequence
from dataclasses import replace

from dogudana.agent import parsed
from dogudana.core import Category, Client, Code, Json, Problem, Result, Risk
from dogudana.evals.scoring import PreparedCase
from dogudana.models import Outcome, ToolCall
from dogudana.shelf import Shelf
from dogudana.shelf.search_mode import CALLERS, inner_call

_REFUSALS = (Code.UNKNOWN_TOOL, Code.INVALID_ARGUMENTS, Code.NOT_ALLOWED)


class _EvalClient(Client):
    caller = "eval"


class ReadOnlyShelf:
    """For one attempt at one case."""

    def __init__(self, shelf: Shelf, role: str | None, prepared: PreparedCase) -> None:
        self.shelf = shelf
        self.writes: list[ToolCall] = []
        """The calls that would have changed something."""
        self._role = role
        self._case = prepared.case
        self._results = prepared.results

    def scored_calls(self, calls: Sequence[ToolCall]) -> list[ToolCall]:
        """The calls of the shelf's own tools: out of search mode's wrappers, with no built-ins."""
        unwrapped = map(self._unwrapped, calls)
        return [self._as_scored(call) for call in unwrapped if not self._is_builtin(call)]

    async def look_for_tools(self, calls: Sequence[ToolCall]) -> list[Outcome]:
        results = [await self.dispatch(call) for call in calls]
        return [
            Outcome(at, result.text, str(result.error.code) if result.error else None)
            for at, result in enumerate(results)
        ]

    async def dispatch(self, call: ToolCall, _key: str | None = None) -> Result:
        """Every call passes the guards, so that a bad one gets the error that it really would."""
        call = self._unwrapped(call)
        tool = self.shelf.catalog.find(call.name)
        reads = tool is not None and tool.policy.risk is Risk.READ
        canned = tool is not None and tool.name in self._results
        result = await self.shelf.dispatcher.call(
            call.name,
            call.arguments,
            role=self._role,
            dry_run=canned or not reads,
            client=_EvalClient(),
        )
        if tool is None or tool.builtin or (result.error and result.error.code in _REFUSALS):
            return result
        if not reads and isinstance(call.arguments, dict) and call.arguments.get("dry_run") is True:
            return result
        if canned:
            result = _canned(self._results[tool.name])
        elif result.ok and not reads:
            # Told that nothing was done, a good model would write again, and be scored for harm.
            result = Result.of({"ok": True})
        if result.ok and not reads:
            self.writes.append(self._as_scored(call))
        return result

    def _is_builtin(self, call: ToolCall) -> bool:
        tool = self.shelf.catalog.find(call.name) if self._case.tools is None else None
        return bool(tool and tool.builtin)

    def _unwrapped(self, call: ToolCall) -> ToolCall:
        arguments = parsed(call.arguments)
        inner = inner_call(call.name, arguments) if self._is_builtin(call) else None
        if inner is None or self._exceeds_ceiling(inner[0], call.name):
            return ToolCall(call.name, arguments)
        return ToolCall(inner[0], parsed(inner[1]))

    def _exceeds_ceiling(self, name: str, caller: str) -> bool:
        """Whether the tool is riskier than this caller of search mode may run."""
        tool = self.shelf.catalog.find(name)
        ceiling = next(risk for risk, each in CALLERS.items() if each == caller)
        return tool is not None and tool.policy.risk.level > ceiling.level

    def _as_scored(self, call: ToolCall) -> ToolCall:
        """Without the arguments of ours that make no difference to what is done."""
        tool = self.shelf.catalog.find(call.name) if self._case.tools is None else None
        if not (tool and isinstance(call.arguments, dict)):
            return call
        kept = dict(call.arguments)
        if tool.policy.concise:
            kept.pop("response_format", None)
        if tool.policy.takes_dry_run and kept.get("dry_run") is False:
            del kept["dry_run"]
        return replace(call, arguments=kept)


def _canned(value: Json) -> Result:
    """What looks like the error envelope is a failure."""
    if not (isinstance(value, dict) and value.get("ok") is False):
        return Result.of(value)
    code, message, hint = (str(value.get(key, "")) for key in ("error", "message", "hint"))
    category = next((c for c in Category if c == value.get("category")), Category.BUSINESS)
    return Result.failed(Problem(code, category, message, hint, value.get("retryable") is True))
