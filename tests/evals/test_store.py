"""Eval runs and kept replies, in both databases."""

from dogudana.store import evals
from dogudana.store.database import Store


def report(shelf):
    figures = {"cases": 4, "tool_accuracy": 0.75, "call_accuracy": 0.5}
    return figures | {"shelf": shelf, "model": "m", "cases_file": "c.jsonl", "label": "棚"}


def test_runs_are_listed_by_shelf_and_read_whole(store_location):
    store = Store.at(store_location)
    first, other, last = (evals.record(store, report(shelf)) for shelf in "aba")
    assert [run["id"] for run in evals.find(store, shelf="a")] == [last, first]
    assert [run["id"] for run in evals.find(store, limit=2)] == [last, other]
    assert evals.get(store, other)["report"] == report("b")
    assert evals.get(store, "eval_absent") is None


def test_replies_are_replaced_and_grow_old(store_location, monkeypatch):
    store = Store.at(store_location)
    evals.keep_reply(store, "k1200", {"text": "old"})
    evals.keep_reply(store, "k1200", {"text": "new\x00"})
    keys = [f"k{n}" for n in range(1201)]
    assert evals.kept_replies(store, keys) == {"k1200": {"text": "new\x00"}}
    with monkeypatch.context() as later:
        later.setattr(evals, "REPLY_SECONDS", -1)
        assert evals.kept_replies(store, keys) == {}
        evals.record(store, report("a"))
    assert evals.kept_replies(store, keys) == {}


def test_trials_are_found_by_shelf_whatever_their_reports_hold(store_location):
    store = Store.at(store_location)
    evals.record(store, report("a"))
    for number, shelf in enumerate("aba"):
        evals.record(store, report(shelf) | {"label": "\x00", "trial": {"number": number}})
    assert evals.trials(store, "a") == [{"number": 0}, {"number": 2}]
    assert evals.find(store, shelf="a", skip=2)[0]["report"] == report("a")
