import re
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, listing, rule, sample
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity, compact
from dogudana.schema.walk import listed
from dogudana.text import Phrase

ONE_VALUE = Phrase(
    "`{name}` can only be {value}, so it offers no choice.",
    "`{name}` は {value} しか取れず、選ぶ余地がありません。",
)
DROP_IT = Phrase(
    "Allow the other values, or drop the parameter. In a shelf file, set `fixed`.",
    "ほかの値も許すか、パラメーターをなくしてください。シェルフファイルでは `fixed` を指定します。",
)
_STATES = Phrase("1: open, 2: shipped, 3: cancelled", "1: 受付、2: 発送済み、3: 取消")
_QUANTITY = re.compile(
    r"\b(?:number of|count|size|rate|version|days?|hours?|minutes?|seconds?|degrees?|pixels?|width"
    r"|height|scale|limit|year|month|quarter|level|rating|depth)\b"
    r"|[数率秒%]|(?<!区)[分日月年](?![類区])|時間|サイズ",
    re.I,
)


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "Nothing says what the codes of `{name}` ({values}) mean.",
        "`{name}` のコード ({values}) の意味が書かれていません。",
    ),
    why=Phrase(
        "An enum holds unexplained numbers, or a single value. The model picks a code by chance, "
        "and a client that fills every field can't turn off a switch that is only ever true. Any "
        "other single value is only `info`.",
        "enum の中身が説明のない数字か、値が一つだけです。モデルはコードを当てずっぽうで選び、"
        "全項目を埋めるクライアントは true しかないスイッチを切れません。"
        "それ以外の単一の値は `info` です。",
    ),
    cure=Phrase(
        "Use words as the values, or say what each code means.",
        "値を単語にするか、各コードの意味を書いてください。",
    ),
    bad=Example(sample("search_orders", status={"enum": [1, 2, 3]})),
    good=Example(sample("search_orders", status={"enum": [1, 2, 3], "description": _STATES})),
)
def unclear_enum(tool: Subject) -> Iterator[Hit]:
    for one in tool.parameters:
        own = listed(one.keywords, "enum")
        values = own or listed(one.keywords.get("items"), "enum")
        if not values or one.has("anyOf", "oneOf"):
            continue
        if len(own) == 1:
            is_stuck = isinstance(values[0], bool) and not one.required
            yield Hit(
                one.pointer,
                says=ONE_VALUE,
                cure=DROP_IT,
                severity=None if is_stuck else Severity.INFO,
                name=one.label,
                value=compact(values[0]),
            )
        elif _are_codes({str(value).removeprefix("-") for value in values}):
            said = set(re.findall(r"\d+", f"{one.text} {tool.description}"))
            is_quantity = _QUANTITY.search(f"{' '.join(one.pieces)} {one.text}")
            if len(said.intersection(map(str, values))) < 2 and not is_quantity:
                yield Hit(one.pointer, name=one.label, values=listing(values))


def _are_codes(values: set[str]) -> bool:
    return len(values) > 1 and values != {"0", "1"} and all(map(str.isdecimal, values))
