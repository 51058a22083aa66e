"""A lock file of any released format opens whole, and a damaged one never opens."""

from decimal import Decimal
from pathlib import Path

import pytest

from dogudana import SetupError
from dogudana.config.lock_file import lock_text, read_lock

TEXT = (Path(__file__).parent / "locks" / "format-1.json").read_text("utf-8")


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
def test_format_1_opens_whole(tmp_path, line_end, encoding):
    (file := tmp_path / "shelf.lock").write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    lock = read_lock(file)
    refund = lock["shop"].tools["refund_order"]
    assert refund.description == "注文を返金します。\u200b\ud83d"
    assert refund.parameters["amount"]["maximum"] == Decimal("1000.000000000000000001")
    assert lock["shop"].prompts["apologize"]["arguments"] == [{"name": "order", "required": True}]
    assert lock_text(lock) == TEXT


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (TEXT[:-20], "damaged"),
        ("<<<<<<< HEAD\n" + TEXT, "damaged"),
        ("[" * 100_000, "damaged"),
        (TEXT.replace('"inputSchema"', '"input"'), "inputSchema"),
        (TEXT.replace('"title"', '"description"'), "twice"),
        (TEXT.replace('"prompts": [', '"prompts": [{"name": "apologize"},'), "twice"),
        (TEXT.replace('lock": 1', 'lock": 2'), "Upgrade"),
    ],
    ids=["cut", "conflict", "deep", "schema", "key", "name", "newer"],
)
def test_a_damaged_one_is_an_error(tmp_path, text, said):
    (file := tmp_path / "shelf.lock").write_text(text, "utf-8")
    with pytest.raises(SetupError, match=said):
        read_lock(file)
