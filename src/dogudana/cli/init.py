"""`dogudana init`."""

import asyncio
import functools
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from dogudana.cli.options import Command, confirm_launches, format_option, with_shelf
from dogudana.cli.output import say, show, show_json
from dogudana.config.init import Draft
from dogudana.config.init_text import origins_in
from dogudana.config.lock_file import lock_path, read_lock, write_lock
from dogudana.config.settings import ServerSettings, ShelfSettings
from dogudana.config.shelf_file import checked
from dogudana.core import Tool
from dogudana.documents.document import parse_document
from dogudana.shelf import DEFAULT_FILE, Shelf
from dogudana.shelf.lock import Offered, offered
from dogudana.text import Phrase, SetupError, read_text
from dogudana.text.files import UNWRITABLE, replace_text

EXISTS = Phrase(
    "{file} already exists, and was left as it is. `dogudana init --update` adds what is new.",
    "{file} はすでにあるため、変更していません。`dogudana init --update` で追加分を反映できます。",
)
NOTHING_TO_SERVE = Phrase(
    "Name a client's config, a URL, a Python shelf, or a server's command after --.",
    "クライアント設定、URL、Python のシェルフ、または -- の後にコマンドを指定してください。",
)
NO_MATCH = Phrase(
    "--only {pattern} matches no tool, so nothing was written.",
    "--only {pattern} に一致するツールがないため、何も書き出していません。",
)
NOT_LISTED = Phrase(
    "{reason}\n{server} goes into the file with its restrictions, but its tools are not known yet. "
    "Once it starts, `dogudana lock` accepts them. Keep its old entry until then.",
    "{reason}\n{server} は制限とともに書き込みますが、ツールはまだ不明です。起動できるように"
    "なったら `dogudana lock` で受け入れてください。それまでは元のエントリーを残してください。",
)
WROTE = Phrase(
    "Wrote {file}. New tools: {tools}, of which {gated} need a person's yes.",
    "{file} を書き出しました。新しいツールは {tools} 個で、うち {gated} 個に人の承認が必要です。",
)
TIGHTENED = Phrase("  {server} gains more in: {keys}", "  {server} に追加した制限: {keys}")
NOTHING_NEW = Phrase(
    "Nothing is new for {file}. `dogudana lock` shows how its servers' tools have changed.",
    "{file} に追加するものはありません。ツールの変更は `dogudana lock` で確認できます。",
)
SET_VARIABLES = Phrase(
    "What may be secret was not copied. Set these environment variables to the old values:",
    "秘密の可能性がある値は写していません。次の環境変数に元の値を設定してください:",
)
ADD_ENTRY = Phrase(
    "Put this entry in your client's config:", "クライアント設定に次のエントリーを書いてください:"
)
REPLACE_ENTRIES = Phrase(
    "In your client's config, replace {names} with this entry. Leave any others as they are:",
    "クライアント設定の {names} を次のエントリーに置き換えてください。ほかはそのまま残します:",
)
ALLOW = Phrase(
    "The tools have new names. So that the client still runs them unasked, add to "
    "`permissions.allow`:\n  {rules}",
    "ツールの名前が変わります。クライアントが今までどおり確認なしで実行できるよう、"
    "`permissions.allow` に追加してください:\n  {rules}",
)
NOW_ASKED = Phrase(
    'The client ran these unasked, but the shelf asks: {tools}. Answer "always", or set '
    '`approval = "off"` in their tables.',
    "クライアントが確認なしで実行していた次のツールも、シェルフは確認します: {tools}。"
    '「常に許可」と答えるか、各テーブルに `approval = "off"` を設定してください。',
)


def _text_now() -> str:
    return read_text(DEFAULT_FILE) if DEFAULT_FILE.exists() else ""


def _remembering_sources(command: Command) -> Command:
    """`--update` alone reads the configs that the file was written from."""

    @functools.wraps(command)
    def run(sources: Sequence[str], update: bool, **rest: Any) -> Any:
        if DEFAULT_FILE.exists() and not update:
            raise SetupError(EXISTS(file=DEFAULT_FILE))
        if old := _text_now():
            keys, meta = (
                parse_document(old, str(DEFAULT_FILE)).value,
                click.get_current_context().meta,
            )
            settings = checked(ShelfSettings, keys, str(DEFAULT_FILE), Path.cwd(), old)
            meta.setdefault("language", settings.language)
            sources = sources or ([] if meta.get("server_command") else origins_in(old))
        return command(sources=sources, named=sources, old=old, **rest)

    return run


@click.command()
@click.option("--update", is_flag=True, help="Add what is new to ./shelf.toml, and keep its edits.")
@click.option(
    "--start", "unasked", is_flag=True, help="Launch a client config's servers without asking."
)
@click.option(
    "--only", multiple=True, metavar="PATTERN", help="Serve only these tools of the new servers."
)
@_remembering_sources
@with_shelf(arguments=True)
@format_option()
def command(
    shelf: Shelf,
    named: Sequence[str],
    old: str,
    only: Sequence[str],
    unasked: bool,
    output_format: str,
) -> None:
    """Write ./shelf.toml for a server or a client's config, and print the entry that serves it."""
    named, servers = ([], {}) if shelf.file else (named, shelf.settings.servers)
    draft = Draft(named, servers, DEFAULT_FILE, click.get_current_context().params["store"], old)
    for message in draft.remarks:
        say(message)
    if not (draft.tables or old):
        raise SetupError(NOTHING_TO_SERVE())
    # The others are in the file already, or are the shelf itself.
    for name in shelf.catalog.sources.keys() - draft.loaded_as.values():
        del shelf.catalog.sources[name]
        shelf.unvetted_launches().pop(name, None)
    if only:
        shelf.catalog.configure(draft.choose(only, shelf.settings), shelf.catalog.lock)
    if not unasked:
        confirm_launches(shelf)
    tools, now = asyncio.run(_listed(shelf, only, may_all_fail=bool(draft.configs)))
    draft.fit_to(tools, now.failures, shelf.language)
    text = draft.text(shelf.language) if draft.tables or draft.tightened else old
    if text != old:
        _write(text, old, draft, now)
    needs = draft.needs(text)
    entry, rules = draft.client.entry_text(needs), draft.client.allow_rules(needs)
    if output_format == "json":
        groups = [line for plan in draft.plans.values() for line in plan.groups]
        done = {"file": str(DEFAULT_FILE), "variables": draft.secrets, "entry": entry}
        show_json(done | {"replaces": draft.moved, "allow": rules, "groups": groups})
    elif text == old:
        say(NOTHING_NEW(file=DEFAULT_FILE))
    else:
        _report(draft, tools, entry, rules)
    for plan in draft.plans.values():
        for step in plan.steps:
            say(step)


async def _listed(
    shelf: Shelf, only: Sequence[str], *, may_all_fail: bool
) -> tuple[list[Tool], Offered]:
    """A command that fails is likely mistyped, while a config's server may just be down."""
    async with shelf.catalog:
        failures = shelf.catalog.failures
        if failures and len(failures) == len(shelf.catalog.sources) and not may_all_fail:
            raise next(iter(failures.values()))
        offers = [offer for source in shelf.catalog.sources.values() for offer in source.offers]
        for pattern in () if failures else only:
            chosen = ServerSettings.model_construct(only=[pattern])
            if not any(chosen.admits(each.definition.name, *each.aliases) for each in offers):
                raise SetupError(NO_MATCH(pattern=pattern))
        now = await offered(shelf)
        for server, reason in now.failures.items():
            say(NOT_LISTED(server=server, reason=reason))
        return shelf.catalog.tools(), now


def _write(text: str, old: str, draft: Draft, now: Offered) -> None:
    """An older file's lock gains the new servers alone: their changes still need a review."""
    lock_file = lock_path(DEFAULT_FILE)
    lock = read_lock(lock_file) if old else {}
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:  # An inline `servers = {}` takes no further table.
        raise SetupError(UNWRITABLE(file=DEFAULT_FILE, reason=error)) from None
    if _text_now() != old:
        raise SetupError(EXISTS(file=DEFAULT_FILE))
    replace_text(DEFAULT_FILE, text)
    if lock is not None:
        new = {n: now.snapshots[was] for n, was in draft.loaded_as.items() if was in now.snapshots}
        write_lock(lock_file, {**lock, **new})


def _report(draft: Draft, tools: Sequence[Tool], entry: str, rules: Sequence[str]) -> None:
    gated = sum(tool.policy.needs_approval for tool in tools)
    say(WROTE(file=DEFAULT_FILE, tools=len(tools), gated=gated))
    for plan in draft.plans.values():
        say("\n  ".join(plan.groups))
    for server, keys in draft.tightened.items():
        say(TIGHTENED(server=server, keys=", ".join(keys)))
    if draft.secrets:
        say(SET_VARIABLES)
        for variable, place in draft.secrets.items():
            say(f"  {variable}  ({place})")
    say(REPLACE_ENTRIES(names=", ".join(draft.moved)) if draft.moved else ADD_ENTRY)
    show(entry)
    for step in draft.client.further_steps() if draft.configs else ():
        say(step)
    if rules:
        say(ALLOW(rules=", ".join(f'"{rule}"' for rule in rules)))
    if asked := [name for name, tool in draft.allowed().items() if tool.policy.needs_approval]:
        say(NOW_ASKED(tools=", ".join(asked)))
