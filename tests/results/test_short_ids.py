import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dogudana.core import Result
from dogudana.store.database import Store
from dogudana.store.short_ids import assign, originals
from tests.support.shaping import Rig, texts

ID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
DONE = Result.of("done")

long_ids = st.uuids().map(str) | st.binary(min_size=12, max_size=20).map(lambda b: f"0{b.hex()}")


def short_of(long=ID):
    return Rig(short_ids=True).call(Result.of({"id": long})).data["id"]


def received(arguments, **options):
    rig = Rig(**options)
    assert rig.call(DONE, arguments).ok
    return rig.received[0]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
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
        return assign(store, "shop", order, lambda id, attempt: id[::-1].ljust(9)[: attempt + 1])

    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(assigned, [ids, ids[::-1], ids[7:] + ids[:7]])
    assert others == [first, first]
    assert originals(store, "shop", first.values()) == {short: id for id, short in first.items()}
    assert len(set(first.values())) == 30


@pytest.mark.parametrize(
    "raw",
    [
        '{"id": "@", "content": "SHORT"}',
        "```json\n{'id': '@', 'content': 'SHORT',}\n```",
        '{id: "@", content: "SHORT"',
    ],
)
def test_raw_arguments_are_lengthened_but_not_their_free_text(raw):
    raw = raw.replace("SHORT", short_of())
    got = received(raw.replace("@", short_of()))
    assert got.replace(" ", "") == raw.replace("@", ID).replace(" ", "")


def test_json_sent_as_a_string_is_lengthened_unless_a_string_is_wanted():
    short = short_of()
    listed = json.dumps([short])
    got = received(
        {"users": listed, "data": listed, "ids": f"{short},{short}"}, parameters=["data"]
    )
    assert got == {"users": f'["{ID}"]', "data": listed, "ids": f"{ID},{ID}"}
    assert json.loads(json.loads(received(json.dumps(json.dumps({"id": short}))))) == {"id": ID}


def test_free_text_is_never_rewritten():
    arguments = {"content": short_of(), "query": f"about {short_of()}", "body": "id~404"}
    assert received(arguments) == arguments
    record = {"text": ID, "about": f"see {ID}", "path": ID, "order_id": "ord_81"}
    record |= {"id": "2026-12-25-release-notes", "kind": "AbstractSingletonProxy2Factory"}
    assert Rig(short_ids=True).call(Result.of(record)).data == record
    assert Rig(short_ids=True).call(Result.of(f"Made {ID}")).text == f"Made {ID}"


def test_a_json_file_is_never_rewritten():
    file = json.dumps({"id": ID})
    for result in (texts(file), texts(file, structured={"content": file})):
        assert Rig(short_ids=True, parameters=["path"]).call(result) is result


def test_an_unknown_short_id_stops_the_call():
    for rig, short in [(Rig(), "id~404"), (Rig(shelf="other"), short_of())]:
        problem = rig.call(DONE, {"id": short}).error
        assert problem.code == "INVALID_ARGUMENTS" and short in problem.message and problem.hint
        assert not rig.received


def test_results_keep_their_long_ids_when_the_store_is_down(tmp_path):
    assert Rig(tmp_path, short_ids=True).call(Result.of({"id": ID})).data == {"id": ID}
