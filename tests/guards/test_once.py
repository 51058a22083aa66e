import asyncio

import pytest

from dogudana.store import database, keys
from dogudana.store.database import Store, StoreError

pytestmark = pytest.mark.anyio


def keyed(key):
    return {"idempotency_key": key}


@pytest.fixture(autouse=True)
def ungated(till):
    till.configure(approval="off")


def once(till, **more):
    till.configure(approval="off", tools={"refund_order": {"once": ["order_id"]} | more})


async def test_without_a_key_two_equal_calls_are_two_calls(till):
    assert [(await till.refund()).data["number"] for _ in range(2)] == [1, 2]


async def test_a_repeat_gets_the_first_result_and_is_told(till):
    once(till)
    first = await till.refund()
    once(till)
    again = await till.refund(amount=100.0)
    assert again.data == first.data
    assert "already ran" in again.text and "already ran" not in first.text
    assert "already_ran_at" in (await till.refund(dry_run=True)).data
    assert (await till.refund(amount=5)).error.code == "KEY_REUSED"
    assert (await till.refund("ord_2")).data == {"number": 2}


async def test_a_callers_key_belongs_to_one_tool(till):
    assert (await till.refund(options=keyed("k"))).data == {"number": 1}
    assert (await till.refund(options=keyed("k"))).data == {"number": 1}
    assert (await till.refund("other", keyed("k"))).error.code == "KEY_REUSED"
    assert (await till.call("update_note", keyed("k"), text="x")).ok
    assert (await till.refund(options=keyed("k2"))).data == {"number": 3}


async def test_a_new_key_is_no_way_round_once(till):
    once(till)
    assert [(await till.refund(options=keyed(k))).data["number"] for k in "ab"] == [1, 1]
    assert (await till.refund("ord_2", keyed("b"))).error.code == "KEY_REUSED"


async def test_concurrent_repeats_wait_for_the_first_and_ask_nobody_again(till):
    till.configure(tools={"refund_order": {"once": True}})
    till.decide(await till.refund(seconds=0.3))
    results = await asyncio.gather(*(till.refund(seconds=0.3) for _ in range(6)))
    assert [result.data for result in results] == [{"number": 1}] * 6
    assert len(till.requests) == 1


async def test_a_key_is_forgotten_in_time(till):
    once(till, once_for="0.05s")
    await till.refund()
    await asyncio.sleep(0.06)
    assert (await till.refund()).data == {"number": 2}


async def test_the_tools_own_refusal_frees_the_key(till):
    for _ in range(2):
        assert (await till.refund("missing", keyed("k"))).error.category == "business"
    assert (await till.refund(options=keyed("k"))).ok


@pytest.mark.parametrize("happened", [True, False])
async def test_a_time_out_stays_unknown_until_a_person_settles_it(till, happened):
    once(till, timeout=0.5, once_for="0.01s")
    for _ in range(2):
        problem = (await till.refund(seconds=1)).error
        assert (problem.code, problem.retryable) == ("OUTCOME_UNKNOWN", False)
    (held,) = keys.in_doubt(till.shelf.store)
    assert held.call_id in problem.hint and len(till.effects) == 1
    with till.shelf.store.writing() as connection:
        connection.execute(keys.keys.update().values(lifetime=None))
    assert keys.settle(till.shelf.store, held.call_id, happened=happened, by="hanako", note="")
    once(till)
    assert (await till.refund(seconds=1)).ok
    assert len(till.effects) == (1 if happened else 2)


async def test_a_crash_leaves_it_unknown(till):
    once(till)
    assert not (await till.refund("crash")).error.retryable
    assert (await till.refund("crash")).error.code == "OUTCOME_UNKNOWN"
    assert len(till.effects) == 1


async def test_a_cancelled_write_is_logged_and_unknown(till):
    once(till)
    writing = asyncio.create_task(till.refund(seconds=30))
    while not till.effects:
        await asyncio.sleep(0.01)
    assert [row["ok"] for row in till.log] == [None]
    writing.cancel()
    await asyncio.wait([writing])
    assert (await till.refund(seconds=30)).error.code == "OUTCOME_UNKNOWN"
    assert len(till.effects) == 1


async def test_a_result_that_met_a_store_outage_is_stored_after_it(till, monkeypatch):
    def down(self):
        raise StoreError(database.BAD_URL())

    once(till)
    writing = asyncio.create_task(till.refund(seconds=1))
    while not till.effects:
        await asyncio.sleep(0.01)
    with monkeypatch.context() as patch:
        patch.setattr(Store, "writing", down)
        assert (await writing).ok
    assert (await till.refund(seconds=1)).data == {"number": 1}


async def test_a_repeat_is_answered_whatever_the_rate(till):
    once(till, rate="1/hour")
    assert (await till.refund()).data == (await till.refund()).data
    assert (await till.refund("ord_2")).error.code == "RATE_LIMITED"


async def test_racing_calls_keep_to_the_rate(till):
    once(till, rate="2/hour")
    await asyncio.gather(*(till.refund(f"ord_{number}") for number in range(6)))
    assert len(till.effects) == 2
