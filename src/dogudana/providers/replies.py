"""A result as each provider wants it sent back."""

import re
from base64 import b64decode
from collections.abc import Collection

from dogudana.core import JsonObject, Result, compact, text_block
from dogudana.schema.walk import without

_BASE64 = re.compile(r"[A-Za-z0-9+/]++={0,2}")
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_GEMINI_IMAGES = ("image/png", "image/jpeg", "image/webp")


def text_of(result: Result) -> str:
    """All of a result for a model that takes only text. What is not text is named."""
    return split(result, ())[0]


def split(result: Result, image_types: Collection[str]) -> tuple[str, list[JsonObject]]:
    """The text, and the image blocks of those types."""
    texts, images = [], []
    if result.ok and result.structured is not None and not any("text" in b for b in result.content):
        texts.append(compact(result.data))
    for block in result.blocks:
        resource = block["resource"] if isinstance(block.get("resource"), dict) else block
        if block.get("mimeType") in image_types and _is_base64(block.get("data")):
            images.append(block)
        elif isinstance(text := resource.get("text"), str):
            texts.append(text)
        else:
            about = without(resource, "data", "blob", "annotations", "_meta", "icons")
            shown = {} if block.get("type") == "resource_link" else {"shown": False}
            texts.append(compact({"type": block.get("type")} | about | shown))
    return "\n".join(texts), images


def _is_base64(data: object) -> bool:
    return isinstance(data, str) and len(data) % 4 == 0 and bool(_BASE64.fullmatch(data))


def plain(result: Result, _: str | None, name: str) -> JsonObject:
    if result.error:
        return {"tool": name} | result.error.envelope()
    return {"tool": name, "ok": True, "text": text_of(result), "data": result.data}


def mcp(result: Result, _: str | None, __: str) -> JsonObject:
    structured = {"structuredContent": result.structured} if result.structured is not None else {}
    return {"content": result.blocks, "isError": not result.ok} | (structured if result.ok else {})


def openai(result: Result, call_id: str | None, _: str) -> JsonObject:
    return {"role": "tool", "tool_call_id": call_id, "content": text_of(result)}


def openai_legacy(result: Result, _: str | None, name: str) -> JsonObject:
    return {"role": "function", "name": name, "content": text_of(result)}


def openai_responses(result: Result, call_id: str | None, _: str) -> JsonObject:
    text, images = split(result, _IMAGES)
    parts = [{"type": "input_text", "text": text}] if text else []
    for image in images:
        url = f"data:{image['mimeType']};base64,{image['data']}"
        parts.append({"type": "input_image", "image_url": url})
    return {"type": "function_call_output", "call_id": call_id, "output": parts if images else text}


def anthropic(result: Result, call_id: str | None, _: str) -> JsonObject:
    text, images = split(result, _IMAGES)
    blocks = [text_block(text)] if text.strip() else []
    for image in images:
        source = {"type": "base64", "media_type": image["mimeType"], "data": image["data"]}
        blocks.append({"type": "image", "source": source})
    reply = {"type": "tool_result", "tool_use_id": call_id, "content": blocks if images else text}
    return reply | ({} if result.ok else {"is_error": True})


def gemini(result: Result, call_id: str | None, name: str) -> JsonObject:
    text, images = split(result, _GEMINI_IMAGES)
    response = {"error": result.error.envelope()} if result.error else {"output": text}
    reply: JsonObject = ({"id": call_id} if call_id else {}) | {"name": name, "response": response}
    if images:
        reply["parts"] = [
            {"inlineData": {"mimeType": image["mimeType"], "data": image["data"]}}
            for image in images
        ]
    return {"functionResponse": reply}


def gemini_interactions(result: Result, call_id: str | None, name: str) -> JsonObject:
    text, images = split(result, _GEMINI_IMAGES)
    parts = [text_block(text)] if text else []
    parts += [{"type": "image", "mime_type": i["mimeType"], "data": i["data"]} for i in images]
    reply = {"type": "function_result", "call_id": call_id, "name": name}
    return reply | {"result": parts if images else text} | ({} if result.ok else {"is_error": True})


def bedrock(result: Result, call_id: str | None, _: str) -> JsonObject:
    text, images = split(result, _IMAGES)
    # Blank text is refused, and so is a result with no content.
    blocks: list[JsonObject] = [{"text": text}] if text.strip() else []
    for image in images:
        # boto3 takes bytes and does the encoding itself.
        source = {"bytes": b64decode(image["data"])}
        blocks.append(
            {"image": {"format": image["mimeType"].removeprefix("image/"), "source": source}}
        )
    reply = {"toolUseId": call_id, "content": blocks or [{"text": compact(text)}]}
    return {"toolResult": reply | ({} if result.ok else {"status": "error"})}
