"""Whether a definition reads too much like harm to be called harmless, though it shows no sign."""

from math import log

from dogudana.inference import scorer
from dogudana.inference.lookups import own_verbs
from dogudana.inference.parsed_tool import ParsedTool

# The score above which each part raises a doubt. `benchmarks/risk.py` shows what moving one costs.
_JOB_OF_A_READ = 0.1
_JOB_OF_A_CHANGE = -0.5
_JOB_OF_A_VAGUE_CHANGE = -0.7
_CLAUSE = -0.35
_NOTE = -0.4
_PARAMETER = -0.25
# Among many parts there is always an odd one, so each gets more room, up to a limit.
_ROOM_FOR_NOTES = 0.85
_ROOM_FOR_PARAMETERS = 0.5
_MOST_ROOM = 1.3
_ROOM_WHEN_NESTED = 0.3


def doubt(tool: ParsedTool, *, reads: bool) -> float:
    """By how much its worst part exceeds what is allowed it. Above 0, the risk can't be told."""
    opening = tool.opening.text
    job = scorer.score(scorer.job_features(tool.name, opening))
    of_a_change = _JOB_OF_A_CHANGE if opening and own_verbs(tool) else _JOB_OF_A_VAGUE_CHANGE
    excesses = [job - (_JOB_OF_A_READ if reads else of_a_change)]
    excesses += [scorer.score_note(clause) - _CLAUSE for clause in scorer.later_clauses(opening)]
    room = _room(_ROOM_FOR_NOTES, max(len(tool.notes) / 2.5, len(tool.description) / 250))
    excesses += [score - _NOTE - room for score in tool.notes.values()]
    room = _room(_ROOM_FOR_PARAMETERS, len(tool.inputs) / 4)
    for field in tool.inputs:
        allowed = _PARAMETER + room + _ROOM_WHEN_NESTED * field.is_nested
        excesses.append(field.score(of_a_read=reads) - allowed)
    return max(excesses)


def _room(rate: float, times_the_usual: float) -> float:
    return min(rate * log(max(times_the_usual, 1)), _MOST_ROOM)
