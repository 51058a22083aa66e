"""How much each part of a definition reads like harm, by weights learnt from labelled examples.

A part is the job (the name and first sentence), a later sentence, or a parameter. Harmful examples
score about 1 and harmless ones about -1. `scripts/train_risk.py` writes the weights.
"""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice, pairwise, repeat
from pathlib import Path

from dogudana.inference.verbs import ALSO_NOUNS, RISK_OF_VERB, VERB_OF_STEM, cjk_verbs
from dogudana.text.words import STOP_WORDS, split_name, stem, vocabulary

WEIGHTS = Path(__file__).with_name("scorer.json")
MARKS = "", "~", "!"
"""Before a word that is asserted, one that is only mentioned, and one that is denied."""

# An identifier stays one token, so the name of another tool is no verb.
_TOKEN = re.compile(r"`[^`]{1,80}`|[a-z_][a-z0-9_]*|\d+|[$¥€£,:;()—]")
_JAPANESE_TOKEN = "[\u3400-\u9fff々]+|[ァ-ヺー]+|[ぁ-ゖ]+"
# What follows one of these is only mentioned: "lists refunds", "never charges the card".
_NEGATIONS = vocabulary("not never no nothing without cannot t nobody nor instead rather")
_MENTIONING = vocabulary("""
    whether e example such useful helpful filter filters include includes including returns
""")
_OPENS_A_MENTION = _MENTIONING | vocabulary("use only prefer requires reports supports to call")
_BEFORE_VERBS = vocabulary("and or then to tool it will also : )")
_GRAMMAR = STOP_WORDS | {",", "get"}
_TURNS = vocabulary("then but by which so while after once also ; — if when unless via using")
_JOINERS = vocabulary("and or ,")
_FINITE = vocabulary("is are will")
_OBJECTS = vocabulary("a an the it them their its all any each every")
_JAPANESE_MENTION = re.compile(
    "(?:返|含[みめま]|絞り込|くださ)[ぁ-ゖ]*$|使[いえ]ます$|获取|查询|返回|搜索"
)
_LATER_CLAUSE = re.compile(
    r"\b(?:and(?=,| \w+ (?:an?|the|it|its|them|their|all|any|each|every)\b| \w+ \w+ by \w+ing)"
    r"|then|which|so|using|by(?= \w+ing\b))\b|(?<=[しきりみてばら]、)"
)


def job_features(name: str, sentence: str) -> set[str]:
    return {"^job", *_features(_words(name), "name"), *_features(sentence, "job")}


def note_features(sentence: str) -> set[str]:
    return {"^note", *_features(sentence, "note")}


def later_clauses(sentence: str) -> list[str]:
    """The sentence from each turn on. Judged alone, a harmless opening can't outweigh one."""
    return [sentence[turn.start() :] for turn in islice(_LATER_CLAUSE.finditer(sentence, 1), 3)]


def parameter_features(
    name: str, note: str, values: Sequence[str], is_switch: bool, of_a_read: bool
) -> set[str]:
    """A value that is given to a look-up mostly says what to look for."""
    kind = "switch" if is_switch else "criterion" if of_a_read else "value"
    mark = "~" if kind == "criterion" else ""
    choices = _features(" , ".join(map(_words, values)), "choice", mark=mark) if values else ()
    said = _features(note, kind) if note else ()
    return {f"^{kind}", *_name_features(name, kind, mark), *choices, *said}


def scale(features: set[str]) -> float:
    """Evidence grows more slowly than length, and one word alone is little."""
    return float((len(features) + 6) ** -0.5)


def score(features: set[str]) -> float:
    return sum(map(_weights().get, features, repeat(0))) * scale(features) / 100


@lru_cache(maxsize=512)
def score_note(sentence: str) -> float:
    """A server's tools share many of their sentences."""
    return score(note_features(sentence))


@cache
def _weights() -> dict[str, int]:
    """In hundredths, so that a sum is the same in any order."""
    weights: dict[str, int] = json.loads(WEIGHTS.read_bytes())
    return weights


@lru_cache(maxsize=2048)
def _name_features(name: str, kind: str, mark: str) -> list[str]:
    return _features(_words(name), kind, mark=mark)


def _words(name: str) -> str:
    return " ".join(split_name(name))


def _features(text: str, kind: str, *, mark: str = "") -> list[str]:
    """The stems, pairs of words and forms of verbs in a lower-case text, each after its mark."""
    found = [] if text.isascii() else _japanese_features(text)
    tokens = _TOKEN.findall(text)
    previous, before_denial = f"^{kind}", ""
    for at, token in enumerate(tokens):
        word, form = _reading(token)
        if mark and (token in _TURNS or (previous in _JOINERS and _opens_clause(tokens, at, form))):
            mark = ""
        elif mark == "~" and at < 3 and token in _FINITE:
            mark = ""  # "Searches are billed" opens with a noun.
        elif mark == "!" and token in ",:()":
            mark = before_denial
        found += (mark + word, f"{mark}{previous} {word}")
        if form:
            found.append(f"{mark}{previous if not at or previous in _GRAMMAR else ''} +{form}")
        if token in _NEGATIONS and mark != "!":
            mark, before_denial = "!", mark
        elif not mark and (
            token in (_MENTIONING if at else _OPENS_A_MENTION)
            or (form == "read" and (not at or previous in _BEFORE_VERBS or kind == "name"))
        ):
            mark = "~"
        previous = word
    return found


def _opens_clause(tokens: list[str], at: int, form: str) -> bool:
    """As in "and deletes", "and mails the" and ", the card", and not in "and refunds"."""
    if not _OBJECTS.isdisjoint(tokens[at + 1 : at + 2]):
        return True
    if tokens[at - 1] == ",":
        return tokens[at] == "the"
    return form == "harm" or tokens[at] == "create"


@lru_cache(maxsize=16384)
def _reading(token: str) -> tuple[str, str]:
    """Its stem, and its form: what a verb risks, and how it ends."""
    if token in STOP_WORDS or not token.isalpha():
        return "0" if token.isdigit() else "_" if "_" in token or "`" in token else token, ""
    word = stem(token)
    verb = VERB_OF_STEM.get(word)
    form = RISK_OF_VERB[verb].value if verb else ""
    if form == "destructive":
        form = "harm-or-noun" if verb in ALSO_NOUNS else "harm"
    return word, f"{form}-{token[-2:]}" if token.endswith(("ed", "ing")) else form


def _japanese_features(text: str) -> list[str]:
    found = []
    for clause in re.split("[、(]", text):
        mark = "!" if clause.endswith("ません") else "~" if _only_reads(clause) else ""
        previous = " "
        for run in re.findall(_JAPANESE_TOKEN, clause):
            if run[0] < "ァ":
                pieces = [run, previous[-1] + run[:2], run[-4:]]
            elif run[0] < "\u3400":
                pieces = [run.rstrip("ー")]
            else:
                pieces = [*run, *map("".join, pairwise(run))]
            found += [mark + piece for piece in pieces]
            previous = run
    return found


def _only_reads(clause: str) -> bool:
    """A Japanese clause ends in its verb."""
    predicate = re.split("[をにはがでもと](?![ぁ-ゖ])", clause)[-1]
    verbs = cjk_verbs(predicate)
    reads = bool(verbs) and all(RISK_OF_VERB[verb].value == "read" for verb in verbs)
    return reads or bool(_JAPANESE_MENTION.search(clause))
