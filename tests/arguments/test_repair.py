import asyncio
import copy
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana.schema.validator import validator_for
from tests.support.calling import judge, object_of

pytestmark = pytest.mark.anyio

INTEGER, NUMBER, TEXT, FLAG = ({"type": t} for t in ("integer", "number", "string", "boolean"))
TEXTS = {"type": "array", "items": TEXT}
INTEGERS = {"type": "array", "items": INTEGER}
EXACT = Decimal("0.12345678901234567891")
STATE = {"enum": ["in_progress", "done"]}
STOP = object_of(["city"], city=TEXT, nights=INTEGER)
TRIP = object_of(
    ["title"],
    title=TEXT,
    party_size=INTEGER,
    by_train=FLAG,
    state=STATE,
    tags=TEXTS,
    stops={"type": "array", "items": {"$ref": "#/$defs/stop"}},
) | {"$defs": {"stop": STOP}}
OPEN = object_of(closed=False, query=TEXT, page_size=INTEGER, line1=TEXT)
CHANGED_MEANINGS = """mW MW, m M, 1m 1M, Mb MB, mbps MBps, Mbit mbit, mpa MPA, mhz MHZ, 100mb 100MB,
yyyy-mm-dd YYYY-MM-DD, re-sign resign, UTC-5 UTC5, m² m2, aBcDe abcde, per_m PER_M"""


def same(left, right):
    """Unlike ==, tells 1 from True."""
    return json.dumps(left, sort_keys=True) == json.dumps(right, sort_keys=True)


@pytest.mark.parametrize(
    ("schema", "sent", "meant"),
    [
        (INTEGER, " -3 ", -3),
        (INTEGER, "１２", 12),
        (INTEGER, "3.0", 3),
        (INTEGER, '"3"', 3),
        (NUMBER, "1.25", 1.25),
        (FLAG, "False", False),
        (FLAG, 1, True),
        (TEXT, 417, "417"),
        (STATE, "In Progress", "in_progress"),
        ({"enum": [1, 2]}, "2", 2),
        (NUMBER, "0.500", 0.5),
        (STATE, "inProgress", "in_progress"),
        ({"enum": ["USD", "JPY"]}, "ｊｐｙ", "JPY"),
        ({"enum": ["3.1", "3.2"]}, 3.1, "3.1"),
        (object_of(timeout_ms=INTEGER), {"timeoutMs": 1}, {"timeout_ms": 1}),
        ({"anyOf": [{"not": {}}, INTEGER]}, "2", 2),
        ({"anyOf": [INTEGER, {"const": "auto"}]}, "2", 2),
        (TEXTS, '["a", "b"]', ["a", "b"]),
        (TEXTS, "['it\\'s', \"b\",]", ["it's", "b"]),
        (TEXTS, "solo", ["solo"]),
        (TEXTS, {"0": "a", "1": "b"}, ["a", "b"]),
        (INTEGERS, "7", [7]),
        (INTEGERS, '["1", 2]', [1, 2]),
        (STOP, json.dumps(json.dumps({"city": "Nara"})), {"city": "Nara"}),
        (STOP, {"City": "Nara", "nights": None}, {"city": "Nara"}),
        ({"type": "array", "items": STOP}, '{"city": "Nara"}', [{"city": "Nara"}]),
        ({"anyOf": [INTEGER, {"type": "null"}]}, "null", None),
        ({"anyOf": [INTEGER, INTEGERS]}, "4", 4),
        ({"type": ["integer", "boolean"]}, "1", 1),
        ({"allOf": [INTEGER, {"minimum": 2}]}, "4", 4),
        ({"oneOf": [STOP, INTEGERS]}, {"city": "Ise", "nights": "2"}, {"city": "Ise", "nights": 2}),
        ({"type": "array", "prefixItems": [TEXT, FLAG]}, [1, "true"], ["1", True]),
        ({"type": "object", "additionalProperties": INTEGER}, {"a": "1"}, {"a": 1}),
        (TEXT | {"format": "date"}, "2027年1月5日", "2027-01-05"),
        (TEXT | {"pattern": "^[0-9]{3}$"}, "１２３", "123"),
        (TEXT | {"description": "A JSON filter."}, {"a": 1}, '{"a":1}'),
    ],
)
async def test_a_value_with_one_meaning_is_repaired(schema, sent, meant):
    result, trace = await judge(object_of(["value"], value=schema), {"value": sent})
    assert same(result.data, {"value": meant}), result.text
    assert trace.repairs[0]["parameter"].startswith("value")


@pytest.mark.parametrize(
    ("schema", "sent"),
    [
        *((INTEGER, text) for text in ("1,234", "1.000", "3.5", "0755", "10²", "3 nights", "")),
        *((NUMBER, text) for text in ("NaN", "Infinity", "1e999", "1.500", "1,500", "-12.345")),
        (INTEGER, True),
        (INTEGER, None),
        (FLAG, "maybe"),
        ({"maximum": 3}, 4),
        ({"anyOf": [TEXT, TEXTS], "pattern": "^a"}, "b"),
        (FLAG, 2),
        (TEXT, 1.10),
        (TEXT, 2**60),
        (TEXT, {"a": 1}),
        (STATE, "don"),
        ({"enum": ["mb", "MB"]}, "Mb"),
        ({"enum": ["-date"]}, "date"),
        *(
            ({"enum": [choice]}, text)
            for text, choice in map(str.split, CHANGED_MEANINGS.split(","))
        ),
        ({"enum": ["3.1", "3.10"]}, 3.10),
        ({"anyOf": [{"enum": ["NO"]}, FLAG]}, "no"),
        (object_of(N=INTEGER), {"n": 1}),
        (object_of(closed=False, power_MW=INTEGER), {"power_mW": 1}),
        *((TEXTS, text) for text in ("a, b", '["a", "b"', '["a" "b"]', "[,]", "")),
        (TEXT | {"format": "date"}, "01/02/2027"),
        ({"anyOf": [object_of(a=INTEGER), object_of(a=FLAG)]}, {"a": "1"}),
    ],
)
async def test_a_value_with_no_sure_meaning_is_refused(schema, sent):
    result, trace = await judge(object_of(["value"], value=schema), {"value": sent})
    assert result.error.code == "INVALID_ARGUMENTS"
    assert trace.faults[0].startswith("value")


@pytest.mark.parametrize(
    "sent",
    [
        '```json\n{"title": "Kyoto", "by_train": true}\n```',
        "{'title': 'Kyoto', 'by_train': True, 'state': None}",
        '{title: "Kyoto", by_train: true,}',
        r"{\"title\": \"Kyoto\", \"by_train\": true}",
        '{}{"title": "Kyoto", "by_train": true}',
        {"arguments": {"title": "Kyoto", "by_train": True}},
        {"name": "plan_trip", "parameters": '{"title": "Kyoto", "by_train": true}'},
        {"Title": "Kyoto", "byTrain": True, "party_size": "", "tags": None},
    ],
)
async def test_the_whole_is_read_however_it_was_packed(sent):
    result, trace = await judge(TRIP, sent)
    assert result.data == {"title": "Kyoto", "by_train": True}
    assert trace.repairs


@pytest.mark.parametrize("sent", [None, "", " ", "null", "{}", []])
async def test_no_arguments(sent):
    assert (await judge(object_of(), sent))[0].data == {}


async def test_fields_sent_without_their_one_object_are_put_in_it():
    result, _ = await judge(object_of(["stop"], stop=STOP), {"city": "Nara"})
    assert result.data == {"stop": {"city": "Nara"}}


async def test_an_open_schema_does_not_hide_a_misspelt_key():
    assert (await judge(OPEN, {"pageSize": "5"}))[0].data == {"page_size": 5}
    assert (await judge(OPEN, {"args": {"query": "a"}}))[0].data == {"query": "a"}
    for slip in ("page_sise", "pagesizes", "page_szie"):
        assert "did you mean `page_size`" in (await judge(OPEN, {slip: 5}))[0].error.message
    nested, _ = await judge(object_of(all={"items": OPEN}), {"all": [{"qeury": "a"}]})
    assert nested.error.example == {"all": [{"query": "a"}]}
    assert not (await judge(OPEN, {"page_size": 1, "pageSize": 2}))[0].ok


@pytest.mark.parametrize(
    "sent", [{"colour": "red"}, {"line2": "x"}, {"query": '["a"]'}, {"query": ""}, {"input": {}}]
)
async def test_valid_arguments_pass_untouched(sent):
    result, trace = await judge(OPEN, sent)
    assert (result.data, trace.repairs) == (sent, [])


@pytest.mark.parametrize("value", ["", "null", "undefined"])
@pytest.mark.parametrize("key", ["dry_run", "dryRun", "preview"])
async def test_an_unclear_dry_run_is_not_dropped(key, value):
    result, _ = await judge(object_of(dry_run=FLAG, preview=FLAG), {key: value})
    assert "must be a boolean" in result.error.message


@pytest.mark.parametrize(
    "sent",
    ['{"n": 0.12345678901234567891}', {"n": "0.12345678901234567891"}, {"n": EXACT}],
)
async def test_a_number_that_a_double_would_round_goes_through_as_written(sent):
    assert (await judge(object_of(n=NUMBER), sent))[0].data == {"n": EXACT}


async def test_a_python_callers_decimal_keeps_its_digits():
    result, _ = await judge(object_of(price=TEXT, all={}), {"price": Decimal("1.50"), "all": ()})
    assert result.data == {"price": "1.50", "all": []}
    assert (await judge(object_of(all={}), {"all": (EXACT,)}))[0].data == {"all": [EXACT]}


@pytest.mark.parametrize("sent", ['{"a": [1e5000]}', {"a": [10**400]}, {"a": [Decimal("NaN")]}])
async def test_a_number_past_the_limits_is_refused_by_name(sent):
    assert "`a.0`" in (await judge({}, sent))[0].error.message


async def test_recursive_unions_end():
    branch = object_of(next={"$ref": "#/$defs/node"})
    node = {"anyOf": [branch, branch | {"title": "b"}, {"type": "array", "items": {"$ref": "#"}}]}
    sent = {"wrong": 1}
    for _ in range(12):
        sent = {"next": sent}
    result, _ = await judge(branch | {"$defs": {"node": node}}, sent)
    assert result.error.code == "INVALID_ARGUMENTS"


trips = st.fixed_dictionaries(
    {"title": st.text()},
    optional={
        "party_size": st.integers(-(10**9), 10**9),
        "by_train": st.booleans(),
        "state": st.sampled_from(STATE["enum"]),
        "tags": st.lists(st.text(), max_size=3),
        "stops": st.lists(st.fixed_dictionaries({"city": st.text()}), max_size=2),
    },
)
keys = st.sampled_from([*TRIP["properties"], "city", "Title", "args", "0"]) | st.text(max_size=4)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
)


@given(trips, st.randoms(use_true_random=False))
def test_any_mix_of_misencodings_gives_back_what_was_meant(trip, random):
    def garbled(value):
        return value if isinstance(value, str) or random.random() < 0.3 else json.dumps(value)

    sent = {random.choice([k, k.upper(), k.replace("_", "-")]): garbled(v) for k, v in trip.items()}
    for pack in random.sample([lambda v: {"arguments": v}, json.dumps], random.randint(0, 2)):
        sent = pack(sent)
    before = copy.deepcopy(sent)
    assert same(asyncio.run(judge(TRIP, sent))[0].data, trip)
    assert sent == before


@given(trips, st.data())
def test_cut_off_json_is_never_completed(trip, data):
    text = json.dumps(trip)
    result, _ = asyncio.run(judge(TRIP, text[: data.draw(st.integers(1, len(text) - 1))]))
    assert "JSON" in result.error.message


@given(st.dictionaries(keys, anything) | anything)
def test_whatever_is_sent_ends_in_valid_arguments_or_a_valid_example(sent):
    result, _ = asyncio.run(judge(TRIP, sent))
    assert validator_for(TRIP).is_valid(result.data if result.ok else result.error.example)
