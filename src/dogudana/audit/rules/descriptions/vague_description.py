import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from dogudana.audit.rule import Example, Hit, sample, shelf_rule
from dogudana.audit.rules.descriptions import GETS_ORDER, WRITE_A_MANUAL
from dogudana.audit.rules.synonyms import meanings
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Failure, Severity
from dogudana.inference.verbs import (
    RISK_OF_VERB,
    RUNNING,
    VERB_OF_STEM,
    cjk_verbs,
    said_verbs,
)
from dogudana.text import Phrase
from dogudana.text.words import split_name, terms_of, words

REPEATS_NAME = Phrase(
    "The description only repeats the name: “{text}”",
    "説明が名前の繰り返しにすぎません: 「{text}」",
)
_PLACEHOLDERS = frozenset(words("todo tbd fixme description placeholder here n return 説明 未定"))
_SHORT = 70
_FEW = 5
_PROPER = re.compile(r"(?<= )[A-Z]\w+", re.A)
_OPEN_VERBS = RUNNING | {"manage"}


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase(
        "The description says nothing specific: “{text}”",
        "説明に具体的な内容がありません: 「{text}」",
    ),
    why=Phrase(
        "The description adds nothing to the name. The model must guess what the tool covers, "
        "what it changes and what it returns. It is only `info` when the name itself is a plain "
        "account of the effect, and most of the server's descriptions say more.",
        "説明が名前以上のことを伝えていません。対象の範囲も、何が変わり何が返るかも、"
        "モデルは推測するしかありません。"
        "名前だけで効果が分かり、ほかの説明の多くが具体的なら `info` です。",
    ),
    cure=WRITE_A_MANUAL,
    bad=Example(sample("get_order", Phrase("Gets data.", "データを取得します。"))),
    good=Example(sample("get_order", GETS_ORDER)),
)
def vague_description(scope: Scope) -> Iterator[Hit]:
    for tools in scope.servers:
        # The product's name sets none of them apart.
        counts = Counter(word for tool in tools for word in _PROPER.findall(tool.opening))
        common = meanings(words(" ".join(word for word in counts if counts[word] >= _FEW)))
        echoes = [tool for tool in tools if any(_vague(tool, common))]
        is_habit = len(echoes) >= max(_FEW, len(tools) / 2)
        # The finding is filed under the first tool, which should be the one most in need.
        for tool in sorted(echoes, key=lambda one: all(hit.severity for hit in _vague(one))):
            for hit in _vague(tool, common if is_habit else frozenset()):
                hit.tool = tool
                hit.severity = None if is_habit else hit.severity
                yield hit


def _vague(tool: Subject, common: frozenset[str] = frozenset()) -> Iterator[Hit]:
    text = " ".join(tool.description.split(maxsplit=_SHORT))
    if not text or len(text) > _SHORT:
        return
    lowered = text.lower()
    said = [
        piece
        for piece in split_name(text)
        if _tells(piece) and not (lowered.startswith(piece) and _is_english_verb(piece))
    ]
    named = meanings(terms_of(tool.split))
    if not said:
        yield Hit("/description", text=text)
    elif meanings(terms_of(said)) <= named | common or _translates_name(tool, said):
        # "Delete a note" states its whole effect, whereas "Get a note" leaves the result untold.
        has_choice = tool.parameters and tool.verb not in ("list", "count") and "一覧" not in text
        untold = tool.verb in _OPEN_VERBS or (
            tool.reads and has_choice and not tool.definition.output_schema
        )
        is_the_name = split_name(text) == tool.split
        is_sentence = text.isascii() and len(text.split()) > len(tool.pieces) + 2
        plain = len(named) > 2 or is_sentence or not (untold or is_the_name)
        yield Hit(
            "/description",
            says=REPEATS_NAME,
            text=text,
            severity=Severity.INFO if plain else None,
        )


@lru_cache(maxsize=16384)
def _tells(word: str) -> bool:
    """Whether it is more than filler, a placeholder or a bare Japanese verb."""
    return bool(meanings(words(word)) - _PLACEHOLDERS) and not (len(word) <= 2 and cjk_verbs(word))


def _is_english_verb(word: str) -> bool:
    return word.isascii() and words(word)[0] in VERB_OF_STEM


def _translates_name(tool: Subject, said: list[str]) -> bool:
    """Whether a Japanese description is the name's verb and one noun, as an English name is."""
    verbs = {RISK_OF_VERB[verb] for verb in (tool.verb, *said_verbs(tool.description)) if verb}
    has_particle = "を" in tool.description
    return (
        has_particle
        and len(said) == 1
        and len(said[0]) <= 7
        and len(verbs) == 1
        and len(words(tool.name)) > 1
    )
