"""Definitions and results in the form that each protocol era takes, with every key kept."""

import json

import pydantic_core
from mcp_types import SERVER_INFO_META_KEY
from mcp_types.methods import CACHEABLE_METHODS

from dogudana.core import Definition, Json, JsonObject, ProtocolError, Result, compact, text_block
from dogudana.results import NOTICE_KEY

_STATELESS_KEYS = ("resultType", "ttlMs", "cacheScope")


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
    """Half a surrogate pair, as in an undecodable file name, would break the SDK's transport."""
    try:
        pydantic_core.to_json(value)
    except ValueError:
        return json.loads(compact(value).encode(errors="replace"))
    return value
