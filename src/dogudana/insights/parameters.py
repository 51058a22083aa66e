"""Parameters that are often wrong, or often repaired."""

from collections import Counter
from collections.abc import Iterator, Sequence

from dogudana.core import Failure, JsonObject, Language, Tool, compact
from dogudana.insights.evidence import FEWEST, Evidence
from dogudana.insights.insight import Insight, extended, parameter_overlay, telling
from dogudana.schema.walk import alternatives, required_of, types_of
from dogudana.store.call_search import Logged
from dogudana.text import Phrase, nearest, shorten

OFTEN = 0.05

WRONG = Phrase(
    "`{parameter}` of {tool} was wrong or missing in {count:,} of {calls:,} calls.",
    "{tool} の `{parameter}` は、{calls:,} 回中 {count:,} 回、誤っているか欠けていました。",
)
INVENTED = Phrase(
    "{tool} has no `{parameter}`, yet was sent it in {count:,} of {calls:,} calls.",
    "{tool} に `{parameter}` はありませんが、{calls:,} 回中 {count:,} 回送られました。",
)
REPAIRED = Phrase(
    "`{parameter}` of {tool} had to be repaired in {count:,} of {calls:,} calls, mostly as {how}.",
    "{tool} の `{parameter}` は、{calls:,} 回中 {count:,} 回、修復が必要でした（主に {how}）。",
)
SPELL_OUT = Phrase(
    "Put its form into words where the model reads, and add a real example.",
    "モデルが読む説明に形式を明記し、実際の例も添えてください。",
)
RENAME = Phrase(
    "Call `{meant}` by the name that models reach for.",
    "`{meant}` を、モデルが使おうとする名前に変えてください。",
)
LIST_THEM = Phrase(
    "Say which parameters there are, or add this one to the tool.",
    "使えるパラメーターを明記するか、ツールにこのパラメーターを追加してください。",
)
REQUIRED = Phrase("Required. ", "必須です。")
SEND = Phrase("Send a JSON {form}.", "JSON の {form} で送ってください。")
OR = Phrase(" or ", " か ")
TAKES_ONLY = Phrase("It takes only: {names}.", "使えるパラメーター: {names}。")
TAKES_NONE = Phrase("It takes no parameters.", "パラメーターはありません。")

_LIMITS = ("enum", "format", "pattern", "minimum", "exclusiveMinimum", "maximum")
_SIZES = ("exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems", "required")


def wrong_parameters(evidence: Evidence) -> Iterator[Insight]:
    for tool, figures in evidence.used():
        calls = evidence.by_tool[tool.name]
        refused = [{_top(path) for path in call.faults} - {""} for call in calls if call.faults]
        for name, count in Counter(name for names in refused for name in names).items():
            if count < max(FEWEST, OFTEN * figures.calls):
                continue
            says = WRONG if name in tool.definition.parameters else INVENTED
            message = says(parameter=name, tool=tool.name, count=count, calls=figures.calls)
            if says is WRONG:
                advice, change = SPELL_OUT(), _spelt_out(tool, name, evidence.language)
            elif count > figures.calls / 2 and (meant := _meant(tool, name, refused)):
                advice, change = RENAME(meant=meant), parameter_overlay(tool, meant, name=name)
            else:
                names = ", ".join(tool.definition.parameters)
                sentence = (TAKES_ONLY if names else TAKES_NONE).say(evidence.language, names=names)
                advice, change = LIST_THEM(), telling(tool, sentence)
            yield Insight(
                "wrong-parameter",
                Failure.WRONG_ARGUMENTS,
                tool.name,
                count,
                message,
                advice,
                change,
            )


def repaired_parameters(evidence: Evidence) -> Iterator[Insight]:
    for tool, figures in evidence.used():
        for name, kinds in _repairs(evidence.by_tool[tool.name]).items():
            count, how = kinds.total(), kinds.most_common(1)[0][0]
            if name in tool.definition.parameters and count >= max(FEWEST, OFTEN * figures.calls):
                yield Insight(
                    "repaired-parameter",
                    Failure.WRONG_ARGUMENTS,
                    tool.name,
                    count,
                    REPAIRED(
                        parameter=name, tool=tool.name, count=count, calls=figures.calls, how=how
                    ),
                    SPELL_OUT(),
                    _spelt_out(tool, name, evidence.language),
                )


def _top(path: str) -> str:
    """Overlays reach only top-level parameters."""
    return path.partition(".")[0]


def _repairs(calls: Sequence[Logged]) -> dict[str, Counter[str]]:
    """A parameter counts once a call, however many of its items were repaired."""
    found: dict[str, Counter[str]] = {}
    for call in calls:
        if call.repairs:
            for name, kind in {_top(r["parameter"]): r["kind"] for r in call.repairs}.items():
                found.setdefault(name, Counter())[kind] += 1
    return found


def _meant(tool: Tool, invented: str, refused: Sequence[set[str]]) -> str | None:
    """The one parameter that was missing whenever this was sent, or one spelt much like it."""
    declared = tool.definition.parameters
    beside = set(declared).intersection(*(names for names in refused if invented in names))
    if len(beside) == 1:
        return beside.pop()
    return next(iter(nearest(invented, declared, limit=1)), None)


def _spelt_out(tool: Tool, name: str, language: Language) -> JsonObject:
    root, schema = tool.definition.input_schema, tool.definition.parameters[name]
    typed = (one for one in alternatives(schema, root) if one.keys() & {"type", "enum"})
    forms = [_form(one) for one in typed if one.get("type") != "null"]
    sentence = SEND.say(language, form=OR.say(language).join(forms) or "value")
    if name in required_of(root):
        sentence = REQUIRED.say(language) + sentence
    known = schema.get("description", "") if isinstance(schema, dict) else ""
    description = extended(str(known), sentence)
    return parameter_overlay(tool, name, description=description) if description else {}


def _form(schema: JsonObject) -> str:
    """As `integer (minimum 1, maximum 50)`."""
    kind = "/".join(types_of(schema)) or "value"
    limits = ", ".join(
        f"{key} {value if isinstance(value, str) else shorten(compact(value), 300)}"
        for key in (*_LIMITS, *_SIZES)
        if (value := schema.get(key)) is not None
    )
    return f"{kind} ({limits})" if limits else kind
