"""`--fix` on definition files."""

import codecs
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from dogudana.audit.fix import fixed_text, save
from dogudana.audit.subject import DEFAULT_TARGETS
from dogudana.documents.document import parse_document, read_document
from tests.support.dialects import junk_schemas, obj

JSON_BEFORE = """\
// 注文
[{"type": "function", "function": {
\t"name": "get_order",
\t"parameters": {
\t\t"properties": {
\t\t\t"id": {"type": "str", "required": true},
\t\t\t"note": {
\t\t\t\t"required": false, // rarely
\t\t\t\t"maxLength": "9",
\t\t\t\t"title": null
\t\t\t},
\t\t\t"tags": {"type": "array", "default": [1.50]}
\t\t} // that is all
\t}
}}]
"""
JSON_AFTER = """\
// 注文
[{"type": "function", "function": {
\t"name": "get_order",
\t"parameters": {
\t\t"type": "object",
\t\t"properties": {
\t\t\t"id": {"type": "string"},
\t\t\t"note": {
\t\t\t\t// rarely
\t\t\t\t"maxLength": 9
\t\t\t},
\t\t\t"tags": {"type": "array", "default": [1.50], "items": {}}
\t\t}, // that is all
\t\t"required": ["id"]
\t}
}}]
"""
YAML_BEFORE = """\
tools:
- name: get_order  # 注文😀
  input_schema:
    required:
    - shop  # first
    properties:
      shop: {type: string}
      id:
        required: true
        type: 'string'
      tags:
        type: array
        description: |
          Any.
# the end
"""
YAML_AFTER = """\
tools:
- name: get_order  # 注文😀
  input_schema:
    type: object
    required:
    - shop  # first
    - id
    properties:
      shop: {type: string}
      id:
        type: 'string'
      tags:
        type: array
        description: |
          Any.
        items: {}
# the end
"""


def fixed(text, name):
    return fixed_text(parse_document(text, name), DEFAULT_TARGETS)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [("t.json", JSON_BEFORE, JSON_AFTER), ("t.yaml", YAML_BEFORE, YAML_AFTER)],
    ids=["json", "yaml"],
)
def test_every_other_byte_stays(tmp_path, name, before, after, mark, encoding, newline):
    path = tmp_path / name
    path.write_bytes(mark + before.replace("\n", newline).encode(encoding))
    save(path, fixed_text(read_document(path), DEFAULT_TARGETS))
    assert path.read_bytes() == mark + after.replace("\n", newline).encode(encoding)
    assert list(tmp_path.iterdir()) == [path]
    again = read_document(path)
    assert fixed_text(again, DEFAULT_TARGETS) == again.text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", json.dumps([{"name": "a.b", "inputSchema": obj(["gone"], n={"pattern": "("})}])),
        ("t.json", '[{"name": "a", "parameters": {"tags": {"type": "array"}}}]'),
        ("t.yaml", "name: a\nparameters: {type: object, properties: {a: &x {type: str}, b: *x}}"),
    ],
    ids=["meaning would change", "shorthand", "shared by an anchor"],
)
def test_what_is_not_safe_to_change_is_left(name, text):
    assert fixed(text, name) == text


def test_a_missing_schema_is_added_in_the_files_dialect():
    text = '[{"name": "a", "input_schema": {"type": "object", "properties": {}}}, {"name": "b"}]'
    assert json.loads(fixed(text, "t.json"))[1] == {"name": "b", "input_schema": obj()}


WRITERS = [
    ("t.json", lambda value: json.dumps(value, indent=2)),
    ("t.json", lambda value: json.dumps(value, separators=(",", ":"))),
    ("t.yaml", lambda value: yaml.safe_dump(value, sort_keys=False)),
    ("t.yaml", lambda value: yaml.safe_dump(value, sort_keys=False, default_flow_style=None)),
]


@settings(max_examples=150)
@given(st.lists(junk_schemas, min_size=1, max_size=2))
def test_every_layout_is_fixed_alike_and_settles(schemas):
    entries = [{"name": "t", "inputSchema": {"properties": {"id": one}}} for one in schemas]
    values = []
    for name, write in WRITERS:
        text = fixed(write(json.loads(json.dumps(entries))), name)
        assert fixed(text, name) == text
        values.append(parse_document(text, name).value)
    assert values[0][0]["inputSchema"]["type"] == "object"
    assert values == [values[0]] * len(WRITERS)
