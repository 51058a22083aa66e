from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.rules.parameters import unless_seldom_sent
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.schema.prose import stated_range
from dogudana.text import Phrase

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
            severity = Severity.INFO if is_minor else unless_seldom_sent(parameter)
            yield Hit(parameter.pointer, severity=severity, name=parameter.label, text=text)
