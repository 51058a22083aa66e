import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from dogudana import Result
from tests.support.shaping import Rig, joined, texts

ISSUE = {
    "number": 1,
    "body": "Long.",
    "user": {"login": "ann", "id": 7},
    "labels": [{"name": "a", "id": 2}],
}
ROWS = [{"id": n, "user": {"name": f"user {n}"}} for n in range(400)]

awkward = st.lists(
    st.sampled_from([*"ab1 .|*_`[]()<>&#-+=~!\\\"'注", "&amp;", "1. ", "---"]), max_size=8
).map("".join)


def test_concise_paths_pass_through_lists_in_both_forms():
    paths = ("items.number", "items.user.login", "items.labels.name", "@odata.count")
    result = Rig(concise=paths).call(Result.of({"items": [ISSUE], "@odata.count": 1, "took": 3}))
    item = {"number": 1, "user": {"login": "ann"}, "labels": [{"name": "a"}]}
    assert result.data == json.loads(result.text) == {"items": [item], "@odata.count": 1}


def test_concise_reaches_wrapped_and_quoted_values():
    rig, text = Rig(concise=("number",)), json.dumps([ISSUE])
    assert rig.call(Result.of([ISSUE])).data == [{"number": 1}]
    assert rig.call(texts(text, structured={"result": text})).structured == {
        "result": '[{"number":1}]'
    }


def test_concise_keeps_numbers_exact_and_paging_visible():
    text = '{"items":[{"price":0.10000000000000000001,"x":1}],"has_more":true,"next_cursor":"2"}'
    assert Rig(concise=("items.price",)).call(texts(text)).text == text.replace(',"x":1', "")


@pytest.mark.parametrize(
    "value", [{"message": "Nothing found"}, "plain", {"dry_run": True, "tool": "t", "number": 1}]
)
def test_concise_leaves_other_answers_whole(value):
    assert Rig(concise=("number",)).call(Result.of(value)) == Result.of(value)


@pytest.mark.parametrize(
    "marks",
    [
        {"hasMore": True, "nextPageToken": "abc", "errors": ["shard 2 failed"]},
        {"IsTruncated": True, "NextMarker": "k", "KeyCount": 1},
        {"done": False, "nextRecordsUrl": "/q/2", "totalSize": 9},
        {"@odata.nextLink": "/2", "warnings": [{"text": "slow"}]},
        {"response_metadata": {"next_cursor": "c"}},
        {"_links": {"next": {"href": "/2"}}},
        {"links": [{"rel": "next", "href": "/2"}]},
        {"startAt": 0, "isLast": False, "LastEvaluatedKey": {"pk": "7"}},
        {"timed_out": True, "_shards": {"failed": 1}},
        {"ok": False, "reason": "quota"},
        {"次ページ": "2", "エラー": "一部失敗"},
    ],
    ids=lambda marks: next(iter(marks)),
)
def test_concise_keeps_paging_marks_and_errors(marks):
    result = Rig(concise=["items.number"]).call(Result.of({"items": [ISSUE], "took": 3} | marks))
    assert result.data == json.loads(result.text) == {"items": [{"number": 1}]} | marks


def test_concise_keeps_every_row_and_what_went_wrong_with_it():
    rig = Rig(concise=["total", "items.number", "items.notes.nodes.id"])
    notes = {"nodes": [{"id": 1}], "pageInfo": {"hasNextPage": True}}
    rows = [
        {"number": 2, "error": "gone"},
        {"number": 3, "status": "failed", "message": "locked"},
        {"unlike": "the others"},
        {"number": 4, "notes": notes},
    ]
    fine = ISSUE | {"error": None, "status": "open", "message": "Hello", "locked": False}
    assert rig.call(Result.of({"items": [fine, *rows]})).data == {"items": [{"number": 1}, *rows]}
    renamed = {"total": 1, "results": [ISSUE]}
    assert rig.call(Result.of(renamed)).data == renamed


@pytest.mark.parametrize("policy", [{"concise": ["row"]}, {"format": "xml"}, {"short_ids": True}])
def test_repeated_keys_and_long_numbers_survive(policy):
    id = '"id":"7c9e6679-7425-40de-944b-e07fc1f90ae7"'
    repeated = f'{{"row":1,"row":2,{id}}}'
    assert Rig(**policy).call(texts(repeated)).text == repeated
    for number in ("0.12345678901234567890123", "1e400", "123456789012345678901234567890", "1.10"):
        assert number in Rig(**policy).call(texts(f'{{"row":{number},{id}}}')).text


@pytest.mark.parametrize("format", ["markdown", "xml"])
@pytest.mark.parametrize(
    "result",
    [
        texts('{"summary":"SAID"}', structured={"rows": ["ROW"]}),
        texts("SAID", structured={"result": ["ROW"]}),
        texts("SAID", structured={"result": "ROW"}),
        texts('["ROW"]', structured={"rows": ["ROW"], "next": "SAID"}),
        texts('{"a":"SAID ROW","b":1.10}', structured={"a": "SAID ROW", "b": 1.1}),
    ],
)
def test_a_format_shows_both_text_and_structured_content_once(format, result):
    text = Rig(format=format).call(result).text
    assert (text.count("SAID"), text.count("ROW")) == (1, 1)


def test_detailed_can_be_the_default():
    assert Rig(concise=("number",), response_format="detailed").call(Result.of(ISSUE)).data == ISSUE


def test_markdown_is_a_table_and_bullets():
    result = Rig(format="markdown").call(Result.of({"total": 2, "rows": ROWS[:1], "note": "a\nb"}))
    assert result.structured is None
    assert result.text == (
        "- total: 2\n- rows:\n\n"
        "  | id | user.name |\n  | --- | --- |\n  | 0 | user 0 |\n\n- note: a<br>b"
    )


@given(awkward.map(str.strip).filter(bool))
def test_markdown_values_stay_text(text):
    rig = Rig(format="markdown")
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for value, expected in [
        ([{"k": text}], ["k", text]),
        ([text], [text]),
        ({text: 1}, [f"{text}: 1"]),
    ]:
        tokens = parser.parse(rig.call(Result.of(value)).text)
        inlines = [token.children for token in tokens if token.type == "inline"]
        assert {child.type for children in inlines for child in children} == {"text"}
        assert ["".join(child.content for child in children) for children in inlines] == expected


@given(awkward | st.text(max_size=5), awkward | st.text(max_size=20))
def test_xml_is_well_formed_and_values_stay_text(key, text):
    (field,) = ElementTree.fromstring(Rig(format="xml").call(Result.of({key: text})).text)
    assert len(field) == 0
    if (key + text).isprintable():
        assert (field.get("name", field.tag), field.text or "") == (key, text)


def test_json_is_compact_and_a_block_an_item_becomes_one_list():
    blocks = texts(
        '{\n "a": "\\u6ce8"\n}', '{"a": 1}', structured={"result": [{"a": "注"}, {"a": 1}]}
    )
    assert Rig(format="json").call(blocks).text == '[{"a":"注"},{"a":1}]'
    assert Rig(format="xml").call(texts("<plain>")).text == "<plain>"


def test_each_page_is_a_whole_table_or_document():
    tables = Rig(format="markdown").pages(Result.of(ROWS))
    assert len(tables) > 1 and all(page.text.startswith("| id | user.name |\n") for page in tables)
    assert joined(tables).count("| user ") == 400
    documents = [
        ElementTree.fromstring(joined([p])) for p in Rig(format="xml").pages(Result.of(ROWS))
    ]
    assert [int(id.text) for root in documents for id in root.iter("id")] == list(range(400))
