"""A run: a history, and all that can be read from it."""

import json
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, TypeAlias

from dogudana.config.settings import AgentSettings
from dogudana.core import Json, JsonObject
from dogudana.models import Outcome, Prompt, Reply, ToolCall, Turn, Usage
from dogudana.text import moment

Stop: TypeAlias = Literal["done", "max_rounds", "approval", "error"]


@dataclass(frozen=True, slots=True)
class Step:
    """One call of a run."""

    turn: int
    """The index in the history of the reply that made it."""
    position: int
    call: ToolCall
    outcome: Outcome | None

    @property
    def arguments(self) -> Json:
        return parsed(self.call.arguments)


@dataclass(slots=True)
class Run:
    """In a chat, the answer, calls, rounds and usage are those since the user last spoke."""

    settings: AgentSettings
    history: list[Turn]
    id: str = field(default_factory=lambda: f"run_{secrets.token_hex(8)}")
    shelf: str = ""
    agent: str | None = None
    """Its name under `[agents]`."""
    caller: str = ""
    """Approvals are bound to it, so it stays the same whoever goes on with the run."""
    claims: JsonObject = field(default_factory=dict, repr=False)
    unattended: bool = False
    started_at: float = field(default_factory=time.time)
    stopped: Stop | None = None
    """None while it is under way, or after it was interrupted."""
    approval_id: str | None = None
    error: str | None = None
    unmasked: list[Turn] | None = field(default=None, repr=False)
    """The history as the model saw it, if `history` has secrets masked."""

    @property
    def message(self) -> str:
        """What the user last said."""
        return self._asked()[1].text

    @property
    def answered(self) -> bool:
        return isinstance(last := self.history[-1], Reply) and not last.calls

    @property
    def answer(self) -> str:
        return self.history[-1].text if self.answered else ""

    @property
    def cut(self) -> str | None:
        """Why it was made to answer: "max_rounds", "token_budget" or "repeated_failure"."""
        return next(turn.cut for turn in reversed(self.history) if isinstance(turn, Prompt))

    @property
    def replies(self) -> list[Reply]:
        return [turn for turn in self.history[self._asked()[0] :] if isinstance(turn, Reply)]

    @property
    def rounds(self) -> int:
        return sum(bool(reply.calls) for reply in self.replies)

    @property
    def usage(self) -> Usage:
        return sum((reply.usage for reply in self.replies), Usage())

    @property
    def model(self) -> str | None:
        """The one that replied last."""
        return replies[-1].model if (replies := self.replies) else None

    @property
    def steps(self) -> list[Step]:
        start = self._asked()[0]
        return [step for step in steps_of(self.history) if step.turn > start]

    @property
    def pending(self) -> list[Step]:
        return [step for step in self.steps if step.outcome is None]

    @property
    def calls(self) -> list[JsonObject]:
        """Those that were made. The one that waits for approval is last, and has not succeeded."""
        made = [(step, step.outcome.error) for step in self.steps if step.outcome]
        if self.stopped == "approval":
            made.append((self.pending[0], "APPROVAL_REQUIRED"))
        return [
            {"tool": step.call.name, "arguments": step.arguments, "ok": not error, "error": error}
            for step, error in made
        ]

    def summary(self) -> JsonObject:
        return {
            "id": self.id,
            "agent": self.agent,
            "at": moment(self.started_at),
            "message": self.message,
            "answer": self.answer,
            "rounds": self.rounds,
            "stopped": self.stopped,
            "cut": self.cut,
            "calls": self.calls,
            "approval_id": self.approval_id,
            "error": self.error,
            "model": self.model,
            "usage": asdict(self.usage),
            "notes": [note for reply in self.replies for note in reply.notes],
        }

    def transcript(self) -> list[JsonObject]:
        """One plain entry for each turn of the whole history, whose `kind` says what it is."""
        entries: list[JsonObject] = []
        calls: list[JsonObject] = []
        rounds = 0
        for turn in self.history:
            entry: JsonObject = {"kind": turn.kind, "text": turn.text}
            if isinstance(turn, Prompt):
                rounds = 0
                entry["cut"] = turn.cut
            elif isinstance(turn, Reply):
                rounds += 1
                calls = [{"tool": c.name, "arguments": parsed(c.arguments)} for c in turn.calls]
                entry |= {"round": rounds if calls else None, "calls": calls, "model": turn.model}
                entry |= {"notes": list(turn.notes), "usage": asdict(turn.usage)}
            else:
                entry |= calls[turn.position] | {"ok": not turn.error, "error": turn.error}
            entries.append(entry)
        return entries

    def _asked(self) -> tuple[int, Prompt]:
        return [
            (index, turn)
            for index, turn in enumerate(self.history)
            if isinstance(turn, Prompt) and not turn.cut
        ][-1]


def steps_of(history: Sequence[Turn]) -> Iterator[Step]:
    outcomes: dict[int, dict[int, Outcome]] = {}
    for index, turn in enumerate(history):
        if isinstance(turn, Reply):
            latest = outcomes[index] = {}
        elif isinstance(turn, Outcome):
            latest[turn.position] = turn
    for index, turn in enumerate(history):
        for position, call in enumerate(turn.calls if isinstance(turn, Reply) else ()):
            yield Step(index, position, call, outcomes[index].get(position))


def parsed(arguments: Json) -> Json:
    """Some providers send arguments as text. What is not JSON stays as it came."""
    if not isinstance(arguments, str):
        return arguments
    try:
        # NaN and Infinity stay words, so that what we print is JSON.
        return json.loads(arguments or "{}", parse_constant=str)
    except (ValueError, RecursionError):
        return arguments
