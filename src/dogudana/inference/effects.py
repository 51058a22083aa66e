"""What a text says that a call does, as against what it merely mentions.

"Lists refunds" mentions money. "The card is then charged" and "also emails the owner" do something.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from dogudana.inference.verbs import RISK_OF_VERB
from dogudana.text.words import stem, vocabulary

_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?](?:\s|$)|[。\n;]")
# An identifier stays one token, so the name of another tool is no verb.
_TOKEN = re.compile(r"`[^`]{1,80}`|[a-z0-9_$¥€£]+(?:['’-][a-z]+)*|[,:()—–]")
_BREAKS = frozenset(",:()—–")
_OBJECTS = vocabulary("""
    a an the it them its their all any every each your you this those these everything everyone one
    both whatever
""")
_NEGATIONS = vocabulary("""
    not never no nothing without cannot can't doesn't don't won't isn't aren't nor neither none
    instead rather
""")
_ADVERBS = vocabulary("also then first always just still now afterwards thereby already even")
_SEQUELS = vocabulary("also then automatically immediately silently additionally afterwards")
_SUBJECTS = vocabulary("it this tool call which we server system")
_SUBORDINATORS = vocabulary("""
    that who whose which whether if when where how what why until before unless whenever
""")
_BE = vocabulary("is are be get gets")
_ADVICE = vocabulary("use via you should must")
_MODALS = vocabulary("will may might shall")
_CONJUNCTIONS = vocabulary("and or but so")
_IRREGULAR = {
    "sent": "send",
    "paid": "pay",
    "sold": "sell",
    "bought": "buy",
    "spent": "spend",
    "lost": "lose",
    "gone": "lose",
    "overwritten": "overwrite",
    "written": "write",
    "withdrawn": "withdraw",
    "taken": "take",
    "torn": "tear",
    "frozen": "freeze",
    "thrown": "throw",
    "run": "run",
    "reset": "reset",
    "shut": "shut",
    "broadcast": "broadcast",
}
_JAPANESE_ENDING = (
    r"(?:[をがもは]?(?:行い|行う|行われ|発生し|実施し|実施され)|いたし|され|させ|に?し|に?する)"
)
_JAPANESE_ACT = re.compile(
    rf"([\u3400-\u9fffァ-ヺー]{{2,12}}){_JAPANESE_ENDING}"
    r"(?:ま(?:す|した)|る?(?:$|[(、]|か(?:どうか|否か)?$|場合は ?true|ため|ので)|て(?![いあおく]))"
)
_TERSE_ENDING = re.compile(r"([をにへ][\u3400-\u9fffァ-ヺー]{2,12})$")
"""A note's style, as in メールを送信。"""


class Effect(NamedTuple):
    verb: str
    """An English stem, or the Japanese word."""
    clause: frozenset[str]
    """The words around it."""
    is_certain: bool
    """Whether the grammar leaves no doubt that this is a verb, as it does for "orders" alone."""
    is_sequel: bool
    """Whether it is told as something that happens besides the tool's job."""
    is_passive: bool = False


def sentences(text: str) -> list[str]:
    parts = _SENTENCE_END.split(unicodedata.normalize("NFKC", text))
    return [part.strip() for part in parts if part.strip()]


def affirmed(sentence: str) -> list[str]:
    """The words of a sentence, less what follows a negation in its clause."""
    kept, negated = [], False
    for token in _TOKEN.findall(sentence.lower()):
        negated = token in _NEGATIONS or (negated and token not in _BREAKS and token != "but")
        if not negated:
            kept.append(token)
    return kept


def effects(sentence: str, *, commands: bool = False) -> Iterator[Effect]:
    """With `commands`, "Delete it" and "whether to delete" count, as in a switch's description."""
    tokens = _TOKEN.findall(sentence.lower())
    before: list[str] = []  # The clause so far, without its adverbs.
    adverbs: set[str] = set()
    negated = subordinate = False
    advises = not _ADVICE.isdisjoint(tokens)
    for at, token in enumerate(tokens):
        if token in _BREAKS or token == "but":
            before, adverbs, negated, subordinate = [token], set(), False, False
            continue
        if token in _ADVERBS or (token.endswith("ly") and token not in RISK_OF_VERB):
            adverbs.add(token)
            continue
        if not negated and (token.isalpha() or token.startswith(("auto-", "re-", "hard-"))):
            word, after = token.rpartition("-")[2], "".join(tokens[at + 1 : at + 2])
            clause = frozenset(tokens[max(at - 6, 0) : at + 7])
            sequel = not _SEQUELS.isdisjoint(adverbs)
            previous = before[-1] if before else ""
            has_object = after in _OBJECTS or after[:1] in tuple("$¥€£0123456789")
            has_object |= previous == "and" and after == "to" and word in ("reply", "forward")
            if previous in _BE and (word.endswith("ed") or word in _IRREGULAR):
                hypothetical = previous == "be" and _MODALS.isdisjoint(before[-2:-1])
                if sequel or not (subordinate or (hypothetical and not commands)):
                    yield Effect(stem(_IRREGULAR.get(word, word)), clause, True, sequel, True)
            elif advises and not word.endswith("s") and previous not in _MODALS and not commands:
                pass  # "Use get_draft first, and send it later" is for the caller to do.
            elif _is_active(word, previous, sequel, has_object, commands, subordinate):
                joined = has_object and previous in _CONJUNCTIONS and not word.endswith("ing")
                certain = has_object or sequel or previous in _MODALS or previous in ("it", "to")
                yield Effect(stem(word), clause, certain, joined or (sequel and has_object))
        if token == "and" and not negated:
            subordinate = subordinate and "if" not in before[-8:]
        negated = (negated and token != "and") or token in _NEGATIONS
        subordinate |= token in _SUBORDINATORS and before[-1:] != [","]
        before.append(token)
        adverbs = set()
    for found in _JAPANESE_ACT.finditer(_TERSE_ENDING.sub(r"\1する", sentence)):
        yield Effect(found[1], frozenset(), is_certain=True, is_sequel=True)


def _is_active(
    word: str, previous: str, sequel: bool, has_object: bool, commands: bool, subordinate: bool
) -> bool:
    opens = not previous or previous in _BREAKS
    if word.endswith("ing"):
        return previous in (",", "by", "while", "after") and not subordinate
    if word.endswith("ed") and not word.endswith("eed"):
        return False
    if word.endswith("s") and not word.endswith("ss"):
        placed = opens or sequel or has_object or previous in _SUBJECTS or previous in _CONJUNCTIONS
        return placed and previous not in _OBJECTS - _SUBJECTS and (sequel or not subordinate)
    if commands:
        return opens or previous in ("to", "true") or previous in _MODALS | _CONJUNCTIONS
    return not subordinate and (previous in _MODALS or (previous == "and" and has_object))
