import re
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.schema.parameters import Parameter
from dogudana.text import Phrase

_COUNT = re.compile(r"limit|per_page|page_size|(?:\w+_)?count|(?:max|num)_(?:result|item|row)")
_SWITCH = re.compile(r"(?:is|has)_\w+")
_TRUE_OR_FALSE = re.compile(r"true\W{0,2} ?(?:/|or|か|または) ?\W?false\W*$", re.I)
_WORDS_ONLY = {"title", "description", "default"}
_SAYS_ANY = re.compile(r"\bany\b|任意の", re.I)
NUMBER = Phrase("a number", "数値")
SWITCH = Phrase("true or false", "真偽値")
NO_TYPE = Phrase(
    "`{name}` has no type, so any value passes, and a list or an object may come as a string.",
    "`{name}` には型がなく、どんな値でも通ります。"
    "リストやオブジェクトが文字列で届くこともあります。",
)
NO_ITEM_TYPE = Phrase(
    "`{name}` is a list whose items have an empty schema, so nothing checks their type or keys.",
    "`{name}` はリストですが要素のスキーマが空で、型もキーも検証されません。",
)


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{name}` holds {what} but is declared a string, so the natural value is refused and any "
        "text passes.",
        "`{name}` は{what}なのに文字列型です。自然な値は拒否され、どんな文字列でも通ります。",
    ),
    why=Phrase(
        "A parameter's type is missing, or is not that of its value. The model guesses the form, "
        "and no validator catches a wrong guess.",
        "パラメーターの型がないか、値の型と合っていません。モデルは形を推測し、"
        "間違えても検証で止まりません。",
    ),
    cure=Phrase(
        "Declare the real type: `integer`, `boolean`, or `items` with their `properties`.",
        "`integer`、`boolean`、`properties` つきの `items` など、本来の型を宣言してください。",
    ),
    bad=Example(sample("search_orders", limit={"type": "string"})),
    good=Example(sample("search_orders", limit={"type": "integer"})),
)
def loose_type(tool: Subject) -> Iterator[Hit]:
    for one in tool.outer:
        if one.types == {"array"} and one.keywords.get("items") in ({}, True):
            # A list that is described and sketches no record may really take anything.
            if not one.text or "{" in one.text:
                yield Hit(one.pointer, says=NO_ITEM_TYPE, name=one.name)
        elif one.keywords.keys() <= _WORDS_ONLY and one.last != "value":
            if (one.required or not one.text) and not _SAYS_ANY.search(one.text):
                yield Hit(one.pointer, says=NO_TYPE, name=one.name)
        elif one.types == {"string"} and one.is_free_text and (what := _really(one)):
            yield Hit(one.pointer, name=one.name, what=what())


def _really(parameter: Parameter) -> Phrase | None:
    name = "_".join(parameter.pieces)
    if _SWITCH.fullmatch(name) or _TRUE_OR_FALSE.search(parameter.text):
        return SWITCH
    return NUMBER if _COUNT.fullmatch(name) else None
