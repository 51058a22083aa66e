"""Calls that store format 8 settled, which it kept as a sentence in place of their message."""

import sqlite3
from contextlib import closing

import pytest

from dogudana import Shelf
from tests.support import ROOT
from tests.support.console import Browser

pytestmark = pytest.mark.anyio

CRASHED = "call_4ae0dcefe48a6bd9"


@pytest.mark.parametrize("error", ["INTERNAL_ERROR", None], ids=["after an error", "after a kill"])
@pytest.mark.parametrize(
    ("happened", "note"),
    [
        (True, "taro confirmed that it happened. A repeat runs nothing."),
        (False, "taro confirmed that it did not happen. It can be made again."),
        (True, "taro が反映済みと確認しました。繰り返しても実行されません。"),
        (False, "taro が未反映と確認しました。もう一度実行できます。"),
    ],
)
async def test_it_shows_who_settled_it_and_how(private_store, error, happened, note):
    with closing(sqlite3.connect(private_store)) as old, old:
        old.executescript((ROOT / "tests/release/stores/format-8.sql").read_text("utf-8"))
        settling = "UPDATE calls SET ok = ?, error = ?, message = ? WHERE id = ?"
        old.execute(settling, (happened, error, note, CRASHED))
        of_key = (
            "UPDATE once_keys SET done_at = started_at" if happened else "DELETE FROM once_keys"
        )
        old.execute(f"{of_key} WHERE call_id = ?", (CRASHED,))
    browser = await Browser(Shelf("desk")).follow_link()
    outcome, said = ("happened", "happened") if happened else ("not_happened", "did not happen")
    assert CRASHED in await browser.page("calls", outcome=outcome)
    assert 'data-count="doubts">0' in await browser.page("approvals")
    for page in (
        await browser.page("call", id=CRASHED),
        await browser.page("approval", id="apr_5f979f5f44d8"),
    ):
        assert f"taro confirmed that it {said}." in page and "Do not repeat" not in page
