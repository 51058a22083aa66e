"""JSON values as Markdown or XML, in which no value can pass for structure."""

import re
from dataclasses import replace

from dogudana.core import Json, JsonObject, Result, text_block
from dogudana.results.content import (
    find_text_copy,
    is_envelope,
    json_in,
    text_of,
    with_text,
    write_json,
)

# An underscore inside a word is no markup, and ids are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<|]|~(?=~)|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKER = re.compile(r"^(\s*\d*)((?<=\d)[.)](?=\s|$)|(?<!\d)(?:[#>=]|[-+](?![\w.])))")
_LINE_BREAK = re.compile(r"\r\n|[\n\r\u2028\u2029]")
# Compiled on first use, since a range of kanji is slow.
_XML_NAME = r"(?ai)(?!xml)[a-z_ぁ-ゖァ-ヺ一-龥][a-z0-9_.ぁ-ゖァ-ヺー一-龥-]*"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XML_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_XML_ATTRIBUTE = _XML_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})


def gathered(result: Result, format: str) -> Result:
    """With all of its JSON in its text, ready to be rendered.

    Markdown and XML lose the structured content, or some clients would show that instead.
    """
    data, content = result.structured, result.content
    if data is not None:
        texts = [text_of(block) or "" for block in content if block.get("type") == "text"]
        copy = find_text_copy(data, texts)
        if copy and copy.kind in ("texts", "items"):  # It came as a block an item.
            others = (block for block in content if block.get("type") != "text")
            content = (
                text_block(write_json(data if copy.key is None else data[copy.key])),
                *others,
            )
        if copy is None:
            value = data["result"] if is_envelope(data) else data
            unsaid = value if isinstance(value, dict | list) else data
            content = (*content, text_block(write_json(unsaid)))
        elif copy.rest:
            content = (*content, text_block(write_json(copy.rest)))
    return replace(result, content=content, structured=data if format == "json" else None)


def rendered(block: JsonObject, format: str | None) -> JsonObject:
    """A block that is not JSON stays as it is."""
    value = json_in(block) if format else None
    if value is None:
        return block
    if format == "markdown":
        return with_text(block, "\n".join(_markdown(value)).strip("\n"))
    return with_text(block, _xml("result", value) if format == "xml" else write_json(value))


def _markdown(value: Json) -> list[str]:
    if not _has_children(value):
        return [_inline(value)]
    if isinstance(value, list):
        return _table(value) or [line for item in value for line in _bullet("", item)]
    return [line for key, field in value.items() for line in _bullet(f"{_inline(key)}:", field)]


def _bullet(label: str, value: Json) -> list[str]:
    if not _has_children(value):
        return [f"- {label} {_inline(value)}" if label else f"- {_inline(value)}"]
    return [f"- {label}".rstrip(), *(line and f"  {line}" for line in _markdown(value))]


def _table(items: list[Json]) -> list[str] | None:
    """None unless the items are records that mostly share their fields."""
    if not all(isinstance(item, dict) and item for item in items):
        return None
    rows = [_flattened(item) for item in items]
    columns = list(dict.fromkeys(path for row in rows for path in row))
    if len(columns) * len(rows) > 3 * sum(map(len, rows)):
        return None
    lines = [[_inline(".".join(path)) for path in columns], ["---"] * len(columns)]
    lines += [[_inline(row.get(path, "")) for path in columns] for row in rows]
    return ["", *(f"| {' | '.join(cells)} |" for cells in lines), ""]


def _flattened(record: JsonObject, above: tuple[str, ...] = ()) -> dict[tuple[str, ...], Json]:
    cells: dict[tuple[str, ...], Json] = {}
    for key, value in record.items():
        path = (*above, key)
        cells |= _flattened(value, path) if isinstance(value, dict) and value else {path: value}
    return cells


def _inline(value: Json) -> str:
    if not isinstance(value, str):
        text = write_json(value)
        # Brackets of JSON are never followed by a link's target, unless a string holds one.
        if "](" not in text:
            return _MARKUP.sub(lambda m: m[0] if m[0] in "[]" else f"\\{m[0]}", text)
        value = text
    escaped = _BLOCK_MARKER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", value))
    return _LINE_BREAK.sub("<br>", escaped)


def _xml(name: str, value: Json) -> str:
    tag = opening = name
    if not re.fullmatch(_XML_NAME, name):
        tag, opening = "field", f'field name="{_xml_text(name, _XML_ATTRIBUTE)}"'
    if value is None:
        return f'<{opening} null="true"/>'
    if isinstance(value, dict):
        inner = "".join(_xml(key, field) for key, field in value.items())
    elif isinstance(value, list):
        inner = "".join(f"\n{_xml('item', item)}" for item in value) + ("\n" if value else "")
    else:
        inner = _xml_text(value if isinstance(value, str) else write_json(value), _XML_TEXT)
    return f"<{opening}>{inner}</{tag}>"


def _xml_text(text: str, escapes: dict[int, str]) -> str:
    """XML has no way to write most control characters, so they are spelt out."""
    return _NOT_IN_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", text).translate(escapes)


def _has_children(value: Json) -> bool:
    return isinstance(value, dict | list) and bool(value)
