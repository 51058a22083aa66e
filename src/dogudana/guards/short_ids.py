"""Short ids in place of long ones in results, and the long ones back in arguments."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from dogudana.core import Call, Category, Code, Json, Problem, Proceed, Result
from dogudana.results.content import is_preview, quotes_text, rewrite
from dogudana.results.short_ids import (
    RepeatedKeyError,
    Swap,
    short_id,
    swap_long_ids,
    swap_short_ids,
)
from dogudana.store import tables
from dogudana.text import Message, Phrase, SetupError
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
REPEATED = Phrase(
    "The id {id} is a key twice, once in its short form.",
    "id {id} が、短い形と合わせて 2 回キーに使われています。",
)
REPEATED_HINT = Phrase("Give each id once.", "同じ id は 1 回だけ指定してください。")

_FILE_WORDS = vocabulary("file filename filepath files path paths")


async def short_ids(
    call: Call, proceed: Proceed, *, store: Callable[[], "Store"], shelf: str
) -> Result:
    if not call.tool.builtin and (mentioned := _mentioned(call.arguments)):
        longs = await asyncio.to_thread(
            lambda: tables.short_ids.originals(store(), shelf, call.caller.name, mentioned)
        )
        if unknown := [
            short for short, is_sure in mentioned.items() if is_sure and short not in longs
        ]:
            return _refused(call, UNKNOWN(ids=", ".join(unknown[:5])), UNKNOWN_HINT)
        try:
            arguments = swap_short_ids(call.arguments, lambda short, _: longs.get(short))
        except RepeatedKeyError as error:
            return _refused(call, REPEATED(id=str(error)), REPEATED_HINT)
        call = replace(call, arguments=arguments)
    result = await proceed(call)
    if not call.tool.policy.short_ids or call.client.reads_whole or not result.ok:
        return result
    if is_preview(result) or _is_file(call, result):
        return result
    try:
        return await asyncio.to_thread(_shortened, result, store, shelf, call.caller.name)
    except SetupError as error:
        # The tool has run, and its result is as good with long ids.
        logging.getLogger("dogudana").warning(error.message.say(call.language))
        return result


def _mentioned(arguments: Json) -> dict[str, bool]:
    """What may be short ids, each with whether it surely is one. The store is asked once."""
    found: dict[str, bool] = {}

    def note(short: str, is_sure: bool) -> None:
        found[short] = is_sure or found.get(short, False)

    swap_short_ids(arguments, note)
    return found


def _refused(call: Call, message: Message, hint: Phrase) -> Result:
    said = message.say(call.language), hint.say(call.language)
    return Result.failed(Problem(Code.INVALID_ARGUMENTS, Category.VALIDATION, *said))


def _shortened(result: Result, store: Callable[[], "Store"], shelf: str, caller: str) -> Result:
    def swapped(swap: Swap) -> Result:
        return rewrite(result, lambda value: swap_long_ids(value, swap))

    longs: dict[str, str] = {}
    swapped(lambda long: longs.setdefault(long, long))
    if not longs:
        return result
    return swapped(tables.short_ids.assign(store(), shelf, caller, longs, short_id).__getitem__)


def _is_file(call: Call, result: Result) -> bool:
    """Text from a tool that is given a path may be a file's contents, even when it is JSON."""
    if result.structured is not None and not quotes_text(result):
        return False
    return any(
        _FILE_WORDS.intersection(split_name(name)) for name in call.tool.definition.parameters
    )
