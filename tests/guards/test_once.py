import asyncio
import time

import pytest

from dogudana.core import Client, digest
from dogudana.store import database, keys, outcomes
from dogudana.store.database import Store, StoreError

pytestmark = pytest.mark.anyio


def keyed(key):
    return {"idempotency_key": key}


def by(caller, run_id=None):
    client = Client()
    client.caller, client.run_id = caller, run_id
    return {"client": client}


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


async def test_a_key_is_forgotten_in_time(till, monkeypatch):
    once(till, once_for="1h")
    await till.refund()
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert (await till.refund()).data == {"number": 2}


async def test_a_refusal_that_the_tool_or_the_shelf_file_vouches_for_frees_the_key(till):
    if till.is_proxied:
        till.configure(approval="off", tools={"refund_order": {"harmless_errors": ["*not found*"]}})
    for _ in range(2):
        assert (await till.refund("missing", keyed("k"))).error.category == "business"
    assert (await till.refund(options=keyed("k"))).ok


async def test_an_errors_wording_frees_no_key(till):
    once(till, harmless_errors=["*not found*"])
    first = await till.refund("late")
    assert "dogudana settle" in first.error.hint and not first.error.retryable
    assert ("harmless_errors" in first.error.hint) == till.is_proxied
    assert (await till.refund("late")).error.code == "OUTCOME_UNKNOWN"
    assert len(till.effects) == 1


async def test_no_pattern_makes_a_lost_answer_harmless(till):
    once(till, harmless_errors=["*"], timeout=0.5)
    await till.refund(seconds=30)
    assert len(keys.in_doubt(till.shelf.store)) == 1


async def test_an_action_is_once_for_everybody_and_its_result_for_its_caller(till):
    once(till)
    assert (await till.refund(options=by("alice"))).data == {"number": 1}
    others = [await till.refund(options=by("bob"), **more) for more in ({}, {"amount": 5})]
    others.append(await till.refund(options=by("bob") | {"dry_run": True}))
    assert {(r.error.code, r.error.message, r.data) for r in others} == {
        ("KEY_REUSED", others[0].error.message, None)
    }
    assert (await till.refund(options=by("alice"))).data == {"number": 1}
    assert len(till.effects) == 1


async def test_each_caller_has_idempotency_keys_of_their_own(till):
    callers = ("alice", "bob", "alice", "bob")
    numbers = [(await till.refund(options=keyed("k") | by(c))).data["number"] for c in callers]
    assert numbers == [1, 2, 1, 2]


@pytest.mark.parametrize("owner", ["alice", None])
async def test_an_idempotency_key_of_store_format_8_keeps_holding(till, owner):
    await till.refund(options=keyed("k") | by("alice"))
    old = digest([till.shelf.name, "refund_order", "key", "k"])
    with till.shelf.store.writing() as connection:
        connection.execute(keys.keys.update().values(key=old, caller=owner))
    again = await till.refund(options=keyed("k") | by("alice"))
    assert again.data == (owner and {"number": 1}) and len(till.effects) == 1
    assert (await till.refund(options=keyed("k") | by("bob"))).ok == bool(owner)


async def test_a_resumed_run_gets_its_steps_error_again_and_nothing_runs(till):
    step = keyed("run/1/0") | by("alice", run_id="run")
    first, again = [await till.refund("late", step) for _ in range(2)]
    assert len(till.effects) == 1
    if till.is_proxied:
        assert again.error.message == first.error.message
        assert not keys.in_doubt(till.shelf.store)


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
    assert outcomes.settle(till.shelf.store, held.call_id, happened=happened, by="hanako")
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
