"""The OpenAI Agents SDK's function tools, and its interruptions for approvals."""

import inspect
from base64 import b64decode
from contextlib import suppress
from copy import copy, deepcopy
from typing import Any

from agents import FunctionTool, RunContextWrapper, ToolOutputImage, ToolOutputText
from agents.function_schema import function_schema
from agents.tool import set_function_tool_failure_error_function
from agents.tool_context import ToolContext

from dogudana.core import Call, Definition, Json, ToolError, compact, digest, load_json
from dogudana.sources.frameworks.adopted import (
    DECIDES_PER_RUN,
    NOT_A_FUNCTION,
    Adopted,
    context_if_any,
    failure,
)
from dogudana.sources.frameworks.bridge import Bridge
from dogudana.sources.functions import File

_MOST_WAITING = 1000
_waiting: dict[tuple[str, str], str] = {}
"""Our request for each paused call, which the SDK's own state has no place for."""


def adopt(thing: object) -> list[Adopted]:
    return [_Adopted(thing)] if isinstance(thing, FunctionTool) else []


class _Adopted(Adopted):
    framework = "openai-agents"

    def __init__(self, tool: FunctionTool) -> None:
        self.tool = tool
        # The SDK would answer for a crash with text, which passes for a success.
        self._raising = set_function_tool_failure_error_function(copy(tool), None)
        written = getattr(tool, "__wrapped__", None)
        self.function = written or tool.on_invoke_tool
        schema = deepcopy(tool.params_json_schema)
        self._signature = None
        if inspect.isroutine(written):
            self._signature = function_schema(
                written, use_docstring_info=False, strict_json_schema=False
            )
            # Strict mode calls every parameter required, whatever its default.
            schema["required"] = self._signature.params_json_schema.get("required", [])
        hints = tool.mcp_annotations
        annotations = hints.model_dump(by_alias=True, exclude_none=True) if hints else {}
        self.definition = Definition(tool.name, tool.description, schema, None, annotations)
        # A function that decides call by call needs a run, so every call asks.
        self.needs_approval = bool(tool.needs_approval)
        self.is_enabled, self.timeout = bool(tool.is_enabled), tool.timeout_seconds
        lost = {
            "is_enabled": callable(tool.is_enabled),
            "tool_input_guardrails": tool.tool_input_guardrails,
            "tool_output_guardrails": tool.tool_output_guardrails,
            "allowed_callers": tool.allowed_callers and "direct" not in tool.allowed_callers,
        }
        for setting in filter(lost.get, lost):
            self.refusal = DECIDES_PER_RUN(setting=setting)
        if tool._is_agent_tool:  # Its own tools' approvals would never reach a person.
            self.refusal = NOT_A_FUNCTION()

    def validate(self, call: Call) -> None:
        if self._signature:
            if self._signature.takes_context:
                self.context(call, ToolContext)
            self._signature.params_pydantic_model.model_validate_json(compact(call.arguments))

    async def invoke(self, call: Call) -> Any:
        arguments = compact(call.arguments)
        context = context_if_any(ToolContext) or ToolContext(
            None, tool_name=self.tool.name, tool_call_id=call.id, tool_arguments=arguments
        )
        try:
            value = await self._raising.on_invoke_tool(context, arguments)
        except Exception as error:
            if isinstance(error, ToolError) or not (word := self.tool._failure_error_function):
                raise
            said = word(context, error)
            raise failure(await said if inspect.isawaitable(said) else said) from None
        return [*map(_as_ours, value)] if isinstance(value, list) else _as_ours(value)


def _as_ours(value: Any) -> Any:
    if isinstance(value, ToolOutputImage):
        kind, is_inline, data = (value.image_url or "").partition(";base64,")
        if is_inline:
            return File(b64decode(data), mime_type=kind.removeprefix("data:"))
    return value.text if isinstance(value, ToolOutputText) else value


def native(bridge: Bridge) -> FunctionTool:
    async def needs_approval(context: RunContextWrapper[Any], arguments: Any, call_id: str) -> bool:
        sent = compact(arguments)
        own = ToolContext(
            context.context, tool_name=bridge.name, tool_call_id=call_id, tool_arguments=sent
        )
        if approval := await bridge.ask(arguments, call_id, own):
            _waiting[_conversation(bridge, context), call_id] = approval.id
            if len(_waiting) > _MOST_WAITING:
                del _waiting[next(iter(_waiting))]
        return approval is not None

    async def hear_rejections(context: RunContextWrapper[Any], _: object) -> bool:
        """A rejected tool is never called, but the next turn asks whether it is enabled."""
        rejected = [
            key
            for key in list(_waiting)
            if context.is_tool_approved(bridge.name, key[1]) is False
            and key[0] == _conversation(bridge, context)
        ]
        for key in rejected:
            if approval_id := _waiting.pop(key, None):
                reason = context.get_rejection_message(bridge.name, key[1])
                await bridge.decide(approval_id, False, reason)
        return True

    async def run(context: ToolContext[Any], sent: str) -> Any:
        arguments: Json = sent
        with suppress(ValueError, RecursionError):  # The guards repair it, or say what is wrong.
            arguments = load_json(sent or "{}")
        call_id = context.tool_call_id
        step = (_conversation(bridge, context), call_id)
        _waiting.pop(step, None)
        is_approved = context.is_tool_approved(bridge.name, call_id)
        # Only a call that paused is run again by a resumption.
        outcome = await bridge.call(arguments, bridge.is_gated(arguments) and step, context)
        if outcome.waiting and is_approved:
            await bridge.decide(outcome.waiting.id, True)
            outcome = await bridge.call(arguments, step, context)
        images = [
            ToolOutputImage(image_url=f"data:{image['mimeType']};base64,{image['data']}")
            for image in outcome.images
        ]
        texts = [ToolOutputText(text=outcome.text)] if outcome.text else []
        return [*texts, *images] if images else outcome.text

    definition = bridge.tool.definition
    may_ask = bridge.tool.policy.needs_approval or bridge.tool.builtin
    return FunctionTool(
        bridge.name,
        definition.description,
        {"properties": {}} | deepcopy(definition.input_schema),
        run,
        strict_json_schema=False,
        is_enabled=hear_rejections if may_ask else True,
        needs_approval=needs_approval if may_ask else False,
    )


def _conversation(bridge: Bridge, context: RunContextWrapper[Any]) -> str:
    """Some models number their calls afresh in each conversation."""
    return digest([bridge.route.name, bridge.caller, bridge.name, context.turn_input])
