"""The tangled example: its overlays mend it, and its cases are fair to both shelves."""

import pytest

from dogudana import Shelf
from dogudana.evals.cases import read_cases
from dogudana.evals.prepare import prepare_cases
from tests.support import ROOT
from tests.support.evals import report_of

FOLDER = ROOT / "examples" / "tangled"


@pytest.fixture(autouse=True)
def own_database(tmp_path, monkeypatch):
    monkeypatch.setenv("SUPPORT_DB", str(tmp_path / "support.db"))


def test_the_overlays_answer_every_warning():
    def warnings(file):
        findings = report_of("audit", FOLDER / file)["findings"]
        return {finding["rule"] for finding in findings if finding["severity"] != "info"}

    assert {"do-everything", "generic-name", "choices-in-prose"} <= warnings("tangled.toml")
    assert warnings("shelf.toml") == set()


@pytest.mark.anyio
@pytest.mark.parametrize("file", ["tangled.toml", "shelf.toml"])
async def test_each_case_has_one_right_call_that_the_shelf_takes(file):
    cases = read_cases(FOLDER / "cases.jsonl", FOLDER / "cases.ja.jsonl")
    async with Shelf.load(FOLDER / file) as shelf:
        steps = [step for prepared in prepare_cases(shelf, cases, None) for step in prepared.steps]
        for (expected,) in steps:
            arguments = {name: accepted[0] for name, accepted in expected.arguments.items()}
            waits = expected.tool == "refund_payment"
            result = await shelf.call(expected.tool, arguments, dry_run=waits)
            assert result.ok, result.text
    assert len(steps) >= 60


@pytest.mark.anyio
async def test_a_mended_call_reaches_the_tangled_server():
    moved = {"order_id": "ord_82", "postal_code": "150-0002", "address": "Shibuya 2-1"}
    async with Shelf.load(FOLDER / "shelf.toml") as shelf:
        assert (await shelf.call("update_shipping_address", moved)).text == "OK"
        order = await shelf.call("get_order", {"order_id": "ord_82"})
    assert "150-0002 Shibuya 2-1" in order.text
