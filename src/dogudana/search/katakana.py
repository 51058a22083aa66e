"""The English word behind a katakana one, by their consonants: スラック is "slack"."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

from dogudana.text.words import STOP_WORDS

_SHORTEST_KEY = 2
_LEAST_LIKENESS = 0.6

# Both lists lead to one rough spelling, in which sounds that Japanese merges are one letter.
_FROM_ENGLISH = [
    (r"[ts]ion", "son"),
    (r"ture", "sa"),
    (r"t?ch|sh|th|c(?=[eiy])|d?g(?=e)|[jz]", "s"),
    (r"ph|f", "h"),
    (r"(?<=[aeiou])gh", ""),
    (r"e[ae]", "i"),
    (r"oo", "u"),
    (r"x", "ks"),
    (r"ck|[cq]", "k"),
    (r"(?<=[aeiou])r+(?![aeiouyr])|(?<=[aeiou])re$", ""),
    (r"l", "r"),
    (r"v", "b"),
    (r"m(?=[bp])", "n"),
    (r"wh", "w"),
    (r"(?<=..[^aeiou])e$", ""),
    (r"y", "i"),
]
_FROM_ROMAN = [(r"z", "s"), (r"v", "b"), (r"y", "i"), (r"(?<=[^aeiou])u|(?<=[td])o$", "")]
# Unicode's names spell チ with a T, though it mostly stands for "ch".
_IRREGULAR = {"チ": "si", "ッ": "", "ー": ""}


class Sounds:
    def __init__(self, english_words: Iterable[str]) -> None:
        self._by_key: dict[str, dict[str, str]] = {}
        for word in sorted(set(english_words) - STOP_WORDS):
            spelling = _respelled(word, _FROM_ENGLISH)
            self._by_key.setdefault(_consonants(spelling), {})[word] = spelling

    def english(self, katakana: str) -> str | None:
        spelling = _respelled(_romanized(katakana), _FROM_ROMAN)
        key = _consonants(spelling)
        candidates = self._by_key.get(key, {}) if len(key) >= _SHORTEST_KEY else {}
        likeness = {
            word: SequenceMatcher(None, spelling, other).ratio()
            for word, other in candidates.items()
        }
        best = max(likeness, key=likeness.__getitem__, default=None)
        return best if best and likeness[best] >= _LEAST_LIKENESS else None


def _romanized(katakana: str) -> str:
    """From the letters' Unicode names. A small vowel replaces the one before it."""
    roman = ""
    for letter in katakana:
        *_, size, sound = unicodedata.name(letter).lower().split()
        if letter in _IRREGULAR:
            roman += _IRREGULAR[letter]
        else:
            roman = (roman[:-1] if size == "small" else roman) + sound
    return roman


def _respelled(word: str, rules: list[tuple[str, str]]) -> str:
    for pattern, sound in rules:
        word = re.sub(pattern, sound, word)
    return word


def _consonants(spelling: str) -> str:
    return re.sub(r"[aeiouw]", "", re.sub(r"(.)\1+", r"\1", spelling))
