"""`--fix` for definition files: only what keeps a tool's meaning, in the file's own dialect."""

import codecs
import json
import logging
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from dogudana.core import Definition, JsonObject, Language
from dogudana.core.pointers import value_at
from dogudana.documents.document import Document
from dogudana.documents.edits import can_edit, rewrite
from dogudana.providers.limits import Need
from dogudana.providers.parse import Written, definitions_and_remarks
from dogudana.providers.targets import Limits, limits_of
from dogudana.providers.violations import ROOT
from dogudana.schema.edits import Edit, edited
from dogudana.schema.flaws import flaws
from dogudana.schema.normalize import MAX_REPAIRS
from dogudana.schema.walk import COMBINATORS, types_of, walk
from dogudana.text import Phrase, SetupError

NOT_FIXED = Phrase(
    "{file}: left as it is, since its layout does not allow a safe fix.",
    "{file}: この書き方では安全に修正できないため、変更していません。",
)
UNWRITABLE = Phrase("{file}: can't be written: {reason}.", "{file}: 書き込めません: {reason}。")

_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def fixed_text(document: Document, targets: Sequence[str], language: Language = "en") -> str:
    if document.syntax == "TOML":
        return document.text
    limits = limits_of(*targets)
    definitions, _ = definitions_and_remarks(document)
    edits = [edit for one in definitions for edit in _edits(one, limits)]
    wanted = edited(document.value, edits)
    try:
        if (fixed := rewrite(document, wanted)).value == wanted:
            return fixed.text
    except SetupError:
        pass  # The edited text does not parse, which calls for the same answer.
    logging.getLogger("dogudana").warning(NOT_FIXED.say(language, file=document.name))
    return document.text


def _edits(definition: Definition, limits: Limits) -> Iterator[Edit]:
    origin = definition.origin
    # A shorthand is not written as the schema that the repairs speak of.
    if not definition.name or not isinstance(origin, Written) or origin.is_shorthand:
        return
    entry = definition.to_mcp()
    for _ in range(MAX_REPAIRS):
        for repair in _repairs(entry, limits):
            located = [Edit(origin.locate(edit.pointer), edit.value) for edit in repair]
            if all(can_edit(origin.document, edit.pointer) for edit in located):
                entry = edited(entry, repair)
                yield from located
                break
        else:
            return


def _repairs(entry: JsonObject, limits: Limits) -> Iterator[Sequence[Edit]]:
    schema = entry["inputSchema"]
    if schema is None:
        yield [Edit(ROOT, {"type": "object", "properties": {}})]
    if not isinstance(schema, dict):
        return
    for root in (ROOT, "/outputSchema"):
        for flaw in flaws(value_at(entry, root), root):
            # Mending a tuple would move its schemas and lose their layout.
            if flaw.repair and flaw.keyword != "items":
                yield flaw.repair
    if "type" not in schema and "items" not in schema:
        yield [Edit(f"{ROOT}/type", "object")]
    is_bare = schema.keys().isdisjoint(("properties", "$ref", *COMBINATORS))
    if limits.need(Need.ROOT_PROPERTIES) and schema.get("type") == "object" and is_bare:
        yield [Edit(f"{ROOT}/properties", {})]
    if limits.need(Need.ITEMS):
        for pointer, inner in walk(schema, ROOT):
            if "array" in types_of(inner) and not {"items", "unevaluatedItems"} & inner.keys():
                yield [Edit(f"{pointer}/items", {})]


def save(path: Path, text: str) -> None:
    """Replace the file in one step, keeping its encoding, byte order mark and permissions."""
    try:
        real = path.resolve()
        # Opened for writing too, so that a read-only file is respected.
        with real.open("r+b") as file:
            head = file.read(4)
        mark = next((mark for mark in _ORDER_MARKS if head.startswith(mark)), b"")
        data = mark + text.encode(_ORDER_MARKS.get(mark) or json.detect_encoding(head))
        with tempfile.TemporaryDirectory(dir=real.parent) as folder:
            draft = Path(folder, real.name)
            draft.write_bytes(data)
            shutil.copymode(real, draft)
            draft.replace(real)
    except OSError as error:
        raise SetupError(UNWRITABLE(file=path, reason=error.strerror)) from None
