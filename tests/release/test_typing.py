"""A typo in the public interface fails in the editor."""

import re
import subprocess
import sys
from importlib.util import find_spec
from typing import get_args

from dogudana import SetupError
from dogudana.config.settings import ShelfSettings, ToolSettings
from dogudana.config.typed_keywords import ShelfKeys, ToolKeys
from dogudana.providers.limits import EXPORT_TARGETS
from dogudana.shelf.shelf import ExportTarget
from tests.support import ROOT, need

PROGRAM = """
import dogudana
from dogudana import Call, Problem, Proceed, Result, Run, SetupError, Shelf, ToolError

shelf = Shelf("x", timeout=3, roles={"reader": {"max_risk": "read"}})

@shelf.tool(risk="read", once=["order"], parameters={"order": {"minLength": 2}})
def get_order(order: str) -> str:
    return order

@shelf.guard
async def mine(call: Call, proceed: Proceed) -> Result:
    return (await proceed(call)).map_text(str.upper)

shelf.export("openai")
SetupError("x")
shelf.tool(rsik="read")  # wrong
shelf.tool(risk="raed")  # wrong
Shelf("x", timeoot=3)  # wrong
shelf.export("opnai")  # wrong
dogudana.Shelff  # wrong
shelf.guard(get_order)  # wrong
shelf.call_sync("get_order").txet  # wrong
ToolError("NO", "No.", category="permision")  # wrong
get_order(3)  # wrong
"""


def test_mypy_refuses_each_typo_and_nothing_else(tmp_path):
    need(find_spec("mypy"), "mypy")
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", tmp_path / "program.py"]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    refused = {int(line) for line in re.findall(r"program\.py:(\d+): error", said)}
    lines = enumerate(PROGRAM.split("\n"), 1)
    assert refused == {number for number, line in lines if line.endswith("# wrong")}, said


def test_the_typed_keywords_are_the_shelf_files_keys():
    assert {*ToolKeys.__annotations__} ^ {*ToolSettings.model_fields} == {"preview", "from_"}
    assert {*ShelfKeys.__annotations__} ^ {*ShelfSettings.model_fields} == {"name", "store"}
    assert get_args(ExportTarget) == EXPORT_TARGETS


def test_a_setup_error_takes_plain_text():
    assert str(SetupError("no {key}")) == "no {key}"
