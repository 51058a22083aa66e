import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dogudana import Result
from dogudana.store.database import Store
from dogudana.store.short_ids import assign, originals
from tests.support.shaping import Rig, texts

ID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
DONE = Result.of("done")

long_ids = st.uuids().map(str) | st.binary(min_size=12, max_size=20).map(lambda b: f"0{b.hex()}")


def short_of(long=ID):
    return Rig(short_ids=True).call(Result.of({"id": long})).data["id"]


def received(arguments):
    rig = Rig(short_ids=True, parameters=["id", "content"] if type(arguments) is str else arguments)
    assert rig.call(DONE, arguments).ok
    return rig.received[0]


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(long_ids, min_size=1, unique=True))
def test_ids_round_trip_through_any_tool_of_the_shelf(store_location, ids):
    result = Rig(short_ids=True, max_tokens=9000).call(Result.of([{"user_id": id} for id in ids]))
    shorts = [row["user_id"] for row in result.data]
    assert json.loads(result.text) == result.data
    assert len(set(shorts)) == len(ids) and max(map(len, shorts)) <= 12
    assert received({"filter": {"users": shorts}}) == {"filter": {"users": ids}}
    assert short_of(ids[0]) == shorts[0]


def test_colliding_ids_get_distinct_short_ones_even_in_a_race(store_location):
    store, ids = Store.at(store_location), [f"long-{n}" for n in range(30)]

    def assigned(order):
        return assign(
            store, "shop", "kim", order, lambda id, attempt: id[::-1].ljust(9)[: attempt + 1]
        )

    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(assigned, [ids, ids[::-1], ids[7:] + ids[:7]])
    assert others == [first, first]
    assert originals(store, "shop", "kim", first.values()) == {
        short: id for id, short in first.items()
    }
    assert len(set(first.values())) == 30


@pytest.mark.parametrize(
    "raw",
    [
        '{"id": "@", "content": "@"}',
        "```json\n{'id': '@', 'content': '@',}\n```",
        '{id: "@", content: "@"}',
    ],
)
def test_raw_arguments_are_lengthened(raw):
    assert received(raw.replace("@", short_of())) == {"id": ID, "content": ID}


def test_no_short_id_reaches_the_tool_wherever_it_stands():
    sent = {
        "query": "id = '@' or parent in (@,@)",
        "url": "https://example.com/orders/@.json?next=@&q=%22@%22",
        "body": "注文@を確認\n@_v2 order_@",
        "data": '["@"]',
        "counts": {"@": [{"deep": [["@"]]}]},
    }

    def holding(id):
        return json.loads(json.dumps(sent).replace("@", id))

    assert received(holding(short_of())) == holding(ID)
    assert received(json.dumps(json.dumps({"id": short_of()}))) == {"id": ID}
    assert received(json.dumps({"id": short_of()}).replace("~", "\\u007e")) == {"id": ID}


def test_an_id_in_a_url_s_query_is_percent_encoded():
    short = short_of("AAMkAGI2TG93AAA+x9==")
    url = f"/mail/{short.replace('~', '%7E')}?after={short}"
    assert received({"url": url}) == {
        "url": "/mail/@?after=@".replace("@", "AAMkAGI2TG93AAA%2Bx9%3D%3D")
    }


def test_both_forms_of_an_id_as_keys_are_refused():
    rig = Rig(short_ids=True, parameters=["counts"])
    assert ID in rig.call(DONE, {"counts": {short_of(): 1, ID: 2}}).error.message
    assert not rig.received


def test_what_is_no_id_is_never_rewritten():
    arguments = {"query": "user_id~1234567 and id~abc", "body": "id~404"}
    assert received(arguments) == arguments
    record = {"text": ID, "about": f"see {ID}", "path": ID, "order_id": "ord_81"}
    record |= {"id": "2026-12-25-release-notes", "kind": "AbstractSingletonProxy2Factory"}
    assert Rig(short_ids=True).call(Result.of(record)).data == record
    assert Rig(short_ids=True).call(Result.of(f"Made {ID}")).text == f"Made {ID}"


def test_a_json_file_is_never_rewritten():
    file = json.dumps({"id": ID})
    for result in (texts(file), texts(file, structured={"content": file})):
        assert Rig(short_ids=True, parameters=["path"]).call(result) == result


def test_an_unknown_short_id_stops_the_call():
    for shelf, name, sent, short in [
        ("shop", "id", "@", "id~404"),
        ("shop", "query", "id = '@'", "id~404"),
        ("shop", "body", "See @.", "id~404404404"),
        ("other", "id", "@", short_of()),
    ]:
        rig = Rig(shelf=shelf, short_ids=True, parameters=[name])
        problem = rig.call(DONE, {name: sent.replace("@", short)}).error
        assert problem.code == "INVALID_ARGUMENTS" and short in problem.message and problem.hint
        assert not rig.received


def test_results_keep_their_long_ids_when_the_store_is_down(tmp_path):
    result = Rig(tmp_path, short_ids=True).call_with_store_down(Result.of({"id": ID}))
    assert result.data == {"id": ID}
