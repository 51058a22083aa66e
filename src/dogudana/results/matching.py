"""The lines of a cut result that hold some text, numbered as `grep -n` does."""

import json
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from dogudana.core import Language
from dogudana.results.cursors import CHARACTERS, ITEMS, Ruler
from dogudana.results.stored_result import CHUNK, Scroll
from dogudana.text import Phrase, shorten

MOST_LINES = 5000
_LONGEST_LINE = 2000
_EXCERPT_REACH = 200

NO_MATCH = Phrase("Nothing matches {text}.", "{text} に一致する箇所はありません。")
STOPPED = Phrase(
    "There are more matches. Search the original cursor again with start={start}.",
    "一致する箇所はまだあります。元の cursor に start={start} を付けて検索し直してください。",
)


def matching(
    scroll: Scroll, start: int, stop: int, text: str, context: int | None, language: Language
) -> str:
    """`N: line` for a match and `N- line` for its context. Case is ignored."""
    ruler = Ruler(scroll)
    # In JSON the text may have been written with escapes.
    spellings = {text, *(json.dumps(text, ensure_ascii=only)[1:-1] for only in (True, False))}
    pattern = re.compile("|".join(map(re.escape, sorted(spellings))), re.IGNORECASE)
    if context is None:
        context = 0 if ruler.unit is ITEMS else 2
    first = ruler.number_at(start)
    if ruler.unit is CHARACTERS:
        found = _by_character(scroll, start, stop, first, pattern)
    else:
        found = _by_line(scroll.lines(start, stop), first, pattern, context)
    shown = [f"{number}{line}" for number, line in islice(found, MOST_LINES)]
    if beyond := next(found, None):
        shown.append(STOPPED.say(language, start=beyond[0]))
    return "\n".join(shown) or NO_MATCH.say(language, text=json.dumps(text, ensure_ascii=False))


def _by_line(
    lines: Iterator[str], first: int, pattern: re.Pattern[str], context: int
) -> Iterator[tuple[int, str]]:
    before: deque[tuple[int, str]] = deque(maxlen=context)
    context_until = 0
    for number, line in enumerate(lines, first):
        if pattern.search(line):
            yield from ((n, f"- {shorten(near, _LONGEST_LINE)}") for n, near in before)
            before.clear()
            context_until = number + context
            if len(line) <= _LONGEST_LINE:
                yield number, f": {line}"
            else:
                yield from ((number, f": {excerpt}") for _, excerpt in _excerpts(line, pattern))
        elif number <= context_until:
            yield number, f"- {shorten(line, _LONGEST_LINE)}"
        else:
            before.append((number, line))


def _by_character(
    scroll: Scroll, start: int, stop: int, first: int, pattern: re.Pattern[str]
) -> Iterator[tuple[int, str]]:
    """A stretch at a time, with enough on each side for a match that crosses its edge."""
    overlap = len(pattern.pattern) + _EXCERPT_REACH + 1
    for begin in range(start, stop, CHUNK):
        offset = max(begin - overlap, start)
        text = scroll.read(offset, min(begin + CHUNK + overlap, stop))
        for at, excerpt in _excerpts(text, pattern, begin - offset):
            if offset + at < begin + CHUNK:
                yield first + offset + at - start, f": {excerpt}"


def _excerpts(line: str, pattern: re.Pattern[str], begin: int = 0) -> Iterator[tuple[int, str]]:
    shown_until = 0
    for found in pattern.finditer(line, begin):
        if found.end() > shown_until:
            start, shown_until = (
                max(found.start() - _EXCERPT_REACH, 0),
                found.end() + _EXCERPT_REACH,
            )
            excerpt = "…" * (start > 0) + line[start:shown_until] + "…" * (shown_until < len(line))
            yield found.start(), excerpt
