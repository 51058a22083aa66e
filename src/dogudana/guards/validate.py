"""Lets a call pass only with valid arguments, repaired where they can mean just one thing."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from dogudana.arguments.decode import UnreadableError, decode, plain
from dogudana.arguments.examples import example_for
from dogudana.arguments.messages import barred_keys, faults_of, type_of
from dogudana.arguments.repair import Repaired, repair
from dogudana.arguments.salvage import outline_of
from dogudana.core import Call, Category, Code, JsonObject, Problem, Proceed, Result, Tool
from dogudana.schema.variants import InputSchema, dotted
from dogudana.text import Phrase, shorten

_MOST_SHOWN = 30
_MOST_NOTED = 100

NOT_AN_OBJECT = Phrase(
    "The arguments must be one JSON object, not {given}.",
    "引数は{given}ではなく、一つの JSON オブジェクトにしてください。",
)
MORE = Phrase("There are more faults besides.", "ほかにも誤りがあります。")
CALL_AGAIN = Phrase(
    "Nothing was run. Call {tool} again with complete, corrected arguments.",
    "何も実行していません。引数を修正し、省略せずに {tool} を呼び直してください。",
)
SEE_EXAMPLE = Phrase(
    " `example` shows a valid form; put in the values that you mean.",
    "`example` は正しい形の例です。値は意図するものに置き換えてください。",
)

_outlines: WeakKeyDictionary[Tool, InputSchema] = WeakKeyDictionary()


async def validate(call: Call, proceed: Proceed) -> Result:
    inputs = _outlines.get(call.tool) or _outlines.setdefault(call.tool, _outline(call.tool))
    try:
        arguments = _as_object(call)
        if not _is_plainly_valid(arguments, inputs):
            repaired = repair(arguments, inputs.root, call.tool.name)
            if repaired.repairs:
                arguments = plain(repaired.value)  # Decoded text may have added depth.
            call.trace.repairs += (
                {"parameter": dotted(path), "kind": kind}
                for path, kind in repaired.repairs[:_MOST_NOTED]
            )
            if (
                repaired.near_misses
                or barred_keys(arguments, inputs)
                or not inputs.validator.is_valid(arguments)
            ):
                return _refusal(call, inputs, _report(call, inputs, repaired), repaired)
    except UnreadableError as error:
        return _refusal(call, inputs, error.message.say(call.language), Repaired({}))
    return await proceed(
        call if arguments is call.arguments else replace(call, arguments=arguments)
    )


def _outline(tool: Tool) -> InputSchema:
    """A renamed parameter's old name is barred too: it would get past the overlay's rules."""
    policy = tool.policy
    old_names = set(policy.renamed.values()) - tool.definition.parameters.keys()
    barred = ((policy.hidden | policy.fixed.keys()) - policy.renamed.keys()) | old_names
    return outline_of(tool.definition.input_schema, frozenset(barred), tool.name)


def _as_object(call: Call) -> JsonObject:
    sent, exact = call.arguments, True
    if not isinstance(sent, str):
        sent = plain(sent)
    elif sent.strip():
        sent, exact = decode(sent)
    if isinstance(sent, dict):
        if not exact:
            call.trace.repairs.append({"parameter": "", "kind": "decoded_json"})
        return sent
    if sent is None or sent == [] or (isinstance(sent, str) and not sent.strip()):
        if call.arguments is not None:
            call.trace.repairs.append({"parameter": "", "kind": "no_arguments"})
        return {}
    raise UnreadableError(NOT_AN_OBJECT(given=type_of(sent)))


def _is_plainly_valid(arguments: JsonObject, inputs: InputSchema) -> bool:
    """The usual call, which has nowhere for a misspelt key to hide."""
    variants = inputs.root.variants
    return (
        len(variants) == 1
        and arguments.keys() <= variants[0].properties.keys()
        and {dict, list}.isdisjoint(map(type, arguments.values()))
        and inputs.validator.is_valid(arguments)
    )


def _report(call: Call, inputs: InputSchema, repaired: Repaired) -> str:
    faults = faults_of(repaired, inputs, call.language)
    paths = (shorten(dotted(fault.path), 100) for fault in faults[:_MOST_NOTED])
    call.trace.faults += dict.fromkeys(paths)
    sentences = [fault.sentence(call.language) for fault in faults[:_MOST_SHOWN]]
    return " ".join(sentences + [MORE.say(call.language)] * (len(faults) > _MOST_SHOWN))


def _refusal(call: Call, inputs: InputSchema, message: str, sent: Repaired) -> Result:
    example = example_for(sent, inputs, call.tool.policy.secret)
    hint = CALL_AGAIN.say(call.language, tool=call.tool.name)
    if example is not None:
        hint += SEE_EXAMPLE.say(call.language)
    problem = Problem(Code.INVALID_ARGUMENTS, Category.VALIDATION, message, hint, example=example)
    return Result.failed(problem)
