"""A repeat of an action gets the first result, and the tool does not run again."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from dataclasses import asdict, replace
from decimal import Decimal
from typing import TYPE_CHECKING

from dogudana.core import (
    Call,
    Category,
    Code,
    Json,
    Problem,
    Proceed,
    Result,
    digest,
    dump_json,
    load_json,
)
from dogudana.guards.storage import Storage
from dogudana.schema.walk import alternatives, types_of
from dogudana.store import tables
from dogudana.text import Phrase, moment

if TYPE_CHECKING:
    from dogudana.store.keys import Held

POLL_SECONDS = 0.05

REPEAT = Phrase(
    "This call already ran at {at}, and was not run again. This is its result from then.",
    "この呼び出しは {at} に実行済みのため、再実行していません。これはそのときの結果です。",
)
SETTLED = Phrase("{outcome} Its result was lost.", "{outcome}結果は残っていません。")
CONFLICT = Phrase(
    "{tool} was already called at {at} with the same {key} but other arguments.",
    "{tool} は {at} に、同じ {key} と別の引数で呼び出されています。",
)
CALLERS_KEY = Phrase("idempotency key", "冪等キー")
CONFLICT_HINT = Phrase(
    "Nothing was run. Check what the first call did. If a second action is really meant, tell "
    "the user.",
    "何も実行していません。最初の呼び出しの結果を確認してください。"
    "本当にもう一度必要なら、ユーザーに伝えてください。",
)
ANOTHER_CALLERS = Phrase(
    "Another caller has already made this {tool} call, and it is made only once.",
    "この {tool} の呼び出しは別の呼び出し元がすでに行っており、実行は一度だけです。",
)
TELL_THE_USER = Phrase(
    "Nothing was run, and the result is theirs alone. Tell the user.",
    "何も実行していません。結果はその呼び出し元だけのものです。ユーザーに伝えてください。",
)
IN_DOUBT = Phrase(
    "The same action was started at {at}. {outcome}", "同じ操作が {at} に開始されました。{outcome}"
)
SETTLE_IT = Phrase(
    "Do not repeat it. Ask the user to check, and to record the answer in the console or with "
    "`dogudana settle {id}`.",
    "繰り返さないでください。ユーザーに確認を頼み、結果をコンソールか `dogudana settle {id}` で"
    "記録してもらってください。",
)
RUNNING = Phrase(
    "The same action was started at {at}, and is still running.",
    "同じ操作が {at} に開始され、まだ実行中です。",
)
ASK_LATER = Phrase(
    "Repeat this call later to get its result. It will not run twice.",
    "後でこの呼び出しを繰り返すと結果を得られます。二重には実行されません。",
)


async def once(call: Call, proceed: Proceed, *, storage: Storage) -> Result:
    # The tool's own dry run is no action.
    if call.trace.dry_run or not (call.tool.policy.once or call.idempotency_key):
        return await proceed(call)

    call = replace(call, once_keys=keys_of(call, storage.shelf))
    deadline = time.monotonic() + call.tool.policy.timeout
    while True:
        first = await asyncio.to_thread(earlier_action, call, storage)
        call.trace.first_id = first.call_id if first else None
        if first is None or can_resume(call, first):
            try:
                return await proceed(replace(call, resumes=first.call_id) if first else call)
            except tables.keys.KeyTakenError:
                continue
        if first.is_running and _is_same(call, first) and time.monotonic() < deadline:
            await asyncio.sleep(max(POLL_SECONDS, min(1, (time.time() - first.started_at) / 10)))
        elif refusal := refusal_for(call, first):
            return Result.failed(refusal)
        else:
            if others := [key for key in call.once_keys if key != first.key]:
                await asyncio.to_thread(tables.keys.alias, storage.store(), first, others)
            return _replayed(call, first)


def keys_of(call: Call, shelf: str) -> tuple[str, ...]:
    """The one for `once` comes first."""
    policy, identities = call.tool.policy, []
    if policy.once:
        given = _with_defaults(call)
        named = given if policy.once is True else {name: given.get(name) for name in policy.once}
        identities.append(digest([shelf, call.tool.key, "once", named]))
    if call.idempotency_key:
        identities.append(digest([_callerless_key(call, shelf), call.caller.name]))
    return tuple(identities)


def _callerless_key(call: Call, shelf: str) -> str:
    """Store format 8 holds idempotency keys in this form."""
    return digest([shelf, call.tool.key, "key", call.idempotency_key])


def fingerprint(call: Call) -> str:
    return digest(_with_defaults(call))


def _with_defaults(call: Call) -> dict[str, Json]:
    """Leaving a parameter out means the same as sending its default."""
    schemas = {
        n: s for n, s in call.tool.offer.definition.parameters.items() if isinstance(s, dict)
    }
    defaults = {name: schema["default"] for name, schema in schemas.items() if "default" in schema}
    given = defaults | call.arguments
    return {name: _one_spelling(value, schemas.get(name)) for name, value in given.items()}


def _one_spelling(value: Json, schema: Json) -> Json:
    """1.0 is 1; so is "1" where a number would do too; and a UUID has no case."""
    forms = alternatives(schema, None)
    if isinstance(value, str) and any(form.get("format") == "uuid" for form in forms):
        return value.lower()
    if any({"number", "integer"}.intersection(types_of(form)) for form in forms):
        value = number_in(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def number_in(value: Json) -> Json:
    """The number that a text spells, as a `Decimal` parameter would read it; else the value."""
    with suppress(ValueError, ArithmeticError):
        if isinstance(value, str) and (number := Decimal(value)).is_finite():
            return load_json(str(number))
    return value


def earlier_action(call: Call, storage: Storage) -> Held | None:
    """If two keys are held, the one that stands most in the way. Blocks."""

    callerless = [_callerless_key(call, storage.shelf)] if call.idempotency_key else []
    with storage.store().reading() as connection:
        found = tables.keys.held(connection, [*call.once_keys, *callerless])
    return min(
        (
            one
            for one in found
            if one.key in call.once_keys or one.caller in (None, call.caller.name)
        ),
        key=lambda one: (_is_own(call, one), _is_same(call, one), bool(one.done_at)),
        default=None,
    )


def can_resume(call: Call, first: Held) -> bool:
    """A tool with `uses` writes through its parts, and each of those writes has its own key."""
    was_interrupted = first.done_at is None and not first.is_running
    is_repeat = _is_own(call, first) and _is_same(call, first)
    return bool(call.tool.policy.uses) and was_interrupted and is_repeat


def refusal_for(call: Call, first: Held) -> Problem | None:
    """None if the call repeats a finished one of the same caller."""
    language, at = call.language, moment(first.started_at)
    if first.done_at is None and not first.is_running:
        outcome = tables.outcomes.meaning(tables.outcomes.Outcome.IN_DOUBT)
        message = IN_DOUBT.say(language, at=at, outcome=outcome)
        hint = SETTLE_IT.say(language, id=first.call_id)
        return Problem(Code.OUTCOME_UNKNOWN, Category.INTERNAL, message, hint)
    if not _is_own(call, first):
        # Whatever the arguments, or the answer would tell what the other caller sent.
        message = ANOTHER_CALLERS.say(language, tool=call.tool.name)
        return Problem("KEY_REUSED", Category.VALIDATION, message, TELL_THE_USER.say(language))
    if not _is_same(call, first):
        policy = call.tool.policy
        key: object = CALLERS_KEY
        if isinstance(policy.once, tuple) and first.key == call.once_keys[0]:
            key = ", ".join(map(policy.name_for_model, policy.once))
        message = CONFLICT.say(language, tool=call.tool.name, at=at, key=key)
        return Problem("KEY_REUSED", Category.VALIDATION, message, CONFLICT_HINT.say(language))
    if first.done_at is None:
        message, hint = RUNNING.say(language, at=at), ASK_LATER.say(language)
        return Problem(Code.TIMEOUT, Category.TRANSIENT, message, hint, True)
    return None


def stored_form(result: Result) -> str:
    error = [asdict(result.error)] if result.error else []
    return dump_json([result.content, result.structured, result.extra, result.wrapped, *error])


def _replayed(call: Call, first: Held) -> Result:
    call.trace.replayed = True
    at = moment(first.started_at)
    notice = {"repeated": True, "first_ran_at": at, "hint": REPEAT.say(call.language, at=at)}
    if first.result is None:
        outcome = tables.outcomes.meaning(tables.outcomes.Outcome.HAPPENED, first.settled_by)
        message = SETTLED.say(call.language, outcome=outcome)
        # Structured content, which the gateway marks as ours, keeps the output schema true.
        return replace(Result.of({"message": message}), notices=(notice,))
    content, structured, extra, wrapped, *errors = load_json(first.result)
    error = next((Problem(**e | {"category": Category(e["category"])}) for e in errors), None)
    return Result(tuple(content), structured, error, extra, wrapped, (notice,))


def _is_own(call: Call, first: Held) -> bool:
    return first.caller == call.caller.name


def _is_same(call: Call, first: Held) -> bool:
    return first.fingerprint == fingerprint(call)
