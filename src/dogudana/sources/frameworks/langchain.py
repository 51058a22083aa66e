"""LangChain's tools, and LangGraph's `interrupt` for approvals."""

from base64 import b64decode
from contextlib import suppress
from copy import deepcopy
from typing import Any, get_origin, get_type_hints

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import (
    BaseTool,
    BaseToolkit,
    InjectedToolArg,
    InjectedToolCallId,
    StructuredTool,
    Tool,
    ToolException,
)
from langchain_core.tools.base import get_all_basemodel_annotations
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.prebuilt import InjectedState, InjectedStore, ToolRuntime
from langgraph.types import Command, interrupt
from pydantic import BaseModel, PrivateAttr

from dogudana.core import Approval, Call, Definition, JsonObject
from dogudana.core.threads import in_thread
from dogudana.sources.frameworks.adopted import Adopted, context_if_any, failure, leave_artifact
from dogudana.sources.frameworks.bridge import Bridge, request_of
from dogudana.sources.functions import File
from dogudana.sources.functions.hints import parts, underlying
from dogudana.text import Phrase, SetupError

INJECTED = Phrase(
    "`{parameter}` is injected by your own code, which a shelf can't do. Make it an ordinary "
    "parameter, and give it a `fixed` or `bind` value.",
    "`{parameter}` はアプリ側で注入する引数で、シェルフからは渡せません。通常の引数にして、"
    "`fixed` か `bind` で値を指定してください。",
)
STEERS_THE_GRAPH = Phrase(
    "it returns a Command, which only its graph can follow. Give it to the agent directly.",
    "Command を返すため、グラフの中でしか使えません。エージェントに直接渡してください。",
)

_RUNTIME = "dogudana_runtime"


def adopt(thing: object) -> list[Adopted]:
    tools = thing.get_tools() if isinstance(thing, BaseToolkit) else [thing]
    return [_Adopted(tool) for tool in tools if isinstance(tool, BaseTool)]


class _Adopted(Adopted):
    framework = "langchain"

    def __init__(self, tool: BaseTool) -> None:
        self.tool = tool
        if isinstance(tool, StructuredTool | Tool):
            self._is_async, self.function = bool(tool.coroutine), tool.coroutine or tool.func
        else:
            self._is_async = type(tool)._arun is not BaseTool._arun
            self.function = tool._arun if self._is_async else tool._run
        self.definition = Definition(tool.name, tool.description, _schema_of(tool))

        self._model = None if isinstance(tool.args_schema, dict) else tool.get_input_schema()
        hints = _hints_of(self.function)
        returns = hints.pop("return", None)
        hints |= get_all_basemodel_annotations(self._model) if self._model else {}
        self._injected = {name: how for name, hint in hints.items() if (how := _injection(hint))}
        for name, how in self._injected.items():
            if type(how) is InjectedToolArg:
                self.refusal = INJECTED(parameter=name)
        if any((get_origin(part) or part) is Command for part in parts(returns)):
            self.refusal = STEERS_THE_GRAPH()

    def validate(self, call: Call) -> None:
        arguments = self._arguments(call)
        if self.tool.args_schema and self._model and issubclass(self._model, BaseModel):
            self._model.model_validate(arguments)

    async def invoke(self, call: Call) -> Any:
        tool, given = self.tool, self._arguments(call)
        # Only a message tells of a handled error or an artifact, but it holds the value as text.
        handles = tool.handle_tool_error or tool.handle_validation_error
        if handles or self._injected or tool.response_format != "content":
            given = {"type": "tool_call", "name": tool.name, "id": _id_of(call), "args": given}
        try:
            value = await (
                tool.ainvoke(given) if self._is_async else in_thread(lambda: tool.invoke(given))
            )
        except ToolException as error:
            raise failure(error) from None
        if isinstance(value, Command):
            raise failure(f"{tool.name}: {STEERS_THE_GRAPH.say(call.language)}")
        if isinstance(value, ToolMessage):
            if value.status == "error":
                raise failure(value.text)
            leave_artifact(value.artifact)
            value = value.content
        return _with_files(value)

    def _arguments(self, call: Call) -> JsonObject:
        arguments: JsonObject = deepcopy(call.arguments)
        for name, how in self._injected.items():
            if isinstance(how, InjectedToolCallId):
                arguments[name] = _id_of(call)
                continue
            runtime = self.context(call, ToolRuntime)
            if isinstance(how, InjectedStore):
                arguments[name] = runtime.store
            elif not isinstance(how, InjectedState):
                arguments[name] = runtime
            elif not how.field:
                arguments[name] = runtime.state
            elif how.field in (state := _fields_of(runtime.state)):
                arguments[name] = state[how.field]
            else:
                arguments.pop(name, None)
        return arguments


def _schema_of(tool: BaseTool) -> JsonObject:
    if isinstance(tool.args_schema, dict):
        return deepcopy(tool.args_schema)
    if isinstance(tool, Tool) and not tool.args_schema:
        schema = {"type": "object", "properties": tool.args, "required": [*tool.args]}
    else:
        schema = convert_to_openai_function(tool)["parameters"]
    return {"additionalProperties": False} | schema


def _hints_of(function: Any) -> dict[str, Any]:
    try:
        return get_type_hints(underlying(function), include_extras=True)
    except NameError:  # LangChain, too, then goes by the schema alone.
        return {}


def _injection(hint: Any) -> object:
    """The marker of a parameter that the model does not fill in."""
    for part in parts(hint):
        kind = get_origin(part) or part
        if kind is ToolRuntime:
            return ToolRuntime
        if isinstance(kind, type) and issubclass(kind, InjectedToolArg):
            return kind()
        if isinstance(part, InjectedToolArg):
            return part
    return None


def _id_of(call: Call) -> str:
    runtime = context_if_any(ToolRuntime)
    return (runtime and runtime.tool_call_id) or call.id


def _fields_of(state: Any) -> JsonObject:
    if isinstance(state, list):
        return {"messages": state}
    return state if isinstance(state, dict) else vars(state)


def _with_files(value: Any) -> Any:
    """A list of LangChain's content blocks, with each image or file as ours."""

    def converted(block: Any) -> Any:
        match block:
            case {"type": "image" | "audio" | "file", "base64": str(data), "mime_type": str(kind)}:
                return File(b64decode(data), mime_type=kind)
            case {"type": "text", "text": str(text)}:
                return text
        return block

    items = [*map(converted, value)] if isinstance(value, list) else []
    return items if any(isinstance(item, File) for item in items) else value


def native(bridge: Bridge) -> BaseTool:
    definition = bridge.tool.definition
    tool = _Native(
        name=bridge.name,
        description=definition.description,
        args_schema={"properties": {}} | deepcopy(definition.input_schema),
        return_direct=getattr(bridge.original, "return_direct", False),
    )
    tool._bridge = bridge
    return tool


class _Native(BaseTool):
    _bridge: Bridge = PrivateAttr()

    @property
    def func(self) -> Any:
        """Where a `ToolNode` looks for the parameters that it injects."""
        return self._arun

    def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> Any:
        """The arguments go as one value, since they may have any name, such as `config`."""
        arguments = dict(tool_input) if isinstance(tool_input, dict) else tool_input
        runtime = arguments.pop(_RUNTIME, None) if isinstance(arguments, dict) else None
        is_injected = isinstance(runtime, ToolRuntime)
        return (arguments, tool_call_id, runtime if is_injected else None), {}

    def _run(
        self, arguments: Any, call_id: Any, dogudana_runtime: ToolRuntime, config: RunnableConfig
    ) -> Any:
        return self._bridge.route.wait_for(self._arun(arguments, call_id, dogudana_runtime, config))

    async def _arun(
        self, arguments: Any, call_id: Any, dogudana_runtime: ToolRuntime, config: RunnableConfig
    ) -> Any:
        bridge, runtime = self._bridge, dogudana_runtime
        # A node that is resumed runs again from its start, under the same namespace.
        task = config.get("metadata", {}).get("langgraph_checkpoint_ns")
        step = [task, call_id] if task and (call_id or bridge.is_gated(arguments)) else None
        while (outcome := await bridge.call(arguments, step, runtime)).waiting and task:
            await _decide(bridge, outcome.waiting, _is_alone(config, runtime))
        images = [
            {"type": "image", "base64": image["data"], "mime_type": image["mimeType"]}
            for image in outcome.images
        ]
        texts = [{"type": "text", "text": outcome.text}] if outcome.text else []
        content: Any = [*texts, *images] if images else outcome.text
        if call_id is None:
            return content
        status = "success" if outcome.ok else "error"
        return ToolMessage(
            content, tool_call_id=call_id, name=self.name, status=status, artifact=outcome.artifact
        )


async def _decide(bridge: Bridge, approval: Approval, is_alone: bool) -> None:
    """Pause for an answer. One that is not understood decides nothing, and we pause again.

    The calls in one node take its answers in any order, so there each must name its request.
    """
    answer = interrupt(request_of(approval))
    answer = {"approve": answer} if isinstance(answer, bool) else answer
    match answer:
        case {"decisions": [{"type": "approve" | "reject" as kind} as decision]}:
            answer = {"approve": kind == "approve", "reason": decision.get("message")}
    match answer:
        case {"approve": bool(approve)} if is_alone or "approval_id" in answer:
            told = {key: str(value) for key, value in answer.items() if value is not None}
            named = told.get("approval_id", approval.id)
            # The graph replays its answers, so an error here would come back on every resumption.
            with suppress(SetupError):
                await bridge.decide(named, approve, told.get("reason"), told.get("by"))


def _is_alone(config: RunnableConfig, runtime: ToolRuntime | None) -> bool:
    """Whether its node surely runs no other tool call. `create_agent` sends each to its own."""
    if runtime is None:
        return False
    told = config["metadata"]
    is_sent = "__pregel_push" in told.get("langgraph_triggers", ())
    if is_sent and told.get("ls_integration") == "langchain_create_agent":
        return True
    messages = _fields_of(runtime.state).get("messages", ())
    calls = next((m.tool_calls for m in reversed(messages) if hasattr(m, "tool_calls")), ())
    return len(calls) == 1
