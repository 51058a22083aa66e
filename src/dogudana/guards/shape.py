"""What a model is shown of a result: its concise fields, in its format, within the cap."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from dogudana.core import MAX_RESULT_BYTES, Call, Category, Problem, Proceed, Result, Risk, compact
from dogudana.results.caps import Cap, page_cap, raised_cap
from dogudana.results.concise import concise
from dogudana.results.content import NOTICE_KEY, is_preview, is_within, result_bytes
from dogudana.results.formats import gathered, rendered
from dogudana.results.notices import filters_of
from dogudana.results.paging import first_page
from dogudana.results.read_more import READ_MORE
from dogudana.results.stored_result import Layout
from dogudana.text import Phrase

if TYPE_CHECKING:
    from dogudana.store.database import Store

TOO_LARGE = Phrase(
    "The result is larger than the limit of {limit} MiB, and was discarded.",
    "結果が上限の {limit} MiB を超えたため、破棄しました。",
)
ASK_FOR_LESS = Phrase("Ask for less{filters}.", "範囲を絞って呼び直してください{filters}。")
DID_RUN = Phrase(
    "The call did run, so do not repeat it. Check its effect with a tool that reads.",
    "呼び出しは実行済みです。繰り返さず、読み取り用のツールで結果を確認してください。",
)

_SHORTEST_CUT_ERROR = 300
"""In tokens. Cutting an error shorter than this would only lose its hint."""


async def shape(
    call: Call, proceed: Proceed, *, store: Callable[[], "Store"], shelf: str
) -> Result:
    result = await proceed(call)
    policy = call.tool.policy
    is_page = call.tool.builtin and call.tool.name == READ_MORE and result.ok
    if call.client.reads_whole or policy.app_only or is_page:
        return result
    cap = page_cap(call, ok=result.ok)
    is_small = _is_small(result, cap)
    if is_small and (policy.concise or policy.format):
        # A small result is not worth a thread.
        shown = _formatted(*_selected(call, result))
        if _is_small(shown, cap):
            return shown
    elif is_small:
        return result
    return await asyncio.to_thread(_bounded, call, result, cap, store, shelf)


def _is_small(result: Result, cap: Cap) -> bool:
    """Whether it fits without counting: a token is at least a byte, and an escape mostly two."""
    left = max_tokens = min(cap.tokens, cap.size // 2) if cap.size else cap.tokens
    for block in result.blocks:
        resource = block.get("resource")
        text = (resource if isinstance(resource, dict) else block).get("text")
        if isinstance(text, str):
            left -= len(text[:max_tokens].encode(errors="surrogatepass")) + 1
            if left < 0:
                return False
    if result.structured is None:
        return True
    sent = (
        [result.structured, {NOTICE_KEY: result.notices}] if result.notices else result.structured
    )
    return len(compact(sent).encode(errors="surrogatepass")) <= max_tokens


def _selected(call: Call, result: Result) -> tuple[Result, str | None]:
    """The JSON that is to be shown, and the format to show it in."""
    policy = call.tool.policy
    if not result.ok or is_preview(result):
        return result, None
    if policy.concise and _response_format(call) != "detailed":
        result = concise(result, policy.concise)
    return (gathered(result, policy.format), policy.format) if policy.format else (result, None)


def _response_format(call: Call) -> object:
    """A tool's own parameter of this name is obeyed too, since the model sees only that one."""
    own = (call.trace.arguments or {}).get("response_format")
    return call.trace.response_format or own or call.tool.policy.response_format


def _formatted(result: Result, format: str | None) -> Result:
    if not format:
        return result
    return replace(result, content=tuple(rendered(block, format) for block in result.content))


def _bounded(
    call: Call, result: Result, cap: Cap, store: Callable[[], "Store"], shelf: str
) -> Result:
    if result.ok and result_bytes(result) > MAX_RESULT_BYTES:
        return Result.failed(_too_large(call))
    result, format = _selected(call, result)
    if result.ok:
        uncut = raised_cap(call) or cap
    else:
        uncut = cap._replace(tokens=max(cap.tokens, _SHORTEST_CUT_ERROR))
    if is_within(shown := _formatted(result, format), uncut):
        return shown
    if format == "json":
        result, format = shown, None
    layout = Layout(call.tool.name, filters_of(call.tool), *cap, format, result.wrapped)
    cut = first_page(result, call, layout, store, shelf)
    # Indented JSON may fit after all, once its items are written a line each.
    call.trace.truncated = cut.notices != result.notices
    return cut


def _too_large(call: Call) -> Problem:
    hint = DID_RUN.say(call.language)
    if call.tool.policy.risk is Risk.READ:
        names = ", ".join(filters_of(call.tool))
        hint = ASK_FOR_LESS.say(call.language, filters=names and f" ({names})")
    message = TOO_LARGE.say(call.language, limit=MAX_RESULT_BYTES // 2**20)
    return Problem("RESULT_TOO_LARGE", Category.BUSINESS, message, hint)
