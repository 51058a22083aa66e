"""A well-behaved server on the official SDK. As a script it serves stdio, in the era named."""

import json
import os
import sys

if __name__ == "__main__" and sys.argv[1] == "old":
    # The SDK's first request settles its era, so it must not see this one.
    probe = json.loads(b"".join(iter(lambda: os.read(0, 1), b"\n")))
    refusal = {"code": -32601, "message": "Method not found"}
    print(json.dumps({"jsonrpc": "2.0", "id": probe["id"], "error": refusal}), flush=True)

import asyncio
import warnings
from typing import Annotated

from mcp import MCPDeprecationWarning, MCPError, types
from mcp.server.mcpserver import Context, Elicit, Image, ListRoots, MCPServer, Resolve, Sample
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

HARMLESS = types.ToolAnnotations(destructive_hint=False)


class Name(BaseModel):
    name: str


def ask_name() -> Elicit[Name]:
    return Elicit("Who?", Name)


def ask_roots() -> ListRoots:
    return ListRoots()


def ask_model(person: Annotated[Name, Resolve(ask_name)]) -> Sample:
    content = types.TextContent(type="text", text=f"Greet {person.name}")
    return Sample([types.SamplingMessage(role="user", content=content)], max_tokens=9)


def build(**options):
    server = MCPServer("fixture", instructions="Be brief.", log_level=None, **options)
    cancelled = asyncio.Event()

    @server.tool(meta={"example/owner": "us"}, annotations=HARMLESS)
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    @server.tool(annotations=HARMLESS)
    def picture() -> Image:
        return Image(data=b"png", format="png")

    @server.tool(annotations=HARMLESS)
    def refuse() -> str:
        raise ToolError("Order 7 was not found.")

    @server.tool(annotations=HARMLESS)
    def protest() -> str:
        raise MCPError(4001, "Not today.", {"until": "Monday"})

    @server.tool(annotations=HARMLESS)
    def echo_meta(ctx: Context) -> types.CallToolResult:
        trace = ctx.request_context.params["_meta"]["example/trace"]
        return types.CallToolResult(content=[], _meta={"example/trace": trace})

    @server.tool(annotations=HARMLESS)
    def locate(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
        return region

    @server.tool(annotations=HARMLESS)
    async def work(ctx: Context) -> str:
        for step in range(1, 4):
            await ctx.report_progress(step, 3, f"step {step}")
        with warnings.catch_warnings(action="ignore", category=MCPDeprecationWarning):
            await ctx.info("nearly there")
        return "done"

    @server.tool(annotations=HARMLESS)
    async def wait(ctx: Context) -> str:
        try:
            await ctx.report_progress(0)
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    @server.tool(annotations=HARMLESS)
    async def until_cancelled() -> str:
        await cancelled.wait()
        return "cancelled"

    @server.tool(annotations=HARMLESS)
    def whoami(person: Annotated[Name, Resolve(ask_name)]) -> str:
        return person.name

    @server.tool(annotations=HARMLESS)
    def interview(
        greeting: Annotated[types.CreateMessageResult, Resolve(ask_model)],
        roots: Annotated[types.ListRootsResult, Resolve(ask_roots)],
    ) -> str:
        return f"{greeting.content.text} in {roots.roots[0].uri}"

    @server.tool(annotations=HARMLESS)
    async def grow(ctx: Context) -> str:
        server.add_tool(lambda: "here", name="grown", annotations=HARMLESS)
        if ctx.protocol_version < "2026":
            await ctx.session.send_tool_list_changed()
        await ctx.notify_tools_changed()
        return "grew"

    @server.tool(annotations=HARMLESS)
    async def touch(uri: str, ctx: Context) -> str:
        await ctx.notify_resource_updated(uri)
        return "touched"

    @server.resource("note://welcome")
    def welcome() -> str:
        return "ようこそ"

    @server.resource("note://by-name/{name}")
    def by_name(name: str) -> str:
        return f"About {name}"

    @server.prompt()
    def review(language: str) -> str:
        return f"Review this {language}."

    @server.completion()
    async def complete(ref, argument, context):
        return types.Completion(values=[f"{argument.value}thon"])

    return server


if __name__ == "__main__":
    build().run()
