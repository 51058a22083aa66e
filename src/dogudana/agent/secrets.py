"""A run as it may be shown and kept: without the values of secret parameters."""

from dataclasses import replace

from dogudana.agent.run import Run, parsed, steps_of
from dogudana.core import Json
from dogudana.inference.secrets import is_word, secrets_in
from dogudana.masking import Masker, scrubber_of
from dogudana.models import Prompt, Reply, ToolCall, Turn
from dogudana.shelf import Shelf


def masked(run: Run, shelf: Shelf) -> Run:
    """A copy. A value that a call or a prompt gave as a secret is masked in every turn."""
    everyones = {name for tool in shelf.catalog.tools() for name in tool.policy.secret}
    found: set[str] = set()
    hidden: dict[tuple[int, int], Json] = {}
    for step in steps_of(run.history):
        # A misspelt name or a built-in tool may carry the arguments of any tool.
        tool = shelf.catalog.find(step.call.name)
        masker = Masker(everyones) if tool is None or tool.builtin else Masker.of(tool)
        sent = parsed(step.call.arguments)
        if (copy := masker.copy(sent)) != sent:
            hidden[step.turn, step.position] = copy
        found |= masker.found
    for prompt in (turn.text for turn in run.history if isinstance(turn, Prompt)):
        typed = (prompt[start:end] for start, end, _ in secrets_in(prompt))
        found.update(value for value in typed if not is_word(value))
    scrub = scrubber_of(found) or (lambda value: value)

    said = [run.error, *map(_said, run.history)]
    if not hidden and scrub(said) == said:
        return replace(run, history=list(run.history))

    def shown(index: int, turn: Turn) -> Turn:
        turn = replace(turn, text=scrub(turn.text))
        if not isinstance(turn, Reply):
            return turn
        calls = (
            ToolCall(call.name, scrub(hidden.get((index, position), parsed(call.arguments))))
            for position, call in enumerate(turn.calls)
        )
        return replace(turn, calls=tuple(calls), notes=tuple(map(scrub, turn.notes)), native=None)

    history = [shown(index, turn) for index, turn in enumerate(run.history)]
    return replace(run, history=history, error=scrub(run.error), unmasked=list(run.history))


def _said(turn: Turn) -> Json:
    if not isinstance(turn, Reply):
        return turn.text
    return [turn.text, *turn.notes, *(call.arguments for call in turn.calls)]
