"""What the server answers: capabilities, tools and results, for each protocol era."""

import json
from collections.abc import Sequence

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
    Tool,
    compact,
    text_block,
)
from dogudana.core.values import tag_numbers
from dogudana.results import NOTICE_KEY
from dogudana.results.caps import client_limits
from dogudana.results.lean_definitions import as_listed
from dogudana.shelf import Shelf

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


def tool_list(tools: Sequence[Tool]) -> list[JsonObject]:
    return [tool_entry(definition) for definition in as_listed(tools)]


def tool_entry(definition: Definition) -> JsonObject:
    entry = definition.to_mcp()
    # We run no tasks, and a client told that they are required would refuse to call.
    entry.pop("execution", None)
    return entry


def tool_result(result: Result, *, stateless: bool, program: str = "") -> JsonObject:
    if result.error and (error := result.error.protocol_error):
        raise ProtocolError(error["code"], error["message"], error.get("data"))
    reply = result.extra | {"content": _blocks(result, program), "isError": not result.ok}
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


def _blocks(result: Result, program: str) -> list[JsonObject]:
    """Notices go first where the client will cut the result, since it keeps only the start."""
    blocks, cap = result.blocks, client_limits(program).result
    if not (result.ok and result.notices and cap and cap.size):
        return blocks
    texts = (
        block.get("text", "") if block.get("type") in ("text", "image", "audio") else compact(block)
        for block in blocks
    )
    count = len(result.notices)
    return blocks if sum(map(cap.size_of, texts)) <= cap.size else blocks[-count:] + blocks[:-count]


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
