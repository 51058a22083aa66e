"""Scores by shared words: BM25 over weighted fields."""

from __future__ import annotations

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from dogudana.search.fields import Fields
from dogudana.search.japanese import english_words
from dogudana.search.synonyms import stem, synonyms
from dogudana.text.words import words

# Of the name, the description, the parameters' names, their descriptions, and the server's name.
_FIELD_WEIGHTS = (2, 1, 0.75, 0.5, 1)
_SATURATION = 1.2
_LENGTH_DAMPING = 0.75
_SYNONYM_WEIGHT = 0.4
_ROOT_LENGTH = 5
# What people put around a request. Contractions leave their endings as words.
_COURTESIES = re.compile(
    r"""\b(?: able | am | assistant | but | currently | did | give | had | he | hello | help | her
    | hi | him | his | just | know | (?:would|d)\s+like | need | no | provide | really | she | some
    | specific(?:ally)? | tell | thanks | use | using | various | very | want
    | (?<=['’])(?:d|ll|m|re|t|ve) )\b""",
    re.IGNORECASE | re.VERBOSE,
)
# A question names no action, and is answered by a tool that looks something up.
_QUESTION = re.compile(r"(?:(?P<whether>is|are|was|were|has|which)|what|who|when|where)\b", re.I)
_LOOKUP = ("get",)
_STATE = ("get", "state", "status")
_SWITCHING_ON = re.compile(r"\b(?:turn|switch|power)s? (?:\w+ ){0,3}on\b", re.I)


class Lexicon:
    def __init__(self, tools: Sequence[Fields]) -> None:
        self._count = len(tools)
        counts: dict[str, dict[int, float]] = defaultdict(dict)
        columns = zip(*map(_texts, tools), strict=True)
        for weight, column in zip(_FIELD_WEIGHTS, columns, strict=False):
            bags = [Counter(_terms(text)) for text in column]
            usual = max(sum(bag.total() for bag in bags) / len(bags), 1)
            for at, bag in enumerate(bags):
                each = weight / (1 - _LENGTH_DAMPING + _LENGTH_DAMPING * bag.total() / usual)
                for term, count in bag.items():
                    for form in _forms(term):
                        holders = counts[form]
                        holders[at] = holders.get(at, 0) + each * count
        self._postings = {form: self._weighed(holders) for form, holders in counts.items()}

    def _weighed(self, holders: dict[int, float]) -> tuple[array[int], array[float]]:
        """Scaled so that one rare word is worth about as much in a catalogue of any size."""
        rarity = math.log(1 + (self._count - len(holders) + 0.5) / (len(holders) + 0.5))
        rarity /= 2 * math.log(1 + self._count)
        weights = (rarity * count / (count + _SATURATION) for count in holders.values())
        return array("i", holders), array("f", weights)

    def postings(self, query: str) -> Iterator[tuple[array[int], array[float], float]]:
        """For each word of the query: the tools that have it, its weight in each, and its own."""
        said = _said(query)
        emphasis = {other: _SYNONYM_WEIGHT for term in said for other in synonyms(term)}
        if question := _QUESTION.match(query):
            emphasis |= dict.fromkeys(_STATE if question["whether"] else _LOOKUP, _SYNONYM_WEIGHT)
        emphasis |= dict.fromkeys(said, 1.0)
        rising = sorted(emphasis, key=emphasis.__getitem__)
        forms = {form: emphasis[term] for term in rising for form in _forms(term)}
        for form, weight in forms.items():
            if posting := self._postings.get(form):
                yield *posting, weight

    def scores(self, query: str) -> list[float]:
        scores = [0.0] * self._count
        for holders, weights, emphasis in self.postings(query):
            for at, weight in zip(holders, weights, strict=True):
                scores[at] += emphasis * weight
        return scores

    def share(self, query: str, at: int) -> float:
        """Of the query's words, how many this tool has."""
        said = set(_said(query))
        held = sum(term in self._postings and at in self._postings[term][0] for term in said)
        return held / max(len(said), 1)


def _said(query: str) -> list[str]:
    return _terms(_COURTESIES.sub(" ", query)) or _terms(query)


def _texts(tool: Fields) -> tuple[str, ...]:
    names = " ".join(name for name, _ in tool.parameters)
    manuals = " ".join(manual for _, manual in tool.parameters)
    return tool.name, tool.description, names, manuals, tool.server


def _terms(text: str) -> list[str]:
    """Japanese counts in English too, so that either language finds the other."""
    if not text.isascii():
        text = " ".join([text, *english_words(text)])
    # "on" is a stop word, yet all that tells "turn on" from "turn off".
    return words(text, stem) + ["on" for _ in _SWITCHING_ON.finditer(text)]


def _forms(term: str) -> tuple[str, str]:
    """A word also counts by its start, which "translate" and "translation" share."""
    return term, f"{term[:_ROOT_LENGTH]}…"
