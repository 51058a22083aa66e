"""Files as people save them."""

import io
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dogudana.documents.document import parse_document, read_document
from dogudana.text import SetupError

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('aあ😀"\\/*,]#: \n'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('a/~"あ'), inner),
    max_leaves=8,
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", '{\n"a": 1,\n"b": ["注文"]\n}\n\n'),
        ("t.json", '{ // "x": 0,\n"a": /* , */ 1,\n"b": ["注文",],\n}'),
        ("t.yaml", "# 道具😀\na: 1\nb:\n- 注文\n"),
        ("t.txt", "---\na: 1\nb: [注文]\n"),
    ],
)
def test_encodings_and_line_ends_make_no_difference(tmp_path, name, text, encoding):
    path = tmp_path / name
    mark = "\ufeff" * (encoding == "utf-16-be")  # This codec writes none of its own.
    path.write_bytes((mark + text.replace("\n", "\r\n")).encode(encoding))
    document = read_document(path)
    assert document.value == {"a": 1, "b": ["注文"]}
    assert document.line_of("/b") == 3
    assert document.line_text(3).strip('"').startswith("b")


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("[1]".encode("utf-16"))))
    document = read_document("-")
    assert (document.name, document.value) == ("<stdin>", [1])


def test_several_values_make_a_list():
    for name, text in [("t.jsonl", '{"a": 1}\n\n{"a": 2}\n'), ("t.yaml", "a: 1\n---\na: 2\n---\n")]:
        document = parse_document(text, name)
        assert document.value == [{"a": 1}, {"a": 2}]
        assert document.line_of("/1/a") == 3


def test_toml():
    assert parse_document("[a]\nb = 1\n", "config.toml").value == {"a": {"b": 1}}


def test_yaml_words_and_dates_stay_text():
    text = "enum: [yes, no, on, 2026-01-02, 12:30, 007, .inf, '1', !!str 2]\n1: [true, ~, -3, 1e3]"
    assert parse_document(text, "t.yml").value == {
        "enum": ["yes", "no", "on", "2026-01-02", "12:30", "007", ".inf", "1", "2"],
        "1": [True, None, -3, 1000.0],
    }


def test_yaml_anchors_and_merges():
    value = parse_document("a: &base {x: 1, y: 1}\nb: {<<: *base, y: 2}", "t.yml").value
    assert value["b"] == {"x": 1, "y": 2}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.json", " \n", "t.json: is empty"),
        ("t.json", '{\n  "a": 1\n  "b": 2\n}', "t.json:3:3: can't be read as JSON"),
        ("t.json", '// note\n{"a": "cut', "t.json:2:7"),
        ("t.json", '{"a": "NaN",\n"b": NaN}', "t.json:2:6.*NaN"),
        ("t.json", "```json\n[]\n```", "code fence"),
        ("t.json", "[1e999]", "t.json:1:2"),
        ("t.json", f"[{'9' * 5000}]", "t.json:1:1.*digits"),
        ("t.json", "[" * 65 + "]" * 65, "t.json:1:65.*limit of 64"),
        ("t.json", "[" * 100_000, "t.json:1:65.*limit of 64"),
        ("t.yaml", "[" * 65 + "]" * 65, "t.yaml:1:65.*limit of 64"),
        ("t.yaml", "[" * 100_000, "t.yaml:1:.*nest"),
        ("t.toml", "a = " + "[" * 100_000, "limit of 64"),
        ("t.yaml", "a: 1\n b: 2", "t.yaml:2:3: can't be read as YAML"),
        ("t.yaml", "a: 1\nb: \x07", "t.yaml:2:4"),
        ("t.yaml", "a: &a [*a]", "t.yaml:1:8"),
        ("t.yaml", BOMB, "aliases expand"),
        ("t.toml", "a = 1\nb = = 2", "t.toml:2:5: can't be read as TOML"),
        ("t.toml", 'a = "C:\\Users\\me"', "single quotes"),
        ("t.json", '{"a": "C:\\Users"}', "backslash"),
        ("t.toml", "a = “b”", "straight ones"),
        ("t.toml", "a\u3000= 1", "full-width or non-breaking space"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_names_its_place(name, text, message):
    with pytest.raises(SetupError, match=message):
        parse_document(text, name)


@given(st.lists(values, min_size=1))
def test_comments_and_commas_never_change_a_value(value):
    text = "/* a */ [" + "".join(f"{json.dumps(one)}, // b\n" for one in value) + "]"
    document = parse_document(text, "t.json")
    assert document.value == value
    assert document.line_of(f"/{len(value) - 1}") == len(value)


@given(st.lists(values))
def test_yaml_reads_what_yaml_writes(value):
    assert parse_document(yaml.safe_dump(value, allow_unicode=True), "t.yaml").value == value


@pytest.mark.parametrize(
    ("name", "text", "remark"),
    [
        ("t.json", '{"a": {"b": "}"}, "c": {"b": 1},\n"a": 2}', "t.json:2: the key a is"),
        ("t.yaml", "- prompt: one\n  prompt: two\n", "t.yaml:2: the key prompt is"),
        ("t.yaml", "a: b  # note\nc: 'd' #e\nprompt: Find order #81\n", "t.yaml:3: the text ends"),
    ],
)
def test_what_the_syntax_drops_is_named(tmp_path, caplog, name, text, remark):
    (tmp_path / name).write_text(text)
    read_document(tmp_path / name)
    (said,) = caplog.messages
    assert remark in said


def test_notepads_extra_suffix_is_ignored():
    assert parse_document("[a]\nb = 1\n", "shelf.toml.txt").value == {"a": {"b": 1}}


def test_a_pasted_fragment_is_told_its_braces():
    with pytest.raises(SetupError, match="pasted as a fragment"):
        parse_document('"mcpServers": {\n}', "mcp.json")
