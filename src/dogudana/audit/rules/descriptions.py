"""The description is the model's manual."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from dogudana.audit.example import Example, sample
from dogudana.audit.rule import Hit, rule, shelf_rule
from dogudana.audit.subject import Scope, Subject
from dogudana.audit.synonyms import meanings
from dogudana.core import Failure, Severity, compact
from dogudana.inference.patterns import Clued
from dogudana.inference.verbs import (
    RISK_OF_VERB,
    RUNNING,
    VERB_OF_STEM,
    cjk_verbs,
    name_verbs,
    said_verbs,
)
from dogudana.text import Phrase, nearest
from dogudana.text.words import split_name, terms_of, words

GETS_ORDER = Phrase(
    "Get one order by its id. Returns its items, total and shipping status.",
    "ID を指定して注文を 1 件取得します。明細、合計金額、配送状況を返します。",
)
WRITE_A_MANUAL = Phrase(
    "Say what it does and changes, what comes back, and when to use another tool instead.",
    "何をして何を変更するか、何が返るか、どんなときは別のツールを使うかを書いてください。",
)


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase("It has no description.", "説明がありません。"),
    why=Phrase(
        "The tool has no description. The model has only the name to choose by. It is only "
        "`info` for a read whose long name is like no other.",
        "ツールに説明がありません。モデルは名前だけで選ぶことになります。"
        "ほかと紛れない長い名前の読み取りツールでは `info` です。",
    ),
    cure=WRITE_A_MANUAL,
    bad=Example(sample("get_order")),
    good=Example(sample("get_order", GETS_ORDER)),
)
def no_description(scope: Scope) -> Iterator[Hit]:
    objects = Counter("".join(tool.pieces[-1:]) for tool in scope.tools)
    for tool in scope.tools:
        if not tool.description.strip():
            is_plain = tool.reads and len(tool.pieces) > 2 and objects[tool.pieces[-1]] == 1
            severity = Severity.INFO if is_plain else None
            yield Hit("/description", tool=tool, severity=severity)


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
        has_choice = tool.parameters and tool.verb != "list"
        untold = tool.verb in _OPEN_VERBS or (
            tool.reads and has_choice and not tool.definition.output_schema
        )
        is_the_name = split_name(text) == tool.split
        is_sentence = text.isascii() and len(text.split()) > len(tool.pieces) + 2
        plain = len(named) > 2 or is_sentence or not (untold or is_the_name)
        yield Hit(
            "/description", says=REPEATS_NAME, text=text, severity=Severity.INFO if plain else None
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


_IDENTIFIER = (
    r"(?<![\w./-])([a-z][a-z0-9]*(?:(?:[_-][a-z0-9]+)+|(?:[A-Z][a-z0-9]+)+))(?![\w-]|[./]\w)"
)
_REFERENCE = re.compile(
    rf"\b(?:(?i:use|using|call|calling|run|see|try|via|from|by|with|after|before) "
    rf"(?:the )?[`'\"]?{_IDENTIFIER}"
    rf"|{_IDENTIFIER}[`'\"」]? ?(?:tool\b|ツール|を使|を呼|を実行|で取得|で検索|で確認|の結果))",
    re.A,
)
_JOINED = re.compile(r"[_\-A-Z](?<=[a-z0-9].)")
"""Every identifier has this, and most text has none."""
_LEADING_VERBS = frozenset(
    words(
        "get list search find create update delete fetch lookup add remove read send set check "
        "query cancel edit write upload download submit refund approve validate"
    )
)
DID_YOU_MEAN = Phrase(
    "Name a tool that exists, perhaps `{nearest}`.",
    "存在するツールの名前に直してください。`{nearest}` のことかもしれません。",
)
_REFUNDS = Phrase(
    "Refund an order. Call search_orders to find its id.",
    "注文を返金します。ID は search_orders で検索してください。",
)


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase(
        "It sends the model to `{name}`, and there is no such tool.",
        "`{name}` を使うよう案内していますが、そのツールはありません。",
    ),
    why=Phrase(
        "A description names a tool that is not on the shelf. The model will try to call it.",
        "説明が、シェルフにないツールを挙げています。モデルはそれを呼ぼうとします。",
    ),
    cure=Phrase(
        "Name a tool that exists, or take the advice out.",
        "存在するツールの名前に直すか、その案内を削除してください。",
    ),
    bad=Example(sample("refund_order", _REFUNDS)),
    good=Example(sample("refund_order", _REFUNDS), sample("search_orders")),
)
def unknown_reference(scope: Scope) -> Iterator[Hit]:
    # Under a prefix or a suffix, a tool is still recognised by its bare name.
    known = {
        "_".join(part)
        for pieces in (tool.split for tool in scope.tools)
        for cut in range(min(len(pieces), 6))
        for part in (pieces[cut:], pieces[: len(pieces) - cut])
    }
    for tools in scope.servers:
        siblings = [tool.name for tool in tools[:200]]
        for tool in tools:
            texts = {one.pointer: one.description for one in tool.parameters}
            for pointer, text in ({"": tool.description} | texts).items():
                if not _JOINED.search(text):
                    continue
                for name in _referred_to(text):
                    if "_".join(split_name(name)) not in known and _is_tool_name(name, text, tool):
                        near = nearest(name, siblings, limit=1, cutoff=0.75)
                        cure = DID_YOU_MEAN if near and near != [tool.name] else None
                        yield Hit(
                            f"{pointer}/description",
                            tool=tool,
                            cure=cure,
                            name=name,
                            nearest="".join(near),
                        )


def _referred_to(text: str) -> Iterable[str]:
    clauses = filter(_JOINED.search, text.replace(". ", "\n").replace(", ", "\n").split("\n"))
    return dict.fromkeys(a or b for a, b in _REFERENCE.findall("\n".join(clauses)))


def _is_tool_name(name: str, text: str, speaker: Subject) -> bool:
    """Not a parameter, a choice, a result's field, or a hyphenated English word."""
    called = re.search(rf"{re.escape(name)}[`'\"]?(?: tool\b| instead| ?ツール)", text)
    if not (called or _LEADING_VERBS.intersection(words(" ".join(name_verbs(name))))):
        return False
    if ("-" in name) != ("-" in speaker.name) and "_" not in name:
        return False
    schemas = compact([speaker.definition.input_schema, speaker.definition.output_schema])
    first = split_name(name)[0]
    leads = called or first in (*name_verbs(name)[:1], *speaker.pieces[:1])
    return f'"{name}"' not in schemas and bool(leads)


_DEPRECATED = Clued(
    r"(?:^|[.。\n\[(（【*] ?)(?:deprecated|obsolete)(?:[:.,;!\])*]| -| in favou?r| since|$)"
    r"|\b(?:this (?:tool |function |endpoint )?(?:is|has been)|^is) (?:now )?"
    r"(?:deprecated|obsolete)"
    r"|(?:^|[。\n\[(（【]|このツールは)(?:非推奨|廃止)",
    re.I,
    clues="deprecated|obsolete|非推奨|廃止",
)


@rule(
    Severity.WARNING,
    Failure.WRONG_TOOL,
    says=Phrase("It is deprecated, yet still offered.", "非推奨なのに、まだ提供されています。"),
    why=Phrase(
        "A deprecated tool is still listed. It costs tokens on every round, and is still chosen.",
        "非推奨のツールが一覧に残っています。毎回トークンを消費し、選ばれることもあります。",
    ),
    cure=Phrase(
        "Remove it, or set `hidden = true` for it in the shelf file.",
        "削除するか、シェルフファイルで `hidden = true` にしてください。",
    ),
    bad=Example(
        sample(
            "read_order",
            Phrase("Deprecated: use get_order.", "非推奨: get_order を使ってください。"),
        )
    ),
    good=Example(sample("get_order", GETS_ORDER)),
)
def deprecated_tool(tool: Subject) -> Iterator[Hit]:
    if tool.definition.extra.get("deprecated") is True or _DEPRECATED.search(tool.description):
        yield Hit("/description")
