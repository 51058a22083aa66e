"""Each real framework's agent with a scripted model, behind one interface.

A script lists the model's turns, each a list of (tool, arguments). `start` and `resume` return
the paused run or None, and `told` is what the model has read from its tools.
"""

import json

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic_ai.models.function import FunctionModel

from dogudana.store import approvals


def queue(shelf):
    return [(a.tool, str(a.state), a.reason) for a in reversed(approvals.find(shelf.store))]


def numbered(script, turn):
    return [(f"call_{turn}_{n}", *call) for n, call in enumerate(script[turn])]


class ScriptedChat(BaseChatModel):
    script: list
    _llm_type = property(lambda self: "scripted")

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        turn = sum(isinstance(message, AIMessage) for message in messages)
        calls = numbered(self.script, turn) if turn < len(self.script) else []
        calls = [{"id": id, "name": name, "args": sent} for id, name, sent in calls]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


class LangChainRun:
    framework = "langchain"

    @staticmethod
    def model(script):
        return ScriptedChat(script=script)

    def __init__(self, tools, script):
        self.agent = create_agent(self.model(script), tools, checkpointer=InMemorySaver())

    async def start(self, context=None):
        config = {"configurable": {"thread_id": "1"}}
        return await self._run({"messages": [("user", "Go.")]}, config, context)

    async def resume(self, paused, approve, reason=None):
        answer = approve if reason is None else {"approve": approve, "reason": reason}
        return await self._run(Command(resume=answer), paused, None)

    async def _run(self, given, config, context):
        state = await self.agent.ainvoke(given, config, context=context)
        self.told = [m.content for m in state["messages"] if isinstance(m, ToolMessage)]
        if "__interrupt__" not in state:
            return None
        return (await self.agent.aget_state({"configurable": {"thread_id": "1"}})).config


class OpenAIRun:
    framework = "openai-agents"

    def __init__(self, tools, script):
        self.tools, self.script = tools, script

    async def start(self, context=None):
        return await self._run(self._agent(0), "Go.", 0, context)

    async def resume(self, paused, approve, reason=None):
        written, turn = paused
        state = await agents.RunState.from_string(agent := self._agent(turn), written)
        for item in state.get_interruptions():
            state.approve(item) if approve else state.reject(item, rejection_message=reason)
        return await self._run(agent, state, turn, None)

    @staticmethod
    def model(script, first=0):
        turns = [
            [function_call(name, sent, call_id=id) for id, name, sent in numbered(script, turn)]
            for turn in range(first, len(script))
        ]
        return ScriptedModel([*turns, [assistant_message("Done.")]])

    def _agent(self, first):
        return agents.Agent("test", model=self.model(self.script, first), tools=self.tools)

    async def _run(self, agent, given, turn, context):
        config = agents.RunConfig(tracing_disabled=True)
        result = await agents.Runner.run(agent, given, context=context, run_config=config)
        items = result.to_input_list()
        self.told = [i["output"] for i in items if i.get("type") == "function_call_output"]
        if not result.interruptions:
            return None
        return result.to_state().to_string(), turn + len(agent.model.calls)


class PydanticRun:
    framework = "pydantic-ai"

    @staticmethod
    def model(script):
        def answer(messages, _):
            turn = sum(isinstance(m, pydantic_ai.ModelResponse) for m in messages)
            calls = numbered(script, turn) if turn < len(script) else []
            parts = [pydantic_ai.ToolCallPart(name, sent, id) for id, name, sent in calls]
            return pydantic_ai.ModelResponse(parts or [pydantic_ai.TextPart("Done.")])

        return FunctionModel(answer)

    def __init__(self, tools, script):
        outputs = [str, pydantic_ai.DeferredToolRequests]
        self.agent = pydantic_ai.Agent(self.model(script), tools=tools, output_type=outputs)

    async def start(self, context=None):
        return self._ended(await self.agent.run("Go.", deps=context))

    async def resume(self, paused, approve, reason=None):
        written, requests = paused
        answer = approve or (pydantic_ai.ToolDenied(reason) if reason else False)
        results = requests.build_results(
            approvals={call.tool_call_id: answer for call in requests.approvals}
        )
        history = pydantic_ai.ModelMessagesTypeAdapter.validate_json(written)
        return self._ended(
            await self.agent.run(message_history=history, deferred_tool_results=results)
        )

    def _ended(self, result):
        parts = [part for message in result.all_messages() for part in message.parts]
        kinds = ("tool-return", "user-prompt")
        self.told = [part.content for part in parts[1:] if part.part_kind in kinds]
        return None if result.output == "Done." else (result.all_messages_json(), result.output)


RUNS = [LangChainRun, OpenAIRun, PydanticRun]


def error_in(told):
    return json.loads(told)["error"]
