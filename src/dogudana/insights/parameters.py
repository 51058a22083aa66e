"""Parameters that are often wrong, or often repaired."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from dogudana.arguments.messages import UNKNOWN
from dogudana.core import Failure, JsonObject, Language, Tool, compact
from dogudana.insights.evidence import FEWEST, Evidence
from dogudana.insights.insight import Insight, extended, parameter_overlay, says, telling
from dogudana.schema.walk import alternatives, required_of, types_of
from dogudana.store.call_search import Logged
from dogudana.text import Message, Phrase, nearest, shorten

OFTEN = 0.05

WRONG = Phrase(
    "`{parameter}` of {tool} was wrong or missing in {count:,} of {calls:,} calls.",
    "{tool} の `{parameter}` は、{calls:,} 回中 {count:,} 回、誤っているか欠けていました。",
)
INVENTED = Phrase(
    "{tool} has no `{parameter}`, yet was sent it in {count:,} of {calls:,} calls.",
    "{tool} に `{parameter}` はありませんが、{calls:,} 回中 {count:,} 回送られました。",
)
WAS_INVENTED = Phrase(
    "{tool} was sent `{parameter}` before it had one, in {count:,} of {calls:,} calls.",
    "{tool} に `{parameter}` がなかった時期に、{calls:,} 回中 {count:,} 回送られました。",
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
REQUIRED = Phrase("Required. {send}", "必須です。{send}")
SEND = Phrase("Send a JSON {form}.", "JSON の {form} で送ってください。")
# "A JSON string" would be read as JSON inside a string.
SEND_TEXT = Phrase("Send a plain {form}.", "{form} で送ってください。")
TAKES_ONLY = Phrase("It takes only: {names}.", "使えるパラメーター: {names}。")
TAKES_NONE = Phrase("It takes no parameters.", "パラメーターはありません。")

_LIMITS = ("enum", "format", "pattern", "minimum", "exclusiveMinimum", "maximum")
_SIZES = ("exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems", "required")


def wrong_parameters(evidence: Evidence) -> Iterator[Insight]:
    for tool, figures in evidence.used():
        declared = tool.definition.parameters
        refused = [_faults(call) for call in evidence.by_tool[tool.name] if call.faults]
        counts = Counter(fault for faults in refused for fault in faults.items())
        for (name, was_unknown), count in counts.items():
            # One that was known and is gone has been renamed or hidden since.
            if count < max(FEWEST, OFTEN * figures.calls) or not (was_unknown or name in declared):
                continue
            seen, change = INVENTED, {}
            if not was_unknown:
                seen, advice, change = WRONG, SPELL_OUT(), _spelt_out(tool, name, evidence.language)
            elif name in declared:
                seen, advice = WAS_INVENTED, LIST_THEM()
            elif count > figures.calls / 2 and (meant := _meant(tool, name, refused)):
                advice, change = RENAME(meant=meant), parameter_overlay(tool, meant, name=name)
            else:
                sentence = TAKES_ONLY(names=", ".join(declared)) if declared else TAKES_NONE()
                advice, change = LIST_THEM(), telling(tool, sentence, evidence.language)
            yield Insight(
                "wrong-parameter",
                Failure.WRONG_ARGUMENTS,
                tool.name,
                count,
                seen(parameter=name, tool=tool.name, count=count, calls=figures.calls),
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


def _faults(call: Logged) -> dict[str, bool]:
    """The parameters at fault, and whether each was unknown to the tool as it was then."""
    unknown = "|".join(re.escape(UNKNOWN.say(language, guess="")) for language in ("en", "ja"))
    invented = re.findall(rf"`([^`]+)` ?(?:{unknown})", call.message or "")
    return {name: name in invented for name in map(_top, call.faults or ()) if name}


def _repairs(calls: Sequence[Logged]) -> dict[str, Counter[str]]:
    """A parameter counts once a call, however many of its items were repaired."""
    found: dict[str, Counter[str]] = {}
    for call in calls:
        if call.repairs:
            for name, kind in {_top(r["parameter"]): r["kind"] for r in call.repairs}.items():
                found.setdefault(name, Counter())[kind] += 1
    return found


def _meant(tool: Tool, invented: str, refused: Sequence[dict[str, bool]]) -> str | None:
    """The one parameter that was missing whenever this was sent, or one spelt much like it."""
    own = tool.offer.definition.parameters
    if invented in own:
        return None  # The shelf file has hidden it, or renamed it.
    declared = [n for n in tool.definition.parameters if tool.policy.renamed.get(n, n) in own]
    beside = set(declared).intersection(*(names for names in refused if invented in names))
    if len(beside) == 1 and beside <= {*required_of(tool.definition.input_schema)}:
        return beside.pop()
    return next(iter(nearest(invented, declared, limit=1, cutoff=0.8)), None)


def _spelt_out(tool: Tool, name: str, language: Language) -> JsonObject:
    root, schema = tool.definition.input_schema, tool.definition.parameters[name]
    typed = [one for one in alternatives(schema, root) if one.keys() & {"type", "enum"}]
    forms = [_form(one) for one in typed if one.get("type") != "null"]
    is_text = {kind for one in typed for kind in types_of(one)} - {"null"} == {"string"}
    form = Phrase("{en}", "{ja}")(en=" or ".join(forms), ja=" か ".join(forms))
    sentence: Message = (SEND_TEXT if is_text else SEND)(form=form if forms else "value")
    known = str(schema.get("description", "")) if isinstance(schema, dict) else ""
    if says(known, sentence):
        return {}
    if name in required_of(root):
        sentence = REQUIRED(send=sentence)
    return parameter_overlay(tool, name, description=extended(known, sentence.say(language)))


def _form(schema: JsonObject) -> str:
    """As `integer (minimum 1, maximum 50)`."""
    kind = "/".join(types_of(schema)) or "value"
    limits = ", ".join(
        f"{key} {value if isinstance(value, str) else shorten(compact(value), 300)}"
        for key in (*_LIMITS, *_SIZES)
        if (value := schema.get(key)) is not None
    )
    return f"{kind} ({limits})" if limits else kind
