"""The schema leaves no room for a wrong value."""

import re
from collections.abc import Iterator
from contextlib import suppress

from dogudana.audit.example import Example, sample
from dogudana.audit.rule import Hit, listing, rule, shelf_rule
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Failure, Json, Severity, compact
from dogudana.inference.patterns import Clued
from dogudana.schema.parameters import Parameter
from dogudana.schema.prose import stated_choices, stated_range
from dogudana.schema.validator import validator_for
from dogudana.schema.walk import DEFINITIONS, listed
from dogudana.text import Phrase, shorten
from dogudana.text.words import vocabulary

_NEVER_CLOSED = vocabulary("id identifier path file url query date keyword text content message")
_STATUSES = Phrase("One of: open, shipped, cancelled", "open、shipped、cancelled のいずれか")


@shelf_rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "The choices for `{name}` ({values}) are only in prose; the schema takes any value.",
        "`{name}` の選択肢 ({values}) が文章にしかなく、スキーマはどんな値でも通します。",
    ),
    why=Phrase(
        "A parameter's choices are listed only in prose. Neither the provider nor a validator can "
        "hold the model to them. It is only `info` when there is a default.",
        "選択肢が文章にしか書かれていません。プロバイダーも検証も、"
        "モデルにそれを守らせられません。既定値がある場合は `info` です。",
    ),
    cure=Phrase("List them in `enum`.", "`enum` に列挙してください。"),
    bad=Example(sample("search_orders", status=_STATUSES)),
    good=Example(sample("search_orders", status={"enum": ["open", "shipped", "cancelled"]})),
)
def choices_in_prose(scope: Scope) -> Iterator[Hit]:
    # A list of tools says where the value comes from, not what it may be.
    tools = {tool.name for tool in scope.tools}
    for tool in scope.tools:
        for one in tool.parameters:
            is_open = one.types and one.is_free_text and one.last not in _NEVER_CLOSED
            if is_open and not tools.issuperset(values := stated_choices(one.text)):
                severity = _unless_seldom_sent(one)
                said = listing(values)
                yield Hit(one.pointer, tool=tool, severity=severity, name=one.label, values=said)


def _unless_seldom_sent(parameter: Parameter) -> Severity | None:
    """A model mostly leaves out what has a default, and so seldom gets it wrong."""
    return Severity.INFO if parameter.has_default and not parameter.required else None


_UP_TO_100 = Phrase("Orders a page, at most 100", "1 ページの件数 (最大 100)")


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "The range of `{name}` (“{text}”) is only in prose; the schema sets no `maximum`.",
        "`{name}` の範囲 (「{text}」) が文章にしかなく、スキーマに `maximum` がありません。",
    ),
    why=Phrase(
        "A number's range is stated only in prose. A value outside it reaches the tool. It is "
        "only `info` when there is a default, for a page's size, or inside an argument.",
        "数値の範囲が文章にしか書かれていません。範囲外の値がそのままツールに届きます。"
        "既定値がある場合、ページの件数、引数の中の項目では `info` です。",
    ),
    cure=Phrase("Set `minimum` and `maximum`.", "`minimum` と `maximum` を指定してください。"),
    bad=Example(sample("search_orders", limit={"type": "integer", "description": _UP_TO_100})),
    good=Example(
        sample(
            "search_orders", limit={"type": "integer", "maximum": 100, "description": _UP_TO_100}
        )
    ),
)
def range_in_prose(tool: Subject) -> Iterator[Hit]:
    for parameter in tool.parameters:
        is_open = parameter.is_number and not parameter.has("maximum", "exclusiveMaximum", "enum")
        if is_open and (text := stated_range(parameter.text)):
            is_minor = parameter.label != parameter.name or parameter.has("default")
            is_minor = is_minor or "page" in parameter.pieces  # APIs clamp a page's size.
            severity = Severity.INFO if is_minor else _unless_seldom_sent(parameter)
            yield Hit(parameter.pointer, severity=severity, name=parameter.label, text=text)


_MOMENTS = vocabulary("date datetime time timestamp deadline birthday")
_EDGES = vocabulary("at from to start end after before since until day due when in out on")
_SAYS_DATE = re.compile(r"^[^.。]{0,25}(?:\b[Dd]ate\b|日付|日時|年月日|開始日|終了日)")
_SHOWS_FORMAT = re.compile(r"yy|iso|rfc|unix|epoch|\d{4}|hh:|natural|e\.g|example|例", re.I)
FORMAT_IN_PROSE = Phrase(
    "The format of `{name}` is only in prose.", "`{name}` の形式が文章にしか書かれていません。"
)


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{name}` is a date or time, and nothing says in what format.",
        "`{name}` は日付か時刻ですが、形式がどこにも書かれていません。",
    ),
    why=Phrase(
        "A date has no format. The model may send 03/04/2026, a timestamp or “tomorrow”.",
        "日付に形式がありません。モデルは 03/04/2026 やタイムスタンプ、"
        "「明日」などを送りかねません。",
    ),
    cure=Phrase(
        "Set `format` to `date` or `date-time`, or give a `pattern` and an example.",
        "`format` を `date` か `date-time` にするか、`pattern` と例を書いてください。",
    ),
    bad=Example(sample("search_orders", start_date=Phrase("The first day", "最初の日"))),
    good=Example(sample("search_orders", start_date={"type": "string", "format": "date"})),
)
def missing_format(tool: Subject) -> Iterator[Hit]:
    for one in tool.parameters:
        if not one.is_free_text or one.has("format", "examples") or not _is_moment(one):
            continue
        if _SHOWS_FORMAT.search(f"{one.text} {one.keywords.get('default')} {tool.description}"):
            yield Hit(one.pointer, says=FORMAT_IN_PROSE, severity=Severity.INFO, name=one.label)
        else:
            # A field inside an argument mirrors an API's record, which nearly always takes ISO.
            severity = None if one.label == one.name else Severity.INFO
            yield Hit(one.pointer, severity=severity, name=one.label)


def _is_moment(parameter: Parameter) -> bool:
    if parameter.last in _EDGES:
        told = "date" in parameter.pieces or parameter.name in ("since", "until")
        return told or bool(_SAYS_DATE.search(parameter.text))
    return parameter.last in _MOMENTS


_MEASURES = vocabulary("timeout duration delay interval ttl distance weight amount price timestamp")
_DRAWN = vocabulary("font stroke edge")
_SHOWS_UNIT = re.compile(
    r"(?<![a-z])(?:(?:sec|second|ms|min|minute|hour|day|week|month|year|km|mile|kg|lb|pound|pixel"
    r"|px|point|inch|inche|cent|dollar|usd|eur|euro|yen|jpy|unit|token|sat|satoshi|wei)s?(?![a-z])"
    r"|milli|micro|nano|kilo|gram|met(?:er|re)|currenc|unix|epoch|normali[sz]ed|fraction)|byte"
    r"|[%$秒分日円米]|時間|メートル|単位|单位",
    re.I,
)


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{name}` is a quantity with no unit.", "`{name}` は量を表しますが、単位がありません。"
    ),
    why=Phrase(
        "A quantity has no unit. Seconds or milliseconds, dollars or cents: the wrong guess passes "
        "every check.",
        "量に単位がありません。秒かミリ秒か、ドルかセントかを取り違えても、"
        "検証は通ってしまいます。",
    ),
    cure=Phrase(
        "Put the unit in the name, as in `timeout_seconds`, or in the description.",
        "`timeout_seconds` のように名前に単位を入れるか、説明に書いてください。",
    ),
    bad=Example(sample("wait_for_job", timeout={"type": "number"})),
    good=Example(sample("wait_for_job", timeout_seconds={"type": "number"})),
)
def missing_unit(tool: Subject) -> Iterator[Hit]:
    for one in tool.parameters:
        is_measure = one.last in _MEASURES and one.is_number and not one.has("enum")
        if is_measure and _DRAWN.isdisjoint([*one.pieces, *tool.pieces]):
            named = " ".join(
                other.name for other in tool.parameters if other.last in ("unit", "currency")
            )
            if not _SHOWS_UNIT.search(f"{one.text} {named} {tool.description}"):
                # A shop's prices are in its own currency, but money that moves may be in cents.
                # A default or a maximum shows the scale: a timeout of 30 is not in milliseconds.
                evident = one.last == "price" or any(map(one.keywords.get, ("default", "maximum")))
                yield Hit(one.pointer, severity=Severity.INFO if evident else None, name=one.label)


_ONLY_TYPED = vocabulary("type title description default example examples")
_FITTING = [
    ("string", str),
    ("boolean", bool),
    ("integer", int),
    ("number", int),
    ("number", float),
]
_SAMPLE_KEYWORDS = vocabulary("default example examples")
_JSON_TEXT = Clued(
    r"(?<!or )json[- ](?:string|encoded|formatted|object|array)|(?:stringified|serialized|as|in) "
    r"(?:a )?json\b"
    r"|JSON ?(?:文字列|形式|字符串|で|配列)"
    r"|^[^\[{]{0,40}(?:例|e\.g\.|example)[:：,]? ?(?:\[\"|\{\")"
    r"|^.{0,40} - \w+ \((?:str|int)\b",
    re.I,
    clues='json|["|{"| (str| (int',
)


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{name}` is declared a string, but is described as holding an object or a list.",
        "`{name}` は文字列型ですが、説明ではオブジェクトやリストを渡すことになっています。",
    ),
    why=Phrase(
        "Structured data travels inside a string. The model must escape it by hand, and no schema "
        "checks what is inside.",
        "構造のあるデータを文字列に入れて渡しています。モデルは自力でエスケープする必要があり、"
        "中身はスキーマで検証されません。",
    ),
    cure=Phrase(
        "Declare it as an object or an array, with a schema for its parts.",
        "オブジェクトか配列として宣言し、中身のスキーマを書いてください。",
    ),
    bad=Example(sample("search_orders", filters=Phrase("A JSON string", "条件の JSON 文字列"))),
    good=Example(sample("search_orders", tags={"type": "array", "items": {"type": "string"}})),
)
def json_in_string(tool: Subject) -> Iterator[Hit]:
    for one in tool.parameters:
        is_place = one.last in ("path", "file", "url", "format", "code", "content")
        if (
            one.types == {"string"}
            and not one.has("enum")
            and not is_place
            and _JSON_TEXT.search(one.text)
        ):
            yield Hit(one.pointer, name=one.label)


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{keyword}` of `{name}` holds {value}, which its own schema refuses.",
        "`{name}` の `{keyword}` の値 {value} は、そのスキーマ自身に違反しています。",
    ),
    why=Phrase(
        "A default or an example breaks its own schema. Models copy them, and the call is refused. "
        "A `null` default, which usually means “optional”, is only `info`.",
        "既定値や例が自身のスキーマに違反しています。モデルはそれをまねし、呼び出しが拒否されます。"
        "「省略可」の意味で使われがちな既定値 `null` は `info` です。",
    ),
    cure=Phrase(
        "Correct the value or the schema, whichever is wrong.",
        "値とスキーマのうち、誤っているほうを直してください。",
    ),
    bad=Example(sample("search_orders", limit={"type": "string", "default": 20})),
    good=Example(sample("search_orders", limit={"type": "integer", "default": 20})),
)
def invalid_sample(tool: Subject) -> Iterator[Hit]:
    root = tool.definition.input_schema
    for pointer, schema in tool.schemas:
        if schema is not root and _SAMPLE_KEYWORDS.isdisjoint(schema):
            continue
        samples = [("examples", value) for value in listed(schema, "examples")]
        samples += [(key, schema[key]) for key in ("default", "example") if key in schema]
        if schema is root:
            given = listed(tool.definition.extra, "input_examples")
            samples += [("input_examples", value) for value in given]
        for keyword, value in _refused(samples, schema, root):
            yield Hit(
                f"/{keyword}" if keyword == "input_examples" else f"{pointer}/{keyword}",
                severity=Severity.INFO if value is None else None,
                keyword=keyword,
                name=pointer.rpartition("/")[2],
                value=shorten(compact(value), 60),
            )


def _refused(samples: list[tuple[str, Json]], schema: Json, root: Json) -> list[tuple[str, Json]]:
    if _ONLY_TYPED.issuperset(schema):
        # Most defaults are plainly of their type, and building a validator is slow.
        samples = [one for one in samples if (schema.get("type"), type(one[1])) not in _FITTING]
    # A schema that does not compile is another rule's matter.
    with suppress(ValueError):
        if samples:
            shared = {key: root[key] for key in (*DEFINITIONS, "$schema") if key in root}
            accepts = validator_for(shared | schema).is_valid
            return [(keyword, value) for keyword, value in samples if not accepts(value)]
    return []
