import re
from collections.abc import Iterator

from dogudana.audit.rule import Example, Hit, rule, sample
from dogudana.audit.subject import Subject
from dogudana.core import Failure, Severity
from dogudana.schema.parameters import Parameter
from dogudana.text import Phrase

# Only as a label or a sentence of its own: "a path with an optional suffix" is not optional.
_OPTIONAL = re.compile(
    r"(?:^\W*|[(\[.] ?|, )(?:optional(?:[)\].:,]| -|$)|not used|unused|ignored\b)|^\W*optional "
    r"|\bif (?:omitted|not (?:provided|specified|given))|\bdefaults to\b|\(default:"
    r"|[(（、。](?:任意|オプション)[)）、。:]|省略(?:可|時|した|する)|未指定(?:時|の場合)|未使用|使用しません",
    re.I,
)
_REQUIRED = re.compile(
    r"(?:^\W*|[(\[]|\. )required(?:[)\].:]|$)|required for all\b|[(（【\[。]必須(?:[)）】\]。]|$)",
    re.I,
)
_REQUIRED_FOR = re.compile(r"required (?:for|when)([^.)]*)|([^。(（]*)(?:で|に|は|時)必須", re.I)
_CONDITION = re.compile(r"\b(?:if|when|unless|either|or)\b|場合|または|いずれか|どちらか", re.I)
NOT_REQUIRED = Phrase(
    "`{name}` is described as required, but `required` leaves it out, so a call without it passes.",
    "`{name}` は必須と説明されていますが `required` になく、省いた呼び出しも通ります。",
)
HAS_DEFAULT = Phrase(
    "`{name}` is required, so its default never applies.",
    "`{name}` は必須なので、既定値が使われることはありません。",
)


@rule(
    Severity.WARNING,
    Failure.WRONG_ARGUMENTS,
    says=Phrase(
        "`{name}` is required, but is described as one to leave out (“{text}”).",
        "`{name}` は必須ですが、省略できるかのように説明されています (「{text}」)。",
    ),
    why=Phrase(
        "The prose and the schema disagree on whether a parameter is needed. The model follows "
        "one, and the other refuses the call. A `default` that never applies is only `info`.",
        "パラメーターが必須かどうかについて、説明とスキーマが食い違っています。モデルが一方に従うと、"
        "もう一方に拒否されます。必須なのに `default` があるだけなら `info` です。",
    ),
    cure=Phrase(
        "Make `required` and the description agree.", "`required` と説明を一致させてください。"
    ),
    bad=Example(sample("get_order", shop=Phrase("The shop (optional)", "店舗 (省略可)"))),
    good=Example(sample("get_order", shop=Phrase("The shop's code", "店舗コード"))),
)
def contradicted_requirement(tool: Subject) -> Iterator[Hit]:
    for one in tool.outer:
        if not one.description and not one.passage.startswith((":", "：", "(")):
            told = ""  # A passing mention in the tool's description may be about anything.
        else:
            told = one.text
        if not one.required:
            if told and not one.has_default and _is_always_needed(one, tool):
                yield Hit(one.pointer, says=NOT_REQUIRED, kind="needed", name=one.name)
        elif not one.types & {"object", "array"} and (said := _OPTIONAL.search(told)):
            text = said[0].strip("()（）[].,:、。 -")
            yield Hit(one.pointer, kind="optional", name=one.name, text=text)
        elif one.keywords.get("default") is not None:
            yield Hit(one.pointer, says=HAS_DEFAULT, severity=Severity.INFO, name=one.name)


def _is_always_needed(parameter: Parameter, tool: Subject) -> bool:
    if "equired" not in parameter.text and "必須" not in parameter.text:
        return False
    if _REQUIRED.search(parameter.text):
        return not _CONDITION.search(parameter.text)
    if not (said := _REQUIRED_FOR.search(parameter.text)):
        return False
    named = set(re.findall(r"[\w-]+", said[0], re.A))
    lists = (one.keywords.get("enum") for one in tool.outer if one.required)
    return any(isinstance(jobs, list) and jobs and {*map(str, jobs)} <= named for jobs in lists)
