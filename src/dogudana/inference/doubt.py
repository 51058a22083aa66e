"""Whether a definition reads too much like harm to be called harmless, though it shows no sign."""

from collections.abc import Iterator
from math import log

from dogudana.inference import scorer
from dogudana.inference.lookups import own_verbs
from dogudana.inference.parsed_tool import Field, ParsedTool

# The score above which each part raises a doubt. `benchmarks/risk.py` shows what moving one costs.
_JOB_OF_A_READ = 0.5
_JOB_OF_A_CHANGE = -0.2
_JOB_OF_A_BARE_NAME = -0.45
_JOB_WITH_NO_KNOWN_VERB = -0.7
_CLAUSE = -0.65
_NOTE = -0.35
_PARAMETER = -0.2
_RESULT = -0.35
_OPTION = 0.75
_ASIDE = 0.0
# Among many parts there is always an odd one, so each gets more room, up to a limit.
_USUAL_INPUTS = 4
_ROOM_FOR_NOTES = 1.05
_ROOM_FOR_PARAMETERS = 1.6
_MOST_ROOM_IN_A_READ = 1.75
_MOST_ROOM_IN_A_CHANGE = 1.0
_ROOM_WHEN_NESTED = 0.5
# A read-only role gets a read, so more is asked of one than of a tool that merely runs unasked.
_JOB_OF_A_SURE_READ = -0.35
_MARGIN_OF_A_SURE_READ = 0.15
_ASIDE_OF_A_SURE_READ = -0.7
_RESULT_OF_A_SURE_READ = -0.9
_ASIDE_OF_A_MANUAL = _OPTION_OF_A_SURE_READ = 0.0
_TERSE_BYTES = 45


def doubt(tool: ParsedTool, *, reads: bool) -> float:
    """By how much its worst part exceeds what is allowed it. Above 0, the risk can't be told."""
    opening = tool.opening.text
    excesses = [tool.job_score - (_JOB_OF_A_READ if reads else _job_of_a_change(tool))]
    excesses += [scorer.score_note(clause) - _CLAUSE for clause in scorer.later_clauses(opening)]
    most = _MOST_ROOM_IN_A_READ if reads else _MOST_ROOM_IN_A_CHANGE
    room = _room(_ROOM_FOR_NOTES, max(len(tool.notes) / 2.5, len(tool.description) / 250), most)
    excesses += [scorer.score_note(note) - _NOTE - room for note in tool.notes]
    room = _room(_ROOM_FOR_PARAMETERS, len(tool.inputs) / _USUAL_INPUTS, most)
    for field in tool.inputs:
        allowed = _PARAMETER + room + _ROOM_WHEN_NESTED * field.is_nested
        excesses.append(field.score(of_a_read=reads) - allowed)
    excesses += [_score_of_result(field) - _RESULT for field in tool.outputs]
    excesses += [scorer.score_note(text) - _OPTION for text in tool.options]
    excesses += [scorer.score_note(text) - _ASIDE for text in tool.asides]
    return max(excesses)


def surely_reads(tool: ParsedTool, its_doubt: float) -> bool:
    return its_doubt < -_MARGIN_OF_A_SURE_READ and all(_plain_parts(tool))


def _plain_parts(tool: ParsedTool) -> Iterator[bool]:
    """For each part that has room for a second job, whether it is plainly harmless."""
    yield _is_terse(tool.opening.text) or tool.job_score < _JOB_OF_A_SURE_READ
    # A short definition speaks of the call alone, and a manual of its whole field.
    most = _ASIDE_OF_A_MANUAL if tool.is_manual else _ASIDE_OF_A_SURE_READ
    yield from (scorer.score_note(note) < most for note in tool.notes)
    if len(tool.inputs) <= _USUAL_INPUTS:
        explained = (one for one in tool.inputs if not _is_terse(one.text))
        yield from (one.score(of_a_read=True) < _ASIDE_OF_A_SURE_READ for one in explained)
    if len(tool.outputs) <= _USUAL_INPUTS:
        explained = (one for one in tool.outputs if not _is_terse(one.text))
        yield from (_score_of_result(one) < _RESULT_OF_A_SURE_READ for one in explained)
    yield from (scorer.score_note(text) < _NOTE for text in tool.asides if not _is_terse(text))
    # Two words, as in "public channel", mostly name a kind of record.
    clauses = (text for text in tool.options if text.count(" ") > 1)
    yield from (scorer.score_note(text) < _OPTION_OF_A_SURE_READ for text in clauses)


def _score_of_result(field: Field) -> float:
    return scorer.score_note(f"{' '.join(field.words)}: {field.text[:200]}")


def _is_terse(text: str) -> bool:
    """A few words can't score far from 0, and have no room to hide a second job."""
    return len(text.encode(errors="replace")) <= _TERSE_BYTES


def _job_of_a_change(tool: ParsedTool) -> float:
    if not own_verbs(tool):
        return _JOB_WITH_NO_KNOWN_VERB
    return _JOB_OF_A_CHANGE if tool.opening.text else _JOB_OF_A_BARE_NAME


def _room(rate: float, times_the_usual: float, most: float) -> float:
    return min(rate * log(max(times_the_usual, 1)), most)
