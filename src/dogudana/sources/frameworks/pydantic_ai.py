"""pydantic-ai's tools, and its deferred calls for approvals."""

import inspect
from base64 import b64decode
from copy import deepcopy
from typing import Any

from pydantic_ai import (
    ApprovalRequired,
    BinaryContent,
    FunctionToolset,
    ModelResponse,
    ModelRetry,
    RunContext,
    Tool,
    ToolDefinition,
    ToolFailed,
    ToolReturn,
    ToolReturnPart,
)

from dogudana.core import Call, Definition, Json, compact
from dogudana.sources.frameworks.adopted import (
    DECIDES_PER_RUN,
    Adopted,
    context_if_any,
    failure,
    leave_artifact,
)
from dogudana.sources.frameworks.bridge import Bridge, request_of

_HINTS = {
    "read_only": "readOnlyHint",
    "destructive": "destructiveHint",
    "idempotent": "idempotentHint",
    "open_world": "openWorldHint",
}


def adopt(thing: object) -> list[Adopted]:
    # A subclass, like a wrapper, may filter or gate its tools in ways that we can't see.
    if type(thing) is FunctionToolset:
        return [_Adopted(tool, thing.timeout) for tool in thing.tools.values()]
    thing = Tool(thing) if inspect.isroutine(thing) else thing
    return [_Adopted(thing)] if isinstance(thing, Tool) else []


class _Adopted(Adopted):
    framework = "pydantic-ai"

    def __init__(self, tool: Tool[Any], timeout: float | None = None) -> None:
        self.tool, self.function = tool, tool.function
        told = tool.tool_def
        hints = {ours: getattr(told.annotations, theirs, None) for theirs, ours in _HINTS.items()}
        self.definition = Definition(
            tool.name,
            told.description or "",
            deepcopy(told.parameters_json_schema),
            annotations={name: hint for name, hint in hints.items() if hint is not None},
        )
        self.needs_approval, self.timeout = tool.requires_approval, tool.timeout or timeout
        if tool.prepare:
            self.refusal = DECIDES_PER_RUN(setting="prepare")

    def validate(self, call: Call) -> None:
        self._values(call)

    async def invoke(self, call: Call) -> Any:
        values, signature = self._values(call), self.tool.function_schema
        context: Any = context_if_any(RunContext)
        try:
            validator = signature.adapt_args_validator(self.tool.args_validator)
            if validator and inspect.isawaitable(checking := validator(context, **values)):
                await checking
            value = await signature.call(values, context)
        except (ModelRetry, ToolFailed) as error:
            raise failure(error.message) from None
        if not isinstance(value, ToolReturn):
            return value
        leave_artifact(value.metadata)
        more = [value.content] if isinstance(value.content, str) else value.content
        return [value.return_value, *more] if more else value.return_value

    def _values(self, call: Call) -> Any:
        needs_context = self.tool.takes_ctx or self.tool.args_validator
        context = self.context(call, RunContext) if needs_context else context_if_any(RunContext)
        return self.tool.function_schema.validator.validate_json(
            compact(call.arguments), context=context and context.validation_context
        )


def native(bridge: Bridge) -> Tool[Any]:
    async def run(context: RunContext[Any], /, **arguments: Any) -> Any:
        step = _step(context, context.tool_call_id)
        outcome = await bridge.call(arguments, step, context)
        if outcome.waiting and context.tool_call_approved:
            await bridge.decide(outcome.waiting.id, True)
            outcome = await bridge.call(arguments, step, context)
        if outcome.waiting:
            raise ApprovalRequired(request_of(outcome.waiting))
        if not outcome.ok:
            raise ToolFailed(outcome.text)
        images = [
            BinaryContent(b64decode(image["data"]), media_type=image["mimeType"])
            for image in outcome.images
        ]
        return ToolReturn(outcome.text, content=images or None, metadata=outcome.artifact)

    async def hear_denials(context: RunContext[Any], told: ToolDefinition) -> ToolDefinition:
        """A denied tool is never called, but it is prepared for the step that follows."""
        answers = context.messages[-1].parts if context.messages else ()
        for part in answers:
            if isinstance(part, ToolReturnPart) and part.outcome == "denied":
                calls = (c for r in _responses(context) for c in r.tool_calls)
                call = next((c for c in calls if c.tool_call_id == part.tool_call_id), None)
                if call and call.tool_name == bridge.name:
                    step = _step(context, part.tool_call_id)
                    if approval := await bridge.ask(call.args_as_dict(), step, context):
                        await bridge.decide(approval.id, False, str(part.content))
        return told

    definition = bridge.tool.definition
    tool = Tool.from_schema(
        run,
        bridge.name,
        definition.description,
        deepcopy(definition.input_schema),
        takes_ctx=True,
        sequential=getattr(bridge.original, "sequential", False),
    )
    tool.ui_visibility = getattr(bridge.original, "ui_visibility", None)
    if bridge.tool.policy.needs_approval or bridge.tool.builtin:
        tool.prepare = hear_denials
    return tool


def _responses(context: RunContext[Any]) -> list[ModelResponse]:
    return [m for m in reversed(context.messages) if isinstance(m, ModelResponse)]


def _step(context: RunContext[Any], call_id: str | None) -> Json:
    """Some models number their calls afresh in each conversation, so the time tells them apart."""
    responses = _responses(context)
    return [responses[0].timestamp.timestamp(), call_id] if responses else None
