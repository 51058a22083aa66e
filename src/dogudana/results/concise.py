"""Keeping only the fields that a tool's `concise` paths name.

Part of an answer must never pass for the whole of it, so paging marks, errors and rows stay too.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

from dogudana.core import Json, JsonObject, Result
from dogudana.results.content import is_envelope, rewrite
from dogudana.text.words import split_name

_Wanted: TypeAlias = dict[str, "_Wanted | None"]
"""The fields to keep of an object. None keeps all of a field."""

# These are matched against a key's words, with a space between each two.
_FAILURE = r"\berr(?:or|msg|code|no|s?\b)|\bwarn|\bfail|exception|\bfaults?\b|エラー|警告|失敗"
_ALWAYS_KEPT = re.compile(
    rf"{_FAILURE}|truncat|incomplete|partial|cursor|continuation|pagina|paging|\bmore\b|hasmore"
    r"|page ?(?:info|token)|next ?(?:$|page|token|link|url|uri|marker|offset|key|batch)"
    r"|続き|次.*ページ|カーソル"
)
_KEPT_BESIDE_ROWS = re.compile(
    r"next|prev|total|page|\b(?:count|offset|limit|skip|skipped|start|after|before|last|marker"
    r"|bookmark|scroll|continue|resume|remaining|omitted|unprocessed|rejected|problems?|timed"
    r"|status|message|notice)\b|(?:sync|delta) ?(?:token|link)|^token$|次|件数|総数|ページ"
)
_OUTCOME = re.compile(r"\b(?:ok|success|succeeded|status|state|result|outcome|type|level)$")
_EXPLANATION = re.compile(r"\b(?:code|details?|message|msg|reason)$|理由|メッセージ")


def concise(result: Result, paths: tuple[str, ...]) -> Result:
    return rewrite(result, lambda value: keep(value, paths))


def keep(value: Json, paths: tuple[str, ...]) -> Json:
    wanted = _wanted(paths)
    if is_envelope(value) and "result" not in wanted:
        return {"result": keep(value["result"], paths)}
    return _only(value, wanted)


@lru_cache(maxsize=1024)
def _wanted(paths: tuple[str, ...]) -> _Wanted:
    """A key may itself hold dots, as `@odata.count` does, so every split of a path is tried."""
    below: dict[str, list[str]] = {}
    for path in paths:
        for key, rest in _splits(path):
            below.setdefault(key, []).append(rest)
    return {key: _wanted(tuple(rests)) for key, rests in below.items()} | dict.fromkeys(paths)


def _splits(path: str) -> Iterable[tuple[str, str]]:
    return ((path[:at], path[at + 1 :]) for at, letter in enumerate(path) if letter == ".")


def _only(value: Json, wanted: _Wanted | None, *, is_row: bool = False) -> Json:
    """An object that has none of the fields is some other answer, and is left whole."""
    if wanted is not None and isinstance(value, list):
        return [_only(item, wanted, is_row=True) for item in value]
    if wanted is None or not isinstance(value, dict) or wanted.keys().isdisjoint(value):
        return value
    holds_rows = not is_row and "id" not in value and _leads_to_list(value, wanted)
    marks = _marks(value, beside_rows=holds_rows, nested=not is_row)
    if not is_row and any(below and key not in value for key, below in wanted.items()):
        # The rows may have come under another name.
        marks |= {key: rows for key, rows in value.items() if key not in wanted and _is_rows(rows)}
    kept = {}
    for key, field in value.items():
        if key in wanted:
            kept[key] = _only(field, wanted[key])
            if isinstance(field, dict):
                kept[key] = marks.get(key, {}) | kept[key]
        elif key in marks:
            kept[key] = marks[key]
    return kept


def _leads_to_list(value: Json, wanted: _Wanted | None) -> bool:
    if isinstance(value, dict) and wanted:
        return any(_leads_to_list(value.get(key), below) for key, below in wanted.items())
    return isinstance(value, list)


def _is_rows(value: Json) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _marks(value: JsonObject, *, beside_rows: bool, nested: bool) -> JsonObject:
    """The fields that may say that there is more, or that something went wrong."""
    failed = any(_says_failed(key, field) for key, field in value.items())
    marks = {}
    for key, field in value.items():
        words = _words(key)
        if field in (None, "", [], {}):
            continue
        if (
            _ALWAYS_KEPT.search(words)
            or (failed and (_says_failed(key, field) or _EXPLANATION.search(words)))
            # Beside the rows any flag may be one, as `done` and `isLast` are.
            or (beside_rows and (isinstance(field, bool) or _KEPT_BESIDE_ROWS.search(words)))
        ):
            marks[key] = field
        elif nested and isinstance(field, dict):
            if inner := _marks(field, beside_rows=beside_rows and "id" not in field, nested=True):
                marks[key] = inner
        elif beside_rows and words == "links" and _is_rows(field):
            marks[key] = field  # As in [{"rel": "next", "href": …}].
    return marks


def _says_failed(key: str, field: Json) -> bool:
    words = _words(key)
    if re.search(_FAILURE, words):
        return bool(field)
    is_bad = field is False or (isinstance(field, str) and re.search(_FAILURE, field[:40].lower()))
    return bool(is_bad and _OUTCOME.search(words))


@lru_cache(maxsize=4096)
def _words(key: str) -> str:
    return " ".join(split_name(str(key)[-100:]))
