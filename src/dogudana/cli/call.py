"""`dogudana call`."""

import asyncio
import sys
from contextlib import redirect_stdout
from functools import partial

import click

from dogudana.cli.options import format_option, role_option, with_shelf
from dogudana.cli.output import say, show, show_json
from dogudana.cli.terminal_approver import terminal_approver
from dogudana.core import MAX_MESSAGE_BYTES, Code, JsonObject, Result
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError, decode

TOO_LARGE = Phrase(
    "The arguments are larger than the limit of {limit} MiB.",
    "引数が上限の {limit} MiB を超えています。",
)
NOT_TEXT = Phrase(
    "Content that is not text ({kinds}) is shown only with --format json.",
    "テキスト以外の内容 ({kinds}) は --format json でのみ表示します。",
)
HOW_TO_APPROVE = Phrase(
    "A person can decide with `dogudana approvals approve {id}` or `reject {id}`.",
    "`dogudana approvals approve {id}` または `reject {id}` で判断できます。",
)


@click.command()
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@role_option
@click.option("--dry-run", is_flag=True, help="Check the call and say what it would do.")
@click.option("--idempotency-key", metavar="KEY", help="A repeat with this key runs nothing.")
@format_option()
@with_shelf()
def command(
    shelf: Shelf,
    tool: str,
    arguments: str,
    role: str | None,
    dry_run: bool,
    idempotency_key: str | None,
    output_format: str,
) -> None:
    """Call TOOL through the guards. With - for JSON, the arguments come from standard input.

    The exit status is 1 if the call fails.
    """
    shelf.catalog.role(role)
    shelf.catalog.require_callable()
    if arguments == "-":
        arguments = _piped()
    elif sys.stdin.isatty() and sys.stderr.isatty() and shelf.approver is None:
        shelf.approver = terminal_approver(shelf.language, has_session=False)
    call = partial(shelf.call, role=role, dry_run=dry_run, idempotency_key=idempotency_key)

    async def called() -> Result:
        async with shelf:
            return await call(tool, arguments)

    with redirect_stdout(sys.stderr):  # What a tool prints is no part of its result.
        result = asyncio.run(called())
    if output_format == "json" or result.error:
        show_json(_as_json(result))
    else:
        show(result.text)
        if kinds := sorted({block["type"] for block in result.content} - {"text"}):
            say(NOT_TEXT(kinds=", ".join(kinds)))
    if result.error:
        if result.error.code == Code.APPROVAL_REQUIRED:
            say(HOW_TO_APPROVE(id=result.error.approval_id))
        raise SystemExit(2 if result.error.code == "STORE_UNAVAILABLE" else 1)


def _piped() -> str:
    data = sys.stdin.buffer.read(MAX_MESSAGE_BYTES + 1)
    if len(data) > MAX_MESSAGE_BYTES:
        raise SetupError(TOO_LARGE(limit=MAX_MESSAGE_BYTES // 2**20))
    return decode(data, "<stdin>")


def _as_json(result: Result) -> JsonObject:
    if result.error:
        return result.error.envelope() | ({"content": result.content} if result.content else {})
    others = [block for block in result.content if block["type"] != "text"]
    more = {"content": others, "notices": result.notices}
    return {"ok": True, "text": result.text, "data": result.data} | {
        key: value for key, value in more.items() if value
    }
