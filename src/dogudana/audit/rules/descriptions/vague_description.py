from collections.abc import Iterator
from functools import lru_cache

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.descriptions import GETS_ORDER, WRITE_A_MANUAL
from dogudana.audit.rules.synonyms import meanings
from dogudana.audit.subject import Subject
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
_OPEN_VERBS = RUNNING | {"manage"}


@rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase(
        "The description says nothing specific: “{text}”",
        "説明に具体的な内容がありません: 「{text}」",
    ),
    why=Phrase(
        "The description adds nothing to the name. The model must guess what the tool covers, "
        "what it changes and what it returns. It is only `info` when the name itself is a plain "
        "account of the effect.",
        "説明が名前以上のことを伝えていません。対象の範囲も、何が変わり何が返るかも、"
        "モデルは推測するしかありません。名前だけで効果が分かる場合は `info` です。",
    ),
    cure=WRITE_A_MANUAL,
    bad=Example(sample("get_order", Phrase("Gets data.", "データを取得します。"))),
    good=Example(sample("get_order", GETS_ORDER)),
)
def vague_description(tool: Subject) -> Iterator[Hit]:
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
    elif meanings(terms_of(said)) <= named or _translates_name(tool, said):
        # "Delete a note" states its whole effect, whereas "Get a note" leaves the result untold.
        has_choice = tool.parameters and tool.verb != "list" and "一覧" not in text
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
