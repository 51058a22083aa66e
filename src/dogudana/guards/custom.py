"""Runs users' own guards. They can refuse a call or replace its result, and nothing else."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from types import MappingProxyType

from dogudana.core import Call, Proceed, Result, ToolError, custom_guard
from dogudana.core.custom_guard import CustomGuard
from dogudana.guards.errors import contain, crash
from dogudana.results import NOTICE_KEY
from dogudana.schema.validator import validator_for


async def run_all(call: Call, proceed: Proceed, *, guards: Sequence[CustomGuard]) -> Result:
    # Our built-in tools only find other tools, or read on in a result that has been guarded.
    if call.tool.builtin:
        return await proceed(call)
    for guard in reversed(guards):
        if guard.sources is None or call.tool.source in guard.sources:
            proceed = partial(_run, guard, proceed)
    return await proceed(call)


async def _run(guard: CustomGuard, proceed: Proceed, call: Call) -> Result:
    tool, caller = call.tool, call.caller
    seen = custom_guard.Call(
        tool.offer.definition.name if guard.sees_own_names else tool.name,
        tool.policy.risk.value,
        MappingProxyType(deepcopy(call.arguments)),
        caller.name,
        caller.role,
        MappingProxyType(deepcopy(dict(caller.claims))),
    )
    may_proceed, inner = True, None

    async def inward(given: custom_guard.Call) -> Result:
        nonlocal may_proceed, inner
        if given is not seen or not may_proceed:
            raise RuntimeError("A guard proceeds at most once, with the call that it was given.")
        may_proceed = False
        inner = await contain(call, proceed)
        return inner

    try:
        result = await guard.function(seen, inward)
        if not isinstance(result, Result):
            raise TypeError(f"A guard must return a Result, not {type(result).__name__}.")
    except ToolError:
        raise
    except (Exception, SystemExit) as error:
        return Result.failed(crash(call, error))
    finally:
        may_proceed = False
    return result if result is inner else _true_to_schema(result, call)


def _true_to_schema(result: Result, call: Call) -> Result:
    """Clients drop a result that breaks the output schema, which admits any marked as ours."""
    schema = call.tool.definition.output_schema
    if schema is None or not result.ok or result.notices:
        return result
    with suppress(ValueError):
        if result.structured is not None and validator_for(schema).is_valid(result.structured):
            return result
    value = result.text if result.data is None else result.data
    return replace(result, structured={"result": value, NOTICE_KEY: {}}, wrapped=True)
