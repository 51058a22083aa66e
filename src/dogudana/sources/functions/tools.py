"""A function as a tool."""

import inspect
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from dogudana.core import Call, Code, Definition, JsonObject, Offer, Proceed, Result, ToolError
from dogudana.sources.functions.context import Context
from dogudana.sources.functions.function import Function
from dogudana.sources.functions.output import Output
from dogudana.sources.functions.page import CursorError
from dogudana.text import Phrase

NAMELESS = Phrase("give it a name, with name=...", "name=... で名前を付けてください。")
FOREIGN_PARAMETER = Phrase(
    "a preview takes only its tool's parameters, and {tool} has no `{parameter}`.",
    "プレビューが取れるのはツールの引数だけですが、{tool} に `{parameter}` はありません。",
)
REFUSED = Phrase("The arguments were refused. {faults}", "引数が正しくありません。{faults}")
CORRECT = Phrase("Correct them and call {tool} again.", "修正して {tool} を呼び直してください。")
BAD_CURSOR = Phrase(
    "This cursor is not one of {tool}'s.", "{tool} が返したカーソルではありません。"
)
USE_NEXT_CURSOR = Phrase(
    "Send the last page's next_cursor unchanged, or no cursor for the first page.",
    "前のページの next_cursor をそのまま渡してください。最初のページではカーソルを省きます。",
)


def offer_of(target: Callable[..., Any], settings: JsonObject) -> Offer:
    function = Function(target)
    settings = {key: value for key, value in settings.items() if value is not None}
    name = settings.pop("name", function.name)
    if name == "<lambda>":
        raise function.unusable(NAMELESS())
    returns = function.returns
    try:
        output = Output(returns)
    except Exception as error:
        raise function.not_json("return", error) from None
    description = inspect.cleandoc(settings.pop("description", function.description))
    preview = settings.pop("preview", None)
    for key in function.secret:
        overlays = settings.get("parameters", {})
        settings["parameters"] = overlays | {key: {"secret": True} | overlays.get(key, {})}
    return Offer(
        Definition(name, description, function.schema, output.schema, origin=function.origin),
        _runner(function, function, output),
        preview and _previewer(function, Function(preview)),
        settings,
        target,
        lambda call: _typed_arguments(function, call),
    )


def faults_in(error: ValidationError) -> list[tuple[str, str]]:
    """The dotted path and the reason of each fault, without the value."""
    return [
        (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ").rstrip("."))
        for fault in error.errors(include_input=False, include_url=False)
    ]


def _previewer(tool: Function, preview: Function) -> Proceed:
    for parameter in preview.parameters.keys() - tool.parameters.keys():
        raise preview.unusable(FOREIGN_PARAMETER(tool=tool.name, parameter=parameter))
    return _runner(tool, preview, Output())


def _runner(tool: Function, body: Function, output: Output) -> Proceed:
    """Types the arguments as `tool` declares them, and runs `body` on those that it takes."""

    async def run(call: Call) -> Result:
        values = _typed_arguments(tool, call)
        if body is not tool:
            values = {name: values[name] for name in body.parameters}
        try:
            value = await body.run(values, Context(call) if body.takes_context else None)
        except CursorError:
            raise _invalid(call, BAD_CURSOR, USE_NEXT_CURSOR) from None
        return output.result(value, call.language)

    return run


def _typed_arguments(tool: Function, call: Call) -> dict[str, Any]:
    try:
        return tool.bind(call.arguments)
    except ValidationError as error:
        refusal = refusal_of(call, error)
    raise refusal


def refusal_of(call: Call, error: ValidationError) -> ToolError:
    faults = faults_in(error)
    call.trace.faults.extend(path for path, _ in faults)
    listed = " ".join(f"{path}: {reason}." for path, reason in faults)
    return _invalid(call, REFUSED, CORRECT, faults=listed)


def _invalid(call: Call, message: Phrase, hint: Phrase, **values: str) -> ToolError:
    return ToolError(
        Code.INVALID_ARGUMENTS,
        message.say(call.language, tool=call.tool.name, **values),
        hint=hint.say(call.language, tool=call.tool.name),
        category="validation",
    )
