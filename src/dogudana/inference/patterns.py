"""Regular expressions that most texts don't match, and that cost little for those texts."""

import re
from functools import cached_property, lru_cache

# Folding is slow beyond ASCII, and several patterns look at one text in turn.
_folded = lru_cache(maxsize=1)(str.casefold)


class Clued:
    """A pattern with clues: lower-case pieces of text, of which every match holds at least one.

    Python tries a pattern's every branch at every character, so looking for the clues first is
    many times quicker. The pattern is compiled only when a clue turns up.
    """

    def __init__(self, pattern: str, flags: int = 0, *, clues: str) -> None:
        """`clues` has `|` between them."""
        self._pattern, self._flags = pattern, flags
        self.clues = clues.split("|")
        self._ascii_clues = [clue for clue in self.clues if clue.isascii()]

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self._pattern, self._flags)

    def search(self, text: str) -> re.Match[str] | None:
        return self.compiled.search(text) if self.may_match(text) else None

    def may_match(self, text: str) -> bool:
        if text.isascii():
            clues, folded = self._ascii_clues, text.lower()
        else:
            clues, folded = self.clues, _folded(text)
        for clue in clues:  # noqa: SIM110 (quicker)
            if clue in folded:
                return True
        return False
