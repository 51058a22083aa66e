"""From the model's valid arguments to the tool's final ones. Nothing changes them after this."""

from copy import deepcopy
from dataclasses import replace
from functools import partial

from dogudana.core import Call, Category, Code, JsonObject, Policy, Proceed, Result, Risk, ToolError
from dogudana.core.threads import in_thread
from dogudana.guards.bind import bound_values
from dogudana.guards.within import confined
from dogudana.inference.dry_run import is_off, is_on, means_dry_run
from dogudana.text import Phrase

NO_DRY_RUN = Phrase("{tool} has no dry run.", "{tool} に試行はありません。")
WITHOUT_IT = Phrase(
    "Nothing was run. If you mean to make the change, call it without that argument.",
    "何も実行していません。変更してよい場合は、その引数なしで呼び出してください。",
)
SPELL_IT = Phrase(
    "This tool's dry run is asked for with `{name}` alone.",
    "このツールの試行は `{name}` だけで指定します。",
)
CALL_AGAIN = Phrase(
    "Nothing was run. Call it again with that name.",
    "何も実行していません。その名前で呼び直してください。",
)


async def argument_rules(call: Call, proceed: Proceed) -> Result:
    tool, policy = call.tool, call.tool.policy
    arguments, dry_run = call.arguments, call.dry_run
    if policy.takes_dry_run or policy.concise:
        arguments = dict(arguments)
        if policy.takes_dry_run:
            flags = [arguments.pop(name) for name in call.arguments if means_dry_run(name)]
            dry_run = dry_run or not all(map(is_off, flags))
        if policy.takes_response_format:
            call.trace.response_format = arguments.pop("response_format", None)
    if policy.risk is not Risk.READ:
        _refuse_unknown_dry_run(call, arguments)
    if policy.renamed:
        arguments = {policy.renamed.get(name, name): value for name, value in arguments.items()}
    if policy.defaults or policy.fixed:
        arguments = deepcopy(policy.defaults) | arguments | deepcopy(policy.fixed)
    if policy.bound:
        arguments = arguments | bound_values(call)
    if policy.paths:
        arguments = await in_thread(partial(confined, call, arguments, policy.paths))
    call.trace.arguments, call.trace.dry_run = arguments, dry_run
    if policy.own_dry_run and _is_own_dry_run(policy, arguments):
        call.trace.dry_run = True  # It takes no key, but runs the tool and so is gated as usual.
    if arguments is not call.arguments:
        call = replace(call, arguments=arguments, dry_run=dry_run)
    if tool.offer.check and (dry_run or policy.needs_approval):
        tool.offer.check(call)
    return await proceed(call)


def _is_own_dry_run(policy: Policy, arguments: JsonObject) -> bool:
    return all(is_on(arguments.get(name, default)) for name, default in policy.own_dry_run.items())


def _refuse_unknown_dry_run(call: Call, arguments: JsonObject) -> None:
    """An open schema lets the key through, and the tool would ignore it and write."""
    known = call.tool.definition.parameters
    if any(means_dry_run(key) and not is_off(arguments[key]) for key in arguments.keys() - known):
        own = next(filter(means_dry_run, known), None)
        message = SPELL_IT(name=own) if own else NO_DRY_RUN(tool=call.tool.name)
        raise ToolError(
            Code.INVALID_ARGUMENTS,
            message.say(call.language),
            hint=(CALL_AGAIN if own else WITHOUT_IT).say(call.language),
            category=Category.VALIDATION,
        )
