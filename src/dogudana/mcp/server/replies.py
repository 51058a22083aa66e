"""What the server answers: capabilities, instructions, tools and results, for each protocol era."""

import json
import re

import pydantic_core
from mcp_types import SERVER_INFO_META_KEY
from mcp_types.methods import CACHEABLE_METHODS

from dogudana.core import (
    Definition,
    Json,
    JsonObject,
    ProtocolError,
    Result,
    Snapshot,
    compact,
    text_block,
)
from dogudana.core.values import tag_numbers
from dogudana.results import NOTICE_KEY
from dogudana.shelf import Shelf
from dogudana.text import Phrase

RENAMED = Phrase(
    "Here, each of this server's tools is named {pattern}.",
    "ここでは、このサーバーの各ツールの名前は {pattern} です。",
)

_STATELESS_KEYS = ("resultType", "ttlMs", "cacheScope")


def capabilities(shelf: Shelf) -> JsonObject:
    offered: JsonObject = {"tools": {"listChanged": True}, "logging": {}}
    known = shelf.catalog.review.snapshots
    # A server that is starting for the first time may turn out to have anything.
    if shelf.catalog.lifecycle.starting.keys() - known.keys():
        known = {"": Snapshot(capabilities=dict.fromkeys(("prompts", "resources", "completions")))}
    for source in known.values():
        if "prompts" in source.capabilities:
            offered["prompts"] = {"listChanged": True}
        if "resources" in source.capabilities:
            offered["resources"] = {"listChanged": True, "subscribe": True}
        if "completions" in source.capabilities:
            offered["completions"] = {}
    return offered


def instructions(shelf: Shelf, role: str | None) -> str:
    """Each source's, under its name if there are several, less what the role may not know of."""
    catalog = shelf.catalog
    everything, seen = catalog.tools(), set(catalog.tools(role))
    sections = []
    for server, source in catalog.review.snapshots.items():
        own = [tool for tool in everything if tool.server == server]
        allowed = {tool.offer.definition.name for tool in own if tool in seen}
        if not source.instructions or (own and not allowed):
            continue
        denied = {tool.offer.definition.name for tool in own} - allowed
        lines = [
            line
            for line in source.instructions.split("\n")
            if denied.isdisjoint(word.strip(".") for word in re.findall(r"[\w.-]+", line, re.ASCII))
        ]
        settings = shelf.settings.servers.get(server)
        if settings and (settings.prefix or settings.suffix):
            pattern = f"{settings.prefix}NAME{settings.suffix}"
            lines.insert(0, RENAMED.say(shelf.language, pattern=pattern))
        if len(catalog.sources) > 1:
            lines.insert(0, f"# {server}")
        sections.append("\n".join(lines))
    return "\n\n".join(sections)


def tool_entry(definition: Definition) -> JsonObject:
    entry = definition.to_mcp()
    # We run no tasks, and a client told that they are required would refuse to call.
    entry.pop("execution", None)
    return entry


def tool_result(result: Result, *, stateless: bool) -> JsonObject:
    if result.error and (error := result.error.protocol_error):
        raise ProtocolError(error["code"], error["message"], error.get("data"))
    reply = result.extra | {"content": result.blocks, "isError": not result.ok}
    structured = result.structured if result.ok else None
    if structured is None:
        return reply
    if not (stateless or isinstance(structured, dict)):
        as_text = [] if result.content else [text_block(compact(structured))]
        return reply | {"content": as_text + result.blocks}
    if result.notices:
        # Some clients show the model the structured content alone.
        notices = {key: value for notice in result.notices for key, value in notice.items()}
        holder = structured if isinstance(structured, dict) else {"result": structured}
        structured = holder | {NOTICE_KEY: notices}
    return reply | {"structuredContent": structured}


def enveloped(method: str, result: JsonObject, server_info: JsonObject | None) -> JsonObject:
    """Swap the upstream's protocol fields for ours. Only the stateless era has `server_info`."""
    reply = {key: value for key, value in result.items() if key not in _STATELESS_KEYS}
    meta = reply.pop("_meta", None)
    meta = dict(meta) if isinstance(meta, dict) else {}
    meta.pop(SERVER_INFO_META_KEY, None)
    if server_info:
        meta[SERVER_INFO_META_KEY] = server_info
        reply["resultType"] = result.get("resultType") or "complete"
        if method in CACHEABLE_METHODS and reply["resultType"] == "complete":
            # What a caller gets depends on its role, so no cache may be shared.
            reply |= {"ttlMs": result.get("ttlMs", 0), "cacheScope": "private"}
    encoded: JsonObject = encodable(reply | {"_meta": meta} if meta else reply)
    return encoded


def encodable(value: Json) -> Json:
    """A value that the SDK's serializer takes. The transports untag its exact numbers."""
    value = tag_numbers(value)
    try:
        pydantic_core.to_json(value)
    except ValueError:
        # A lone surrogate, as in an undecodable file name.
        return json.loads(
            json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace")
        )
    return value
