"""Every parameter says what it is."""

import re
from collections.abc import Iterator

from dogudana.audit.example import Example, sample
from dogudana.audit.rule import Hit, listing, rule, shelf_rule
from dogudana.audit.subject import Scope, Subject
from dogudana.audit.synonyms import meanings
from dogudana.core import Failure, Severity
from dogudana.schema.parameters import Parameter
from dogudana.text import Phrase
from dogudana.text.words import stem, vocabulary, words

TEXT = {"type": "string"}

# As a name's last word, these leave little to ask.
_EVIDENT = vocabulary("""
    id path file filename directory dir folder url uri query keyword name title description text
    content body message subject comment note email phone address city country zip limit offset
    page count cursor password username host hostname port latitude longitude lat lon lng year
    month day width height owner repo branch source destination label tag reason question prompt
    firstname lastname website domain company quantity number term pattern
    author token index size color emoji emojis
    result symbol slug language assignee category date time
    pid idx ticker version ms second key position min max skip
    row col column pos left top explanation line after before since until image environment
    code script revision sha yaml
""")
# The values of these are particular to each API, so their names never say enough.
_CODED = vocabulary("""
    type kind mode format status state sort level filter scope option flag style method strategy
    alignment unit indice
""")
_ABBREVIATION = 4
_PARTNERS = {"x": "y", "y": "x", "value": "key", "start": "limit"}
"""Names that explain themselves beside another."""


def _is_unclear(parameter: Parameter, tool: Subject) -> bool:
    if not _EVIDENT.isdisjoint(parameter.pieces) or parameter.types == {"boolean"}:
        return False
    if parameter.has("enum", "const", "format", "pattern", "properties", "examples"):
        return False
    if parameter.has_default or (parameter.has("minimum") and parameter.has("maximum")):
        return False
    items = parameter.keywords.get("items")
    if isinstance(items, dict) and not items.keys().isdisjoint(
        ("properties", "enum", "$ref", "items")
    ):
        return False
    if (parameter.name == "q" and tool.verb in ("search", "find")) or _is_paired(parameter, tool):
        return False
    is_plain = _CODED.isdisjoint(parameter.pieces) and len(parameter.name) > _ABBREVIATION
    if is_plain and not parameter.required:
        return False
    mentioned = words(f"{tool.name} {tool.description}")
    return not {stem(piece) for piece in parameter.pieces if not piece.isdigit()} <= {*mentioned}


def _is_paired(parameter: Parameter, tool: Subject) -> bool:
    partner = _PARTNERS.get(parameter.name)
    return any(one.name == partner for one in tool.parameters)


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "Nothing says what to send as {names}.",
        "{names} に何を渡すのか、どこにも書かれていません。",
    ),
    why=Phrase(
        "A parameter is explained neither in the schema nor in the tool's description. The model "
        "guesses its meaning and its form. It is only `info` when the name says enough.",
        "スキーマにもツールの説明にも、パラメーターの説明がありません。モデルは意味と形式を"
        "推測します。名前だけで十分に分かる場合は `info` です。",
    ),
    cure=Phrase(
        "Describe each one: its meaning, its form and an example.",
        "それぞれに意味、形式、例を書いてください。",
    ),
    bad=Example(sample("search_orders", scope=TEXT)),
    good=Example(
        sample(
            "search_orders", scope=Phrase("A shop's code, such as TYO-1", "店舗コード (例: TYO-1)")
        )
    ),
)
def undescribed_parameter(tool: Subject) -> Iterator[Hit]:
    bare = [
        one
        for one in tool.parameters
        if not one.text and not one.has("properties", "const") and not _is_ambiguous(one)
    ]
    # Fields inside an argument are often plain from their holder.
    unclear = [one for one in bare if one.label == one.name and _is_unclear(one, tool)]
    if shown := unclear or bare:
        severity = None if unclear else Severity.INFO
        yield Hit(shown[0].pointer, severity=severity, names=listing(one.label for one in shown))


_THINGS = vocabulary("""
    user customer account project team order product group member assignee employee channel
    organization org person contact
""")
_BLANKS = vocabulary("data value input param arg option payload info obj item thing val")
_VAGUE = _THINGS | _BLANKS


def _is_ambiguous(parameter: Parameter) -> bool:
    if len(parameter.pieces) != 1 or parameter.label != parameter.name:
        return False
    word = parameter.name.lower() if parameter.name.lower() in _THINGS else parameter.last
    if word not in _VAGUE or not parameter.is_free_text or parameter.has("format"):
        return False
    explained = [
        term for term in meanings(words(parameter.text)) if term.isascii() or len(term) > 1
    ]
    return not set(explained) - meanings([stem(word)]) - {"対象"}


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{name}` could mean several things, and nothing says which.",
        "`{name}` は何通りにも解釈でき、どれなのか書かれていません。",
    ),
    why=Phrase(
        "A parameter's name leaves open what it holds. `user` may be an id, a name or an address.",
        "パラメーターの名前から中身が決まりません。`user` は ID にも名前にもアドレスにも読めます。",
    ),
    cure=Phrase(
        "Name it for what it holds, as in `user_id`, and give an example.",
        "`user_id` のように中身が分かる名前にし、例を添えてください。",
    ),
    bad=Example(sample("get_profile", user=Phrase("The user", "ユーザー"))),
    good=Example(sample("get_profile", user_id=Phrase("As in usr_12", "usr_12 の形式"))),
)
def ambiguous_parameter(tool: Subject) -> Iterator[Hit]:
    for parameter in filter(_is_ambiguous, tool.parameters):
        severity = Severity.INFO if _is_paired(parameter, tool) else None
        yield Hit(parameter.pointer, severity=severity, name=parameter.name)


_SHOWS_SHAPE = re.compile(
    r"[{:：]|\b(?:keys?|fields?|e\.g|example|such as|map|header|variable|includ|contain)|例|キー",
    re.I,
)


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{name}` takes an object, and its schema lists no keys.",
        "`{name}` はオブジェクトを取りますが、スキーマにキーが一つもありません。",
    ),
    why=Phrase(
        "An object parameter has no `properties`. The model invents the keys, and nothing checks "
        "them.",
        "オブジェクトのパラメーターに `properties` がありません。モデルがキーを創作し、"
        "検証もされません。",
    ),
    cure=Phrase(
        "List its keys in `properties`. If they really vary, say where to learn them.",
        "キーを `properties` に列挙してください。本当に可変なら、調べ方を書いてください。",
    ),
    bad=Example(sample("update_order", changes={"type": "object"})),
    good=Example(sample("update_order", changes={"type": "object", "properties": {"note": TEXT}})),
)
def shapeless_object(tool: Subject) -> Iterator[Hit]:
    for parameter in tool.parameters:
        listed = "array" in parameter.types
        schema = parameter.keywords.get("items") if listed else parameter.keywords
        if not isinstance(schema, dict) or (
            schema.get("type") != "object" and parameter.types != {"object"}
        ):
            continue
        if any(
            schema.get(key)
            for key in ("properties", "patternProperties", "$ref", "anyOf", "oneOf", "allOf")
        ):
            continue
        if schema.get("additionalProperties", True) in (True, {}):
            # A validator has to take what may be wrong.
            lenient = (
                not parameter.required
                or tool.verb == "validate"
                or _SHOWS_SHAPE.search(parameter.text.lstrip(":： "))
            )
            yield Hit(
                parameter.pointer, severity=Severity.INFO if lenient else None, name=parameter.label
            )


_SAYS_SOURCE = re.compile(
    r"\b(?:from|returned|obtain|found|find|see|use|via|e\.g|example|like|such as|format|url)"
    r"|[a-z]_[a-z]|例|取得|から|形式|検索|获取|如",
    re.I,
)
NAME_THE_SOURCE = Phrase(
    "Say in its description that `{source}` gives it.",
    "`{source}` で得られることを説明に書いてください。",
)
NO_SOURCE = Phrase(
    "Nothing says where `{name}` comes from, and no tool here lists or creates one.",
    "`{name}` の入手方法が書かれておらず、それを一覧・作成するツールもありません。",
)


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "Nothing says where `{name}` comes from.", "`{name}` の入手方法が書かれていません。"
    ),
    why=Phrase(
        "A required id has no stated source. A model that lacks one makes it up. It is only "
        "`info` when another tool on the shelf may well give it.",
        "必須の ID の入手方法が書かれていません。ID を知らないモデルは値をでっち上げます。"
        "シェルフの別のツールから得られそうな場合は `info` です。",
    ),
    cure=Phrase(
        "Say which tool returns it or where the user finds it, and give an example.",
        "どのツールが返すか、または利用者がどこで調べられるかを書き、例を添えてください。",
    ),
    bad=Example(sample("get_order", order_id=Phrase("The order's id", "注文 ID"))),
    good=Example(
        sample("get_order", order_id=Phrase("From search_orders", "search_orders で取得"))
    ),
)
def id_without_source(scope: Scope) -> Iterator[Hit]:
    for tools in scope.servers:
        finders = [
            tool
            for tool in tools
            if tool.verb in ("list", "search", "find", "create")
            or not any(one.required for one in tool.parameters)
        ]
        # A tool that needs no id may well return one.
        starters = [tool for tool in tools if not any(one.last == "id" for one in tool.parameters)]
        sources = {piece: tool for tool in reversed(finders) for piece in tool.pieces}
        for tool in tools:
            for one in tool.parameters:
                if one.last != "id" or not one.required or one.has("enum", "examples", "default"):
                    continue
                if _SAYS_SOURCE.search(one.text) or any(
                    other.name in tool.description for other in finders[:50]
                ):
                    continue
                source = sources.get("".join(one.pieces[-2:-1] or tool.pieces[-1:]))
                if source and source is not tool:
                    yield Hit(
                        one.pointer,
                        tool=tool,
                        severity=Severity.INFO,
                        cure=NAME_THE_SOURCE,
                        name=one.label,
                        source=source.name,
                    )
                elif any(other is not tool for other in (*finders[:2], *starters[:2])):
                    yield Hit(one.pointer, tool=tool, severity=Severity.INFO, name=one.label)
                else:
                    yield Hit(one.pointer, tool=tool, says=NO_SOURCE, name=one.label)
