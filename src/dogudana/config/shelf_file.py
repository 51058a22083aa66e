"""From the keys that a person wrote to settings, or to a message on each fault."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from dogudana.config.settings import Table
from dogudana.core import Json, JsonObject
from dogudana.text import Message, Phrase, SetupError, nearest
from dogudana.text.phrases import lines

T = TypeVar("T", bound=Table)

DEFAULT_FILE = Path("shelf.toml")

FAULT = Phrase("{place}: {key}: {what}", "{place}: {key}: {what}")
UNKNOWN_KEY = Phrase(
    "unknown key. Did you mean `{nearest}`?", "不明なキーです。`{nearest}` のことですか?"
)
MISSING = Phrase("is missing.", "指定がありません。")
ONE_OF = Phrase("must be {expected}.", "{expected} のいずれかにしてください。")
MUST_BE = Phrase("must be {kind}.", "{kind}にしてください。")
MORE_THAN = Phrase("must be more than {gt:g}.", "{gt:g} より大きくしてください。")
AT_LEAST = Phrase("must be at least {ge}.", "{ge} 以上にしてください。")
OTHER = Phrase("{reason}.", "{reason}。")
_KINDS = {
    "string": Phrase("text in quotes", "引用符で囲んだ文字列"),
    "path": Phrase("a path in quotes", "引用符で囲んだパス"),
    "int": Phrase("a whole number", "整数"),
    "float": Phrase("a number", "数値"),
    "finite": Phrase("a number", "数値"),
    "bool": Phrase("true or false", "true か false"),
    "list": Phrase('a list, such as ["a", "b"]', '["a", "b"] のようなリスト'),
    "dict": Phrase("a table", "テーブル"),
    "model": Phrase("a table", "テーブル"),
}


def checked(table: type[T], keys: JsonObject, place: str, folder: Path, text: str = "") -> T:
    """Paths are taken from `folder`. With the file's `text`, a fault names its line."""
    try:
        return table.model_validate(keys, context={"folder": folder})
    except ValidationError as error:
        faults: dict[tuple[str, ...], Message] = {}
        for fault in error.errors(include_input=False):
            path = tuple(_written_path(keys, fault))
            line = _line_of(path, text)
            where = f"{place}:{line}" if line else place
            what = _explained(fault, table, path)
            faults.setdefault(path, FAULT(place=where, key=".".join(path), what=what))
    raise SetupError(lines(faults.values()))


def _written_path(keys: Json, fault: ErrorDetails) -> Iterator[str]:
    """Pydantic's path also names the branches of unions."""
    for step in fault["loc"]:
        if isinstance(keys, dict) and (step in keys or fault["type"] == "missing"):
            keys = keys.get(step)
            yield str(step)


def _explained(fault: ErrorDetails, table: type[Table], path: Sequence[str]) -> Message:
    context = fault.get("ctx", {})
    cause = next(iter(getattr(context.get("error"), "args", ())), None)
    if isinstance(cause, SetupError):
        return cause.message
    match fault["type"]:
        case "extra_forbidden":
            known = _keys_at(table, path[:-1])
            return UNKNOWN_KEY(nearest=nearest(path[-1], known, limit=1, cutoff=0)[0])
        case "missing":
            return MISSING()
        case "literal_error" | "enum":
            return ONE_OF(**context)
        case "greater_than":
            return MORE_THAN(**context)
        case "greater_than_equal":
            return AT_LEAST(**context)
    kind = _KINDS.get(fault["type"].partition("_")[0])
    return MUST_BE(kind=kind) if kind else OTHER(reason=fault["msg"])


def _keys_at(table: type[Table], path: Sequence[str]) -> list[str]:
    steps = iter(path)
    for step in steps:
        annotation = table.model_fields[step].annotation
        inner = get_args(annotation)
        if inner and inner[0] is str:  # A table of tables, whose next step is a name.
            next(steps, None)
        table = next(t for t in (*inner, annotation) if isinstance(t, type) and t is not str)
    return [field.alias or name for name, field in table.model_fields.items()]


def _line_of(path: Sequence[str], text: str) -> int | None:
    """tomllib keeps no places, so look for each key of the path in turn."""
    at = None
    for key in path:
        written = re.compile(rf"""^[^#\n]*?(?<![\w-]){re.escape(key)}["']?\s*[=.\]]""", re.M)
        if found := written.search(text, at or 0):
            at = found.start()
    return None if at is None else text.count("\n", 0, at) + 1
