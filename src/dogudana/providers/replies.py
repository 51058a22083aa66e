"""A result as each provider wants it sent back."""

from base64 import b64decode

from dogudana.core import JsonObject, Result, compact, text_block
from dogudana.providers.images import (
    ANTHROPIC,
    BEDROCK,
    GEMINI,
    NO_IMAGES,
    OPENAI,
    ImageBudget,
    ImageLimits,
)
from dogudana.schema.walk import without


def text_of(result: Result) -> str:
    """All of a result for a model that takes only text. What is not text is named."""
    return split(result, NO_IMAGES)[0]


def split(result: Result, limits: ImageLimits) -> tuple[str, list[JsonObject]]:
    """The text, and the image blocks that are within the limits, under their true types."""
    budget = ImageBudget(limits)
    texts, images = [], []
    if result.ok and result.structured is not None and not any("text" in b for b in result.content):
        texts.append(compact(result.data))
    for block in result.blocks:
        resource = block["resource"] if isinstance(block.get("resource"), dict) else block
        if image := budget.admit(block):
            images.append(image)
        elif isinstance(text := resource.get("text"), str):
            texts.append(text)
        else:
            about = without(resource, "data", "blob", "annotations", "_meta", "icons")
            shown = {} if block.get("type") == "resource_link" else {"shown": False}
            texts.append(compact({"type": block.get("type")} | about | shown))
    return "\n".join(texts), images


def never_blank(text: str) -> str:
    """Several providers refuse blank text, so it goes in quotation marks."""
    return text if text.strip() else f'"{text}"'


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
    text, images = split(result, OPENAI)
    parts = [{"type": "input_text", "text": text}] if text.strip() else []
    for image in images:
        url = f"data:{image['mimeType']};base64,{image['data']}"
        parts.append({"type": "input_image", "image_url": url})
    return {"type": "function_call_output", "call_id": call_id, "output": parts if images else text}


def anthropic(result: Result, call_id: str | None, _: str) -> JsonObject:
    # A result with `is_error` may hold only text.
    text, images = split(result, ANTHROPIC if result.ok else NO_IMAGES)
    blocks = [text_block(text)] if text.strip() else []
    for image in images:
        source = {"type": "base64", "media_type": image["mimeType"], "data": image["data"]}
        blocks.append({"type": "image", "source": source})
    content = blocks if images else never_blank(text)
    reply = {"type": "tool_result", "tool_use_id": call_id, "content": content}
    return reply | ({} if result.ok else {"is_error": True})


def gemini(result: Result, call_id: str | None, name: str) -> JsonObject:
    text, images = split(result, GEMINI)
    response = {"error": result.error.envelope()} if result.error else {"output": text}
    reply: JsonObject = ({"id": call_id} if call_id else {}) | {"name": name, "response": response}
    if images:
        reply["parts"] = [
            {"inlineData": {"mimeType": image["mimeType"], "data": image["data"]}}
            for image in images
        ]
    return {"functionResponse": reply}


def gemini_interactions(result: Result, call_id: str | None, name: str) -> JsonObject:
    text, images = split(result, GEMINI)
    parts = [text_block(text)] if text.strip() else []
    parts += [{"type": "image", "mime_type": i["mimeType"], "data": i["data"]} for i in images]
    reply = {"type": "function_result", "call_id": call_id, "name": name}
    content = parts if images else never_blank(text)
    return reply | {"result": content} | ({} if result.ok else {"is_error": True})


def bedrock(result: Result, call_id: str | None, _: str) -> JsonObject:
    text, images = split(result, BEDROCK if result.ok else NO_IMAGES)
    # Blank text is refused, and so is a result with no content.
    blocks: list[JsonObject] = [{"text": text}] if text.strip() else []
    for image in images:
        # boto3 takes bytes and does the encoding itself.
        source = {"bytes": b64decode(image["data"])}
        blocks.append(
            {"image": {"format": image["mimeType"].removeprefix("image/"), "source": source}}
        )
    reply = {"toolUseId": call_id, "content": blocks or [{"text": never_blank(text)}]}
    return {"toolResult": reply | ({} if result.ok else {"status": "error"})}
