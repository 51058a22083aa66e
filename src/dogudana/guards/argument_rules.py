"""From the model's valid arguments to the tool's final ones. Nothing changes them after this."""

import re
from copy import deepcopy
from dataclasses import replace

from dogudana.core import Call, Category, Code, JsonObject, Proceed, Result, Risk, ToolError
from dogudana.guards.within import OutsideError, confined
from dogudana.text import Phrase

OUTSIDE = Phrase(
    "{parameter} must be a path inside {folder}.",
    "{parameter} には {folder} の中のパスを指定してください。",
)
STAY_INSIDE = Phrase(
    "Give a path inside that folder; a relative one starts from it. Nothing else can be reached, "
    "through links either.",
    "そのフォルダー内のパスを指定してください。相対パスはそこから数えます。"
    "リンク経由でも、外には届きません。",
)
NO_DRY_RUN = Phrase("{tool} has no dry run.", "{tool} に試行はありません。")
WITHOUT_IT = Phrase(
    "Nothing was run. If you mean to make the change, call it without that argument.",
    "何も実行していません。変更してよい場合は、その引数なしで呼び出してください。",
)

# A tool's other paths start from such a one, as `git add`'s files do from its repository.
_BASE_FOLDER = re.compile(
    r"cwd|work(ing)?_?dir(ectory)?|(repo(sitory)?|base|root|project)_?(path|dir|root)", re.I
)


async def argument_rules(call: Call, proceed: Proceed) -> Result:
    tool, policy = call.tool, call.tool.policy
    arguments, dry_run = call.arguments, call.dry_run
    if policy.takes_dry_run or policy.concise:
        arguments = dict(arguments)
        if policy.takes_dry_run:
            dry_run = bool(arguments.pop("dry_run", False)) or dry_run
        if policy.takes_response_format:
            call.trace.response_format = arguments.pop("response_format", None)
    if arguments.get("dry_run") or arguments.get("dryRun"):
        _refuse_unknown_dry_run(call, arguments)
    if policy.renamed:
        arguments = {policy.renamed.get(name, name): value for name, value in arguments.items()}
    if policy.defaults or policy.fixed:
        arguments = deepcopy(policy.defaults) | arguments | deepcopy(policy.fixed)
    if policy.within:
        arguments = _with_paths_checked(call, arguments)
    call.trace.arguments, call.trace.dry_run = arguments, dry_run
    if arguments is not call.arguments:
        call = replace(call, arguments=arguments, dry_run=dry_run)
    if tool.offer.check and (dry_run or policy.needs_approval):
        tool.offer.check(call)
    return await proceed(call)


def _refuse_unknown_dry_run(call: Call, arguments: JsonObject) -> None:
    """An open schema lets the key through, and the tool would ignore it and write."""
    unknown = {"dry_run", "dryRun"} - call.tool.definition.parameters.keys()
    if call.tool.policy.risk is not Risk.READ and any(map(arguments.get, unknown)):
        raise ToolError(
            Code.INVALID_ARGUMENTS,
            NO_DRY_RUN.say(call.language, tool=call.tool.name),
            hint=WITHOUT_IT.say(call.language),
            category=Category.VALIDATION,
        )


def _with_paths_checked(call: Call, arguments: JsonObject) -> JsonObject:
    policy, start = call.tool.policy, None
    for parameter in sorted(policy.within, key=lambda name: not _BASE_FOLDER.fullmatch(name)):
        folder = policy.within[parameter]
        try:
            arguments = confined(arguments, parameter, folder, start)
            if _BASE_FOLDER.fullmatch(parameter) and isinstance(arguments.get(parameter), str):
                start = start or arguments[parameter]
        except OutsideError:
            known_as = policy.name_for_model(parameter)
            call.trace.faults.append(known_as)
            raise ToolError(
                Code.NOT_ALLOWED,
                OUTSIDE.say(call.language, parameter=known_as, folder=folder),
                hint=STAY_INSIDE.say(call.language),
                category=Category.PERMISSION,
            ) from None
    return arguments
