"""What became of a call. It is worked out here alone, and every reader uses these words."""

import time
from enum import StrEnum

import sqlalchemy as sa

from dogudana.core import Code, Risk
from dogudana.store import keys
from dogudana.store.calls import CUT_OFF, calls
from dogudana.store.database import Store, storable
from dogudana.text import Message, Phrase


class Outcome(StrEnum):
    RAN = "ran"
    REPEATED = "repeated"
    DRY_RUN = "dry_run"
    HELD = "held"
    REFUSED = "refused"
    FAILED = "failed"
    RUNNING = "running"
    IN_DOUBT = "in_doubt"
    HAPPENED = "happened"
    NOT_HAPPENED = "not_happened"
    RESUMED = "resumed"


NAMES: dict[str, Phrase] = {
    Outcome.RAN: Phrase("ran", "実行済み"),
    Outcome.REPEATED: Phrase("repeat", "重複"),
    Outcome.DRY_RUN: Phrase("dry run", "ドライラン"),
    Outcome.HELD: Phrase("held", "保留"),
    Outcome.REFUSED: Phrase("refused", "拒否"),
    Outcome.FAILED: Phrase("failed", "失敗"),
    Outcome.RUNNING: Phrase("running", "実行中"),
    Outcome.IN_DOUBT: Phrase("in doubt", "結果不明"),
    Outcome.HAPPENED: Phrase("happened", "反映済み"),
    Outcome.NOT_HAPPENED: Phrase("did not happen", "未反映"),
    Outcome.RESUMED: Phrase("resumed", "再開済み"),
}
_MEANINGS: dict[str, Phrase] = {
    Outcome.RAN: Phrase("The tool ran, and succeeded.", "ツールを実行し、成功しました。"),
    Outcome.REPEATED: Phrase(
        "It repeated an earlier call and got that call's result. Nothing ran again.",
        "以前の呼び出しと重複するため、そのときの結果を返しました。再実行はしていません。",
    ),
    Outcome.DRY_RUN: Phrase(
        "It was a dry run, and changed nothing.", "ドライランのため、何も変更していません。"
    ),
    Outcome.HELD: Phrase(
        "It was held for a person's approval, and did not run.",
        "承認のため保留され、実行していません。",
    ),
    Outcome.REFUSED: Phrase("It was refused, and did not run.", "拒否され、実行していません。"),
    Outcome.FAILED: Phrase("It ended in an error.", "エラーで終わりました。"),
    Outcome.RUNNING: Phrase("It has not ended yet.", "まだ終わっていません。"),
    Outcome.IN_DOUBT: Phrase(
        "It is in doubt: it is not known whether it took effect.",
        "結果不明です。反映されたかどうかは不明です。",
    ),
    Outcome.HAPPENED: Phrase("{by} confirmed that it happened.", "{by} が反映済みと確認しました。"),
    Outcome.NOT_HAPPENED: Phrase(
        "{by} confirmed that it did not happen. It can be made again.",
        "{by} が未反映と確認しました。もう一度実行できます。",
    ),
    Outcome.RESUMED: Phrase(
        "It stopped part-way, and a later call went on from there.",
        "途中で止まり、後の呼び出しがその続きを実行しました。",
    ),
}

_BREAKDOWNS = (Code.UPSTREAM_UNAVAILABLE.value, Code.INTERNAL_ERROR.value, "CANCELLED")


def meaning(outcome: str, settled_by: str | None = None) -> Message:
    return _MEANINGS[outcome](by=settled_by)


def outcome() -> sa.ColumnElement[str]:
    """Of a row of `calls`, as of now. The first case that fits is the answer."""
    call = calls.c

    def has_key(state: sa.ColumnElement[bool]) -> sa.Exists:
        return sa.exists().where(keys.keys.c.call_id == call.id, state).correlate(calls)

    is_open = call.ok.is_(None)
    was_sent = call.attempts > 0
    is_write = (call.risk != Risk.READ.value) & ~call.dry_run
    was_refused = ~was_sent & ~call.replayed & call.error.not_in(_BREAKDOWNS)
    cases = (
        (call.ok & call.dry_run, Outcome.DRY_RUN),
        (call.ok & call.replayed, Outcome.REPEATED),
        (call.ok, Outcome.RAN),
        (has_key(keys.is_in_doubt()), Outcome.IN_DOUBT),
        # Its process died between storing the result and logging it.
        (is_open & has_key(keys.keys.c.done_at.is_not(None)), Outcome.RAN),
        # With no key there is no lease, and only the time limit tells that its process has died.
        (is_open & (has_key(sa.true()) | (call.ends_by > time.time())), Outcome.RUNNING),
        (is_write & (is_open | (was_sent & (call.error == "CANCELLED"))), Outcome.IN_DOUBT),
        (was_sent & (call.error == Code.OUTCOME_UNKNOWN.value), Outcome.IN_DOUBT),
        (call.error == Code.APPROVAL_REQUIRED.value, Outcome.HELD),
        (was_refused | (call.error == Code.INVALID_ARGUMENTS.value), Outcome.REFUSED),
    )
    unsettled = sa.case(*((when, then.value) for when, then in cases), else_=Outcome.FAILED.value)
    return sa.func.coalesce(call.settled, unsettled)


def in_doubt(store: Store, shelf: str | None) -> list[str]:
    """The ids of the writes that wait for a person's word, the oldest first."""
    with store.reading() as connection:
        found = connection.execute(_in_doubt(shelf)).all()
    return list(dict.fromkeys(id for id, _ in sorted(found, key=lambda row: row[1])))


def settle(store: Store, call_id: str, *, happened: bool, by: str) -> bool:
    """Whether the call was in doubt. Its error, if it had one, stays in the log."""
    call_id, by = storable(call_id), storable(by)
    verdict = Outcome.HAPPENED if happened else Outcome.NOT_HAPPENED
    logged = calls.update().where(calls.c.id == call_id)
    logged = logged.values(
        ok=happened, settled=verdict.value, settled_by=by, settled_at=time.time()
    )
    with store.writing() as connection:
        had_key = keys.settle(connection, call_id, happened=happened, by=by)
        if not had_key:
            logged = logged.where(outcome() == Outcome.IN_DOUBT.value)
        return bool(connection.execute(logged).rowcount) or had_key


def _in_doubt(shelf: str | None) -> sa.CompoundSelect[str, float]:
    """Each half reads an index. A key in doubt may have outlived its row in the log."""
    key = keys.keys.c
    keyed = sa.select(key.call_id, key.started_at).where(keys.is_in_doubt())
    cut_off = sa.select(calls.c.id, calls.c.at).where(
        sa.text(CUT_OFF), outcome() == Outcome.IN_DOUBT.value
    )
    if shelf is not None:
        keyed, cut_off = keyed.filter_by(shelf=shelf), cut_off.where(calls.c.shelf == shelf)
    return sa.union_all(keyed, cut_off)
