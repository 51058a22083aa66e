"""An MCP server with the tools, prompts and resources that the conformance suite asks for.

    python fixture_server.py [PORT] [--handshake-only]

It serves stdio, or HTTP on 127.0.0.1, in both eras unless told otherwise.
"""

import asyncio
import base64
import hmac
import json
import secrets
import sys
from typing import Any

import mcp_types as types
import uvicorn
from mcp import MCPError, stdio_server
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    PromptsListChanged,
    ToolsListChanged,
)
from mcp.shared.message import ServerMessageMetadata
from pydantic import RootModel

IMAGE = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(b"\x89PNG").decode()}
AUDIO = {"type": "audio", "mimeType": "audio/wav", "data": base64.b64encode(b"RIFF").decode()}
STATE_KEY = secrets.token_bytes(16)
UNCACHED = {"ttlMs": 0, "cacheScope": "private", "resultType": "complete"}

bus = InMemorySubscriptionBus()
tools = {}


def text(words):
    return {"type": "text", "text": words}


def embedded(uri, words, mime_type="text/plain"):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": mime_type, "text": words}}


def said(*blocks):
    return {"content": [text(b) if isinstance(b, str) else b for b in blocks]}


def strings(*names):
    properties = {name: {"type": "string"} for name in names}
    return {"type": "object", "properties": properties, "required": list(names)}


def tool(name, schema=None):
    def register(function):
        tools[name] = function, schema or strings()
        return function

    return register


def constant(name, result, schema=None):
    async def answer(ctx):
        return result

    tool(name, schema)(answer)


def form(message, schema):
    return {
        "method": "elicitation/create",
        "params": {"message": message, "requestedSchema": schema},
    }


def sample(prompt):
    params = {"messages": [{"role": "user", "content": text(prompt)}], "maxTokens": 100}
    return {"method": "sampling/createMessage", "params": params}


ROOTS = {"method": "roots/list", "params": {}}


class InputRequiredError(Exception):
    pass


def is_stateless(ctx):
    return ctx.protocol_version >= "2026"


def signed(state):
    return f"{state}.{hmac.new(STATE_KEY, state.encode(), 'sha256').hexdigest()}"


def state_of(ctx):
    state = ctx.params.get("requestState")
    if state is not None and state != signed(state.partition(".")[0]):
        raise MCPError(types.INVALID_PARAMS, "The requestState was changed.")
    return state and state.partition(".")[0]


async def ask(ctx, state=None, **questions):
    """The answers by key, got in the way of the client's era."""
    if not is_stateless(ctx):
        related = ServerMessageMetadata(related_request_id=ctx.request_id)
        send = ctx.session.send_request
        return {
            key: (await send(types.Request[Any, str](**q), RootModel[dict], metadata=related)).root
            for key, q in questions.items()
        }
    answers = ctx.params.get("inputResponses") or {}
    if answers.keys() >= questions.keys() and state_of(ctx) == state:
        return {key: answers[key] for key in questions}
    asked = {"resultType": "input_required", "inputRequests": questions}
    raise InputRequiredError(asked | ({"requestState": signed(state)} if state else {}))


def asking(name, questions, schema=None, state=None):
    """A tool that asks once and reports the answers."""

    @tool(name, schema)
    async def report(ctx):
        asked = questions(**ctx.params["arguments"]) if callable(questions) else questions
        answers = await ask(ctx, state, **asked)
        return said(f"{'state-ok ' if state else ''}Answers: {json.dumps(answers, sort_keys=True)}")


def titled(*values):
    return [{"const": value, "title": value.title()} for value in values]


DEFAULTS = {
    "name": {"type": "string", "default": "John Doe"},
    "age": {"type": "integer", "default": 30},
    "score": {"type": "number", "default": 95.5},
    "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
    "verified": {"type": "boolean", "default": True},
}
OPTIONS = {"type": "string", "enum": ["option1", "option2", "option3"]}
ENUMS = {
    "untitledSingle": OPTIONS,
    "titledSingle": {"type": "string", "oneOf": titled("value1", "value2")},
    "legacyEnum": {"type": "string", "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
    "untitledMulti": {"type": "array", "items": OPTIONS},
    "titledMulti": {"type": "array", "items": {"anyOf": titled("value1", "value2")}},
}
CONTACT = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": {"$anchor": "addressDef"} | strings("street", "city")},
    "properties": strings("name", "phone", "email", "contactMethod")["properties"]
    | {"address": {"$ref": "#/$defs/address"}},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}
REGION = {"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
NAME = form("Your name?", strings("name"))
CONFIRM = form("Sure?", {"type": "object", "properties": {"ok": {"type": "boolean"}}})

constant("test_simple_text", said("Plain text."))
constant("test_image_content", said(IMAGE))
constant("test_audio_content", said(AUDIO))
constant("test_embedded_resource", said(embedded("test://embedded-resource", "Embedded.")))
constant("test_multiple_content_types", said("Three kinds:", IMAGE, embedded("test://mixed", "{}")))
constant("test_error_handling", said("This tool always fails.") | {"isError": True})
constant("test_reconnection", said("Still here."))
constant("json_schema_2020_12_tool", said("Noted."), CONTACT)
constant("test_header_parameter", said("Routed."), REGION)
asking("test_sampling", lambda prompt: {"reply": sample(prompt)}, strings("prompt"))
asking(
    "test_elicitation",
    lambda message: {"user": form(message, strings("username", "email"))},
    strings("message"),
)
for suffix, fields in (("sep1034_defaults", DEFAULTS), ("sep1330_enums", ENUMS)):
    asking(f"test_elicitation_{suffix}", {"form": form("?", strings() | {"properties": fields})})
asking("test_streaming_elicitation", {"user_name": NAME})
ROUNDS = "test_input_required_result"
asking(f"{ROUNDS}_elicitation", {"user_name": NAME})
asking(f"{ROUNDS}_sampling", {"capital_question": sample("The capital of France?")})
asking(f"{ROUNDS}_list_roots", {"client_roots": ROOTS})
asking(f"{ROUNDS}_request_state", {"confirm": CONFIRM}, state="asked")
asking(f"{ROUNDS}_tampered_state", {"confirm": CONFIRM}, state="asked")
asking(
    f"{ROUNDS}_multiple_inputs",
    {"user_name": NAME, "greeting": sample("Greet me."), "client_roots": ROOTS},
    state="asked",
)


@tool(f"{ROUNDS}_multi_round")
async def two_rounds(ctx):
    if state_of(ctx) != "second":
        await ask(ctx, "first", step1=NAME)
    return said(json.dumps(await ask(ctx, "second", step2=form("A color?", strings("color")))))


@tool(f"{ROUNDS}_capabilities")
async def only_what_the_client_can(ctx):
    able = ctx.session.client_capabilities
    possible = {"elicitation": NAME, "sampling": sample("Hello.")}
    questions = {kind: q for kind, q in possible.items() if getattr(able, kind) is not None}
    return said(json.dumps(await ask(ctx, **questions)))


@tool("test_missing_capability")
async def needs_sampling(ctx):
    if ctx.session.client_capabilities.sampling is None:
        needed = {"requiredCapabilities": {"sampling": {}}}
        raise MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, "Needs sampling.", needed)
    return said("The client can sample.")


@tool("test_tool_with_progress")
async def progressing(ctx):
    for done in (0, 50, 100):
        await ctx.session.report_progress(done, 100)
        await asyncio.sleep(0.05)
    return said("Done.")


@tool("test_tool_with_logging")
@tool("test_logging_tool")
async def talkative(ctx):
    if not is_stateless(ctx) or types.LOG_LEVEL_META_KEY in ctx.params["_meta"]:
        for stage in ("execution started", "processing data", "execution completed"):
            params = types.LoggingMessageNotificationParams(level="info", data=f"Tool {stage}")
            entry = types.LoggingMessageNotification(params=params)
            await ctx.session.send_notification(entry, ctx.request_id)
            await asyncio.sleep(0.05)
    return said("Logged.")


@tool("test_trigger_tool_change")
async def change_tools(ctx):
    constant(f"test_added_{len(tools)}", said("New."))
    await bus.publish(ToolsListChanged())
    return said("Changed.")


@tool("test_trigger_prompt_change")
async def change_prompts(ctx):
    await bus.publish(PromptsListChanged())
    return said("Changed.")


async def list_tools(ctx, params):
    common = {"description": "A conformance fixture.", "annotations": {"readOnlyHint": True}}
    entries = [{"name": name, "inputSchema": tools[name][1]} | common for name in tools]
    return {"tools": entries} | UNCACHED


async def call_tool(ctx, params):
    if params.name not in tools:
        raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name}")
    try:
        return {"resultType": "complete"} | await tools[params.name][0](ctx)
    except InputRequiredError as asked:
        return asked.args[0]


PROMPTS = {
    "test_simple_prompt": ((), lambda: [text("A simple prompt.")]),
    "test_prompt_with_arguments": (("arg1", "arg2"), lambda *args: [text(f"Arguments: {args}")]),
    "test_prompt_with_embedded_resource": (("resourceUri",), lambda uri: [embedded(uri, "Hi.")]),
    "test_prompt_with_image": ((), lambda: [IMAGE, text("Describe it.")]),
    f"{ROUNDS}_prompt": ((), lambda: [text("A prompt that asked first.")]),
}


async def list_prompts(ctx, params):
    entries = [
        {"name": name, "description": "A conformance fixture."}
        | {"arguments": [{"name": argument, "required": True} for argument in arguments]}
        for name, (arguments, _) in PROMPTS.items()
    ]
    return {"prompts": entries} | UNCACHED


async def get_prompt(ctx, params):
    if params.name == f"{ROUNDS}_prompt":
        try:
            await ask(ctx, user_context=form("Which context?", strings("context")))
        except InputRequiredError as asked:
            return asked.args[0]
    arguments, blocks = PROMPTS[params.name]
    filled = blocks(*(params.arguments[name] for name in arguments))
    return {"messages": [{"role": "user", "content": b} for b in filled], "resultType": "complete"}


RESOURCES = {
    "test://static-text": {"mimeType": "text/plain", "text": "Static text."},
    "test://static-binary": {"mimeType": "image/png", "blob": IMAGE["data"]},
    "test://watched-resource": {"mimeType": "text/plain", "text": "Watched."},
}


async def list_resources(ctx, params):
    entries = [{"uri": uri, "name": uri[7:], "description": "A fixture."} for uri in RESOURCES]
    return {"resources": entries} | UNCACHED


async def list_templates(ctx, params):
    template = {"uriTemplate": "test://template/{id}/data", "name": "template"}
    return {"resourceTemplates": [template]} | UNCACHED


async def read_resource(ctx, params):
    contents = RESOURCES.get(params.uri)
    if params.uri.startswith("test://template/"):
        contents = {"mimeType": "application/json", "text": json.dumps(params.uri.split("/")[3])}
    if contents is None:
        raise MCPError(types.INVALID_PARAMS, "Resource not found", {"uri": params.uri})
    return {"contents": [{"uri": params.uri} | contents]} | UNCACHED


async def complete(ctx, params):
    return {"completion": {"values": [f"{params.argument.value}ty"]}, "resultType": "complete"}


async def accept(ctx, params):
    return {}


server = Server(
    "conformance-fixture",
    version="1",
    on_list_tools=list_tools,
    on_call_tool=call_tool,
    on_list_prompts=list_prompts,
    on_get_prompt=get_prompt,
    on_list_resources=list_resources,
    on_list_resource_templates=list_templates,
    on_read_resource=read_resource,
    on_subscribe_resource=accept,
    on_unsubscribe_resource=accept,
    on_subscriptions_listen=ListenHandler(bus),
    on_completion=complete,
)
server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, accept)


async def serve_stdio(handshake_only):
    from mcp.server.runner import serve_loop

    options = server.create_initialization_options(NotificationOptions(True, True, True))
    async with stdio_server() as streams:
        if handshake_only:
            await serve_loop(server, *streams, lifespan_state={}, init_options=options)
        else:
            await server.run(*streams, options)


if __name__ == "__main__":
    if ports := [int(word) for word in sys.argv[1:] if word.isdigit()]:
        app = server.streamable_http_app()
        uvicorn.run(app, host="127.0.0.1", port=ports[0], log_level="error")
    else:
        asyncio.run(serve_stdio("--handshake-only" in sys.argv))
