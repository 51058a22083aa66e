"""A server's raw answer to a tool call, as a Result."""

from collections.abc import Callable
from dataclasses import replace

from dogudana.core import (
    MAX_DEPTH,
    Category,
    Code,
    Json,
    JsonObject,
    Language,
    Problem,
    Result,
    compact,
    load_json,
    nests_deeper,
    text_block,
)
from dogudana.mcp.client.error_categories import CHECK_EFFECT, diagnose
from dogudana.mcp.client.errors import TOO_DEEP, TOO_LARGE, BadAnswerError
from dogudana.text import Message, Phrase, shorten

MAX_MESSAGE_CHARACTERS = 4000
PROTOCOL_PREFIX = "io.modelcontextprotocol/"

NO_REASON = Phrase("The tool failed and gave no reason.", "ツールは理由を示さずに失敗しました。")
ASK_FOR_LESS = Phrase(
    "The tool ran, and the same call would end the same way. Ask for less, with a filter, a "
    "range or a limit, or tell the user.",
    "ツールは実行されましたが、同じ呼び出しでは同じ結果になります。"
    "絞り込み、範囲、件数の上限で要求を小さくするか、ユーザーに伝えてください。",
)
SERVER_AT_FAULT = Phrase(
    "The fault is the server's, not the arguments'. Tell the user.",
    "原因は引数ではなくサーバーにあります。ユーザーに伝えてください。",
)


def checked(raw: JsonObject) -> JsonObject:
    """A result that is fit to pass on."""
    if nests_deeper(raw, MAX_DEPTH + 1):
        raise BadAnswerError(TOO_DEEP())
    return without_protocol_keys(raw)


def without_protocol_keys(message: JsonObject) -> JsonObject:
    """Those in `_meta` describe the connection that it came by, not the one that it leaves by."""
    meta = message.pop("_meta", None)
    if isinstance(meta, dict):
        kept = {key: value for key, value in meta.items() if not key.startswith(PROTOCOL_PREFIX)}
        if kept:
            message["_meta"] = kept
    return message


def tool_result(
    raw: JsonObject, language: Language, mask: Callable[[Json], Json], *, writes: bool = False
) -> Result:
    """What is left of `raw` becomes the result's `extra`."""
    content, structured = _blocks(raw.pop("content", None)), raw.pop("structuredContent", None)
    if not raw.pop("isError", False):
        return Result(tuple(content), structured, extra=raw)
    content = [b | {key: mask(b[key]) for key in ("text", "resource") if key in b} for b in content]
    structured = structured and mask(structured)
    said = next((block for block in content if block["type"] == "text"), None)
    text = said["text"] if said else "" if structured is None else compact(structured)
    problem = _own_envelope(text)
    if said and (problem or len(text) <= MAX_MESSAGE_CHARACTERS):
        content.remove(said)
    if problem is None:
        message = shorten(text, MAX_MESSAGE_CHARACTERS) if text.strip() else NO_REASON.say(language)
        category, hint = diagnose(message)
        retryable = category is Category.TRANSIENT
        problem = Problem(Code.TOOL_FAILED, category, message, hint.say(language), retryable)
    if writes and problem.code == Code.TOOL_FAILED:
        problem = replace(problem, hint=CHECK_EFFECT.say(language), retryable=False)
    return Result(tuple(content), structured, problem, raw)


def unusable(reason: Message, language: Language, *, writes: bool) -> Result:
    for_a_read = ASK_FOR_LESS if reason.phrase in (TOO_LARGE, TOO_DEEP) else SERVER_AT_FAULT
    hint = (CHECK_EFFECT if writes else for_a_read).say(language)
    return Result.failed(
        Problem(Code.TOOL_FAILED, Category.INTERNAL, reason.say(language).strip(), hint)
    )


def _blocks(content: Json) -> list[JsonObject]:
    """What is no content block is kept as text, since a client would refuse the whole result."""
    if content is None:
        return []
    blocks = []
    for block in content if isinstance(content, list) else [content]:
        match block:
            case {"type": "text", "text": str()}:
                blocks.append(block)
            case {"type": str(kind)} if kind != "text":
                blocks.append(block)
            case {"type": "text", "text": value}:
                blocks.append(block | text_block(compact(value)))
            case _:
                blocks.append(text_block(block if isinstance(block, str) else compact(block)))
    return blocks


def _own_envelope(text: str) -> Problem | None:
    """The problem, if the text is exactly our envelope, as another shelf's is.

    Its code and category may free a once-key, so an error that merely resembles it is no match.
    """
    try:
        envelope = load_json(text)
    except (ValueError, RecursionError):
        return None
    match envelope:
        case {"ok": False, "error": str(code), "category": str(category), "message": str(message)}:
            if category not in list(Category) or nests_deeper(envelope):
                return None
        case _:
            return None

    def optional(key: str, *kinds: type) -> Json:
        return envelope.get(key) if isinstance(envelope.get(key), kinds) else None

    problem = Problem(
        code,
        Category(category),
        message,
        optional("hint", str) or "",
        envelope.get("retryable") is True,
        attempted=optional("attempted", dict),
        example=envelope.get("example"),
        partial_results=envelope.get("partial_results"),
        approval_id=optional("approval_id", str),
        retry_after=optional("retry_after", int, float),
    )
    given = {key: value for key, value in envelope.items() if value is not None}
    return problem if problem.envelope() == given else None
