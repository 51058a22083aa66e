import pytest

pytestmark = pytest.mark.anyio


async def test_a_slow_read_times_out_and_a_slow_write_is_unknown(till):
    till.configure(timeout=0.3, approval="off")
    read = (await till.call("get_order", order_id="a", seconds=30)).error
    write = (await till.refund(seconds=30)).error
    assert (read.code, read.retryable) == ("TIMEOUT", True)
    assert (write.code, write.retryable) == ("OUTCOME_UNKNOWN", False)
    assert [row["error"] for row in till.log] == ["TIMEOUT", "OUTCOME_UNKNOWN"]


async def test_a_crash_shows_a_reference_and_logs_the_traceback(till):
    till.configure(approval="off")
    result = await till.refund("crash")
    (row,) = till.log
    assert result.error.category == "internal" and "Traceback" not in result.text
    if not till.is_proxied:
        assert row["id"] in result.error.message and "on fire" not in result.text
        assert "on fire" in row["traceback"]


async def test_whatever_is_sent_is_answered_and_logged(till):
    cycle = []
    cycle.append(cycle)
    odd = ["a\0b\ud800", float("nan"), 10**5000, cycle, {1: b"x"}, object(), "x" * 100_000]
    async with till.shelf:
        results = [await till.shelf.call("get_order", {"seconds": value}) for value in odd]
        results += [await till.shelf.call("get_order", value) for value in odd]
        results.append(await till.shelf.call("a\0\ud800" * 1000, {}))
    assert {result.error.category for result in results} == {"validation"}
    assert max(len(result.text) for result in results) < 3000
    assert len(till.log) == len(results)


async def test_repairs_are_logged(till):
    assert (await till.call("get_order", orderId="a", seconds="0")).ok
    assert {repair["parameter"] for repair in till.log[0]["repairs"]} == {"order_id", "seconds"}


async def test_errors_come_in_japanese(till):
    till.shelf.language = "ja"
    problem = (await till.refund()).error
    assert "承認" in problem.message and "ユーザー" in problem.hint
