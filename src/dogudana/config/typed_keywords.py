"""The shelf file's keys as typed keywords, so that a typo fails in the editor.

A test keeps them equal to the settings.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

_Table: TypeAlias = Mapping[str, Any]
_Tables: TypeAlias = Mapping[str, _Table]


class _LimitKeys(TypedDict, total=False):
    max_tokens: int | None
    timeout: float | None
    approval: Literal["write", "destructive", "off"] | None


class ToolKeys(_LimitKeys, total=False):
    name: str | None
    description: str | None
    hidden: bool | None
    internal: bool | None
    uses: Sequence[str] | None
    risk: Literal["read", "write", "destructive"] | None
    rate: str | None
    approval_if: _Tables | None
    standing_approval: bool | None
    once: Sequence[str] | bool | None
    once_for: str | None
    harmless_errors: Sequence[str] | None
    concise: Sequence[str] | None
    response_format: Literal["concise", "detailed"] | None
    short_ids: bool | None
    format: Literal["json", "markdown", "xml"] | None
    ignore: Sequence[str] | None
    parameters: _Tables | None
    preview: Callable[..., object] | None


class ShelfKeys(_LimitKeys, total=False):
    language: Literal["en", "ja"]
    discovery: Literal["list", "search"]
    search_model: str | None
    approval_expires: str
    approval_webhook: str | None
    approval_webhook_secret: str | None
    keep_log: str
    ignore: Sequence[str]
    guards: Sequence[str]
    http: _Table
    servers: _Tables
    tools: _Tables
    roles: _Tables
    models: _Tables
    agents: _Tables
