"""Lets a call pass only with valid arguments, repaired where they can mean just one thing."""

import asyncio
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from dogudana.arguments.decode import UnreadableError, decode, plain
from dogudana.arguments.examples import example_for
from dogudana.arguments.messages import TOO_COMPLEX, barred_keys, faults_of, type_of
from dogudana.arguments.repair import Repaired, repair
from dogudana.core import Call, Category, Code, Json, Problem, Proceed, Result, Risk, Tool
from dogudana.schema.budget import MAX_SECONDS, STEPS_PER_SECOND, TooComplexError, time_limit
from dogudana.schema.validator import lenient_validator
from dogudana.schema.variants import InputSchema, dotted
from dogudana.text import Phrase, shorten

_MOST_SHOWN = 30
_MOST_NOTED = 100
_SECONDS_ON_LOOP = 0.02
"""A check that needs more CPU time starts again in a thread."""
_SURROGATE = re.compile("[\ud800-\udfff]")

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
SEND_LESS = Phrase(
    "Nothing was run. Send smaller or less deeply nested arguments. If small ones are refused too, "
    "the tool's author must simplify its schema.",
    "何も実行していません。引数を小さくするか、入れ子を浅くしてください。"
    "小さな引数でも拒否される場合は、ツールの作者がスキーマを単純にする必要があります。",
)
BROKEN_SCHEMA = Phrase(
    "The input schema of {tool} is broken, so no arguments can be checked. Nothing was run.",
    "{tool} の入力スキーマが壊れているため、引数を検証できません。何も実行していません。",
)
SEE_AUDIT = Phrase(
    "`dogudana audit` shows the tool's author what to fix.",
    "直す箇所は `dogudana audit` で確認できます。",
)
PARTLY_CHECKED = Phrase(
    "{tool}: arguments are not checked against the broken parts of its input schema: {places}",
    "{tool}: 入力スキーマの壊れた部分では引数を検証しません: {places}",
)
LEFT_OUT = Phrase(
    "The tool does not take null or an empty value for these arguments, so they were left out of "
    "the call. That does not clear them.",
    "これらの引数は null や空の値を受け付けないため、省いて呼び出しました。"
    "値を消去したことにはなりません。",
)

_schemas: WeakKeyDictionary[Tool, InputSchema] = WeakKeyDictionary()
# Not the loop's default pool, where slow checks would hold up the store.
_threads = ThreadPoolExecutor(2, "dogudana-validate")


@dataclass(slots=True)
class _Verdict:
    arguments: Repaired
    problem: Problem | None = None
    faults: list[str] = field(default_factory=list)


async def validate(call: Call, proceed: Proceed) -> Result:
    inputs = _schemas.get(call.tool)
    if inputs and _is_flat_and_valid(call.arguments, inputs):
        return await proceed(call)
    verdict = await _check_within_limit(call)
    repairs = verdict.arguments.repairs
    call.trace.repairs += ({"parameter": dotted(at), "kind": k} for at, k in repairs[:_MOST_NOTED])
    call.trace.faults += verdict.faults
    if verdict.problem:
        return Result.failed(verdict.problem)
    result = await proceed(replace(call, arguments=verdict.arguments.value))
    dropped = [shorten(dotted(path), 100) for path, kind in repairs if kind == "dropped_empty"]
    if dropped and call.tool.policy.risk is not Risk.READ:
        notice = {"left_out": dropped[:_MOST_SHOWN], "why_left_out": LEFT_OUT.say(call.language)}
        return replace(result, notices=(*result.notices, notice))
    return result


def _is_flat_and_valid(arguments: Json, inputs: InputSchema) -> bool:
    """The usual call: a few scalars under declared keys, which is within every limit."""
    if type(arguments) is not dict:
        return False
    size = 1
    for key, value in arguments.items():
        if key not in inputs.keys:
            return False
        size += len(key) + 1
        if type(value) is str and (value.isascii() or not _SURROGATE.search(value)):
            size += len(value)
        elif not (value is None or (type(value) in (bool, int, float) and abs(value) < 1e18)):
            return False
    is_quick = size * inputs.validator.cost.per_character <= _SECONDS_ON_LOOP * STEPS_PER_SECOND
    return is_quick and inputs.validator.compiled.is_valid(arguments)


async def _check_within_limit(call: Call) -> _Verdict:
    try:
        return _check(call, is_last_try=False)
    except TooComplexError:
        pass
    try:
        return await asyncio.get_running_loop().run_in_executor(_threads, _check, call, True)
    except TooComplexError:
        return _cannot_check(call, TOO_COMPLEX, SEND_LESS)


def _check(call: Call, is_last_try: bool) -> _Verdict:
    with time_limit(MAX_SECONDS if is_last_try else _SECONDS_ON_LOOP):
        inputs = _schemas.get(call.tool) or _compile(call)
        if inputs is None:
            return _cannot_check(call, BROKEN_SCHEMA, SEE_AUDIT)
        try:
            sent = _as_object(call.arguments)
            if _repair(call, sent, inputs, is_last_try):
                return _Verdict(sent)
        except UnreadableError as error:
            sent, places, sentences = Repaired({}), [], [error.message.say(call.language)]
        else:
            faults = faults_of(sent, inputs, call.language)
            places = [shorten(dotted(fault.path), 100) for fault in faults[:_MOST_NOTED]]
            sentences = [fault.sentence(call.language) for fault in faults[:_MOST_SHOWN]]
            sentences += [MORE.say(call.language)] * (len(faults) > _MOST_SHOWN)
        try:
            example = example_for(sent, inputs, call.tool.policy.secret)
        except TooComplexError:
            if not is_last_try:
                raise
            example = None
    hint = CALL_AGAIN.say(call.language, tool=call.tool.name)
    hint += "" if example is None else SEE_EXAMPLE.say(call.language)
    message = " ".join(sentences)
    problem = Problem(Code.INVALID_ARGUMENTS, Category.VALIDATION, message, hint, example=example)
    return _Verdict(sent, problem, list(dict.fromkeys(places)))


def _compile(call: Call) -> InputSchema | None:
    tool, policy = call.tool, call.tool.policy
    try:
        validator, broken = lenient_validator(tool.definition.input_schema or {})
    except TooComplexError:
        raise
    except ValueError:
        return None
    # A renamed parameter's old name is barred too: it would get past the overlay's rules.
    old_names = set(policy.renamed.values()) - tool.definition.parameters.keys()
    barred = ((policy.hidden | policy.fixed.keys()) - policy.renamed.keys()) | old_names
    inputs = InputSchema(validator, frozenset(barred))
    if broken:
        warning = PARTLY_CHECKED.say(call.language, tool=tool.name, places=", ".join(broken))
        logging.getLogger("dogudana").warning("%s", warning)
    return _schemas.setdefault(tool, inputs)


def _as_object(given: Json) -> Repaired:
    sent, exact = given, True
    if not isinstance(sent, str):
        sent = plain(sent)
    elif sent.strip():
        sent, exact = decode(sent)
    if isinstance(sent, dict):
        return Repaired(sent, [] if exact else [((), "decoded_json")])
    if sent is None or sent == [] or (isinstance(sent, str) and not sent.strip()):
        return Repaired({}, [] if given is None else [((), "no_arguments")])
    raise UnreadableError(NOT_AN_OBJECT(given=type_of(sent)))


def _repair(call: Call, sent: Repaired, inputs: InputSchema, is_last_try: bool) -> bool:
    """Updates `sent`, and says whether it may pass."""
    is_valid = inputs.validator.is_valid(sent.value)
    try:
        repaired = repair(sent.value, inputs.root, call.tool.name)
    except TooComplexError:
        # Valid arguments were only being searched for typos.
        if not (is_valid and is_last_try):
            raise
    else:
        sent.value = sent.absorb(repaired)
        if repaired.repairs:
            sent.value = plain(sent.value)  # Decoded text may have added depth.
            is_valid = inputs.validator.is_valid(sent.value)
    return is_valid and not sent.near_misses and not barred_keys(sent.value, inputs)


def _cannot_check(call: Call, why: Phrase, hint: Phrase) -> _Verdict:
    message = why.say(call.language, tool=call.tool.name)
    problem = Problem(Code.INVALID_ARGUMENTS, Category.VALIDATION, message, hint.say(call.language))
    return _Verdict(Repaired({}), problem)
