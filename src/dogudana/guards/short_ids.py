"""Short ids in place of long ones in results, and the long ones back in arguments."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from dogudana.core import Call, Category, Code, Json, Problem, Proceed, Result
from dogudana.results.content import is_preview, quotes_text, rewrite
from dogudana.results.short_ids import (
    Swap,
    mentions_short_id,
    short_id,
    swap_long_ids,
    swap_short_ids,
)
from dogudana.store import tables
from dogudana.text import Phrase, SetupError
from dogudana.text.words import split_name, vocabulary

if TYPE_CHECKING:
    from dogudana.store.database import Store

UNKNOWN = Phrase(
    "No result has given the id {ids}.", "id {ids} は、これまでのどの結果にも含まれていません。"
)
UNKNOWN_HINT = Phrase(
    "Copy the id exactly from an earlier result, or call the tool that lists or searches for it "
    "again. The full id works too.",
    "以前の結果から id を正確に写すか、一覧や検索のツールをもう一度呼んでください。"
    "元の長い id も使えます。",
)

_FILE_WORDS = vocabulary("file filename filepath files path paths")


async def short_ids(
    call: Call, proceed: Proceed, *, store: Callable[[], "Store"], shelf: str
) -> Result:
    if not call.tool.builtin and mentions_short_id(call.arguments):
        arguments, unknown = await asyncio.to_thread(_lengthened, call, store, shelf)
        if unknown:
            message = UNKNOWN.say(call.language, ids=", ".join(unknown[:5]))
            hint = UNKNOWN_HINT.say(call.language)
            return Result.failed(
                Problem(Code.INVALID_ARGUMENTS, Category.VALIDATION, message, hint)
            )
        call = replace(call, arguments=arguments)
    result = await proceed(call)
    if not call.tool.policy.short_ids or call.client.reads_whole or not result.ok:
        return result
    if is_preview(result) or _is_file(call, result):
        return result
    try:
        return await asyncio.to_thread(_shortened, result, store, shelf)
    except SetupError as error:
        # The tool has run, and its result is as good with long ids.
        logging.getLogger("dogudana").warning(error.message.say(call.language))
        return result


def _lengthened(call: Call, store: Callable[[], "Store"], shelf: str) -> tuple[Json, list[str]]:
    """The arguments with their long ids, and the short ids that are unknown."""

    strings = {
        name
        for name, schema in call.tool.definition.parameters.items()
        if isinstance(schema, dict) and schema.get("type") == "string"
    }
    shorts = _found_by(lambda swap: swap_short_ids(call.arguments, swap, strings))
    longs = tables.short_ids.originals(store(), shelf, shorts)
    arguments = swap_short_ids(call.arguments, lambda short: longs.get(short, short), strings)
    return arguments, sorted(shorts - longs.keys())


def _shortened(result: Result, store: Callable[[], "Store"], shelf: str) -> Result:

    def swapped(swap: Swap) -> Result:
        return rewrite(result, lambda value: swap_long_ids(value, swap))

    longs = _found_by(swapped)
    return (
        swapped(tables.short_ids.assign(store(), shelf, longs, short_id).__getitem__)
        if longs
        else result
    )


def _found_by(swapping: Callable[[Swap], object]) -> set[str]:
    """The ids that would be swapped, so that the store is asked for them all at once."""
    found: set[str] = set()

    def note(id: str) -> str:
        found.add(id)
        return id

    swapping(note)
    return found


def _is_file(call: Call, result: Result) -> bool:
    """Text from a tool that is given a path may be a file's contents, even when it is JSON."""
    if result.structured is not None and not quotes_text(result):
        return False
    return any(
        _FILE_WORDS.intersection(split_name(name)) for name in call.tool.definition.parameters
    )
