"""Edits to the shelf file and its lock file, while the shelf serves."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from dogudana.config.loader import Parts
from dogudana.config.settings import ShelfSettings
from dogudana.config.variables import expanded
from dogudana.shelf.catalog import NONE, UNKNOWN_ROLE
from dogudana.text import Phrase, SetupError
from dogudana.text.files import Stamp, stamp_of

if TYPE_CHECKING:
    from dogudana.guards.writes.webhook import Webhook

POLL_SECONDS = 0.4

EDIT_REFUSED = Phrase(
    "The edit is not applied, and the last good settings stand. {why}",
    "編集は反映されず、直前の正しい設定を使い続けます。{why}",
)
NEEDS_RESTART = Phrase(
    "A change of `{key}` needs a restart.", "`{key}` の変更には再起動が必要です。"
)

_FIXED_AT_START = ("name", "store", "http", "keep_log")


async def edits(applied: Mapping[Path, Stamp]) -> AsyncIterator[None]:
    """Yields once the files have changed and then kept still, since half a file lacks rules."""
    last = applied
    while applied:
        await asyncio.sleep(POLL_SECONDS)
        now = {file: stamp_of(file) for file in applied}
        if now == last != applied:
            applied = now
            yield
        last = now


def merged(old: Parts, new: Parts, role: str | None) -> Parts:
    """The new parts, with the running source of each server that would be started alike."""
    settings, before = new.settings, old.settings.servers
    for key in _FIXED_AT_START:
        if getattr(settings, key) != getattr(old.settings, key):
            raise SetupError(NEEDS_RESTART(key=key))
    if role is not None and role not in settings.roles:
        raise SetupError(UNKNOWN_ROLE(name=role, known=", ".join(settings.roles) or NONE))
    webhook_of(settings, lambda: None)
    kept = {
        name: old.sources[name]
        for name, server in settings.servers.items()
        if name in before and before[name].launch == server.launch
    }
    return replace(new, sources=new.sources | kept)


def webhook_of(settings: ShelfSettings, site: Callable[[], str | None]) -> "Webhook | None":
    """Raises `SetupError` if a variable is unset or the secret is unfit."""
    from dogudana.guards.writes.webhook import Webhook

    url = expanded(settings.approval_webhook, "approval_webhook")
    if not url:
        return None
    return Webhook.of(
        url, expanded(settings.approval_webhook_secret, "approval_webhook_secret"), site
    )
