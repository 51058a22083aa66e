"""Spellings, defaults and detours that must not get a call past its rules."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from uuid import UUID, uuid4

import pytest
from pydantic import SecretStr

from dogudana import Context, Result, SetupError, Shelf, ToolError
from dogudana.config.credentials import Credentials
from dogudana.core import compact
from dogudana.mcp.client.results import tool_result
from dogudana.store import approvals, calls
from tests.support.scripted_source import WRITE, Scripted, shelf_of

pytestmark = pytest.mark.anyio


async def test_a_number_sent_as_text_meets_the_same_rules():
    shelf, paid, id = Shelf("desk"), [], uuid4()
    condition = {"amount": {"type": "number", "minimum": 100}}

    @shelf.tool(risk="write", parameters={"amount": {"maximum": 500}})
    def capped(amount: Decimal) -> None: ...

    @shelf.tool(risk="write", once=True, approval_if=condition)
    def pay(id: UUID, amount: Decimal) -> None:
        paid.append(amount)

    assert (await shelf.call("capped", {"amount": "999"})).error.code == "INVALID_ARGUMENTS"
    asked = await shelf.call("pay", {"id": str(id), "amount": "5000"})
    assert asked.error.code == "APPROVAL_REQUIRED"
    assert (await shelf.call("pay", {"id": str(id), "amount": 10})).ok
    assert (await shelf.call("pay", {"id": str(id).upper(), "amount": "10.0"})).ok
    assert paid == [10]


async def test_a_default_that_the_overlay_forbids_is_not_reached_by_silence():
    shelf = Shelf("desk")

    @shelf.tool(risk="write", parameters={"count": {"maximum": 10}, "tag": {"enum": ["a"]}})
    def trim(count: int = 1000, tag: str = "") -> None: ...

    assert (await shelf.call("trim")).error.code == "INVALID_ARGUMENTS"
    assert (await shelf.call("trim", {"count": 10})).ok


@pytest.mark.parametrize("rule", [{"pattern": "^1"}, {"fixed": "abc"}])
def test_a_rule_for_another_type_is_a_fault(rule):
    def trim(count: int) -> None: ...

    with pytest.raises(SetupError, match="another type"):
        Shelf("desk").tool(parameters={"count": rule})(trim)


async def test_paths_are_confined_in_any_container_and_start_from_their_repository(tmp_path):
    inner = Shelf("inner")

    @inner.tool(risk="read")
    def stage(
        repo_path: str = "",
        docs: list[Path] | None = None,
        pair: tuple[Path, Path] | None = None,
        named: dict[str, Path] | None = None,
    ) -> list[str]:
        return [repo_path, *map(str, docs or ())]

    source, servers = inner.catalog.sources["inner"], {"s1": {"python": "x", "within": tmp_path}}
    shelf = shelf_of(source, servers=servers)
    for outside in ({"docs": ["/a"]}, {"pair": ["a", "/b"]}, {"named": {"a": "/b"}}):
        assert (await shelf.call("stage", outside)).error.code == "NOT_ALLOWED"
    assert (await shelf.call("stage")).data == [str(tmp_path)]
    staged = await shelf.call("stage", {"repo_path": "r", "docs": ["a"]})
    assert staged.data == [str(tmp_path / "r"), str(tmp_path / "r" / "a")]


@pytest.mark.parametrize(
    "words",
    [
        "Order not found",
        "Invalid amount: 500",
        "Error: 502 Bad Gateway: invalid response",
        "Request timed out: invalid state",
        "Charged, but receipt template not found",
        "決済しましたが、宛先が見つかりません",
    ],
)
async def test_no_wording_of_a_servers_error_frees_a_key(words):
    source, seen = Scripted(), []

    @source.tool(WRITE)
    async def book(call):
        seen.append(call)
        return tool_result({"isError": True, "content": [words]}, "en", str)

    shelf = shelf_of(source)
    for _ in range(2):
        await shelf.call("book", idempotency_key="k")
    assert len(seen) == 1


async def test_a_task_that_failed_after_a_nested_write_is_not_run_again():
    shelf, charges = Shelf("desk"), []

    @shelf.tool(risk="write")
    def charge() -> None:
        charges.append(1)

    @shelf.tool(risk="write", once=True)
    async def checkout(context: Context) -> None:
        await context.call("charge")
        raise ToolError("NO_STOCK", "Sold out.")

    await shelf.call("checkout")
    assert (await shelf.call("checkout")).error.code == "OUTCOME_UNKNOWN"
    assert charges == [1]


async def test_a_dry_run_writes_by_no_detour():
    shelf, notes = Shelf("desk"), []

    @shelf.tool(risk="write")
    def add_note() -> None:
        notes.append(1)

    @shelf.tool(risk="read")
    async def look(context: Context) -> str:
        return (await context.call("add_note")).text

    async def preview(context: Context) -> str:
        return (await context.call("look")).text

    @shelf.tool(risk="destructive", preview=preview)
    def delete() -> None: ...

    assert (await shelf.call("delete", dry_run=True)).ok
    assert notes == []


async def test_a_dry_run_argument_is_never_ignored_by_a_write():
    source = Scripted()

    @source.tool(WRITE)
    async def create(call):
        return Result.of("created")

    assert not (await shelf_of(source).call("create", {"dry_run": True})).ok


@dataclass
class Card:
    code: SecretStr


async def test_secrets_stay_masked_in_models_previews_numbers_and_search():
    shelf = Shelf("desk", discovery="search", approver=lambda approval: True)

    def preview(password: str) -> str:
        return f"Signs in with {password}."

    @shelf.tool(risk="destructive", preview=preview, parameters={"number": {"secret": True}})
    def pay(card: Card, number: int, password: str, text: str) -> dict[str, int]:
        return {"number": number}

    sent = {"card": {"code": "sesame1"}, "number": 987654, "password": "sesame2"}
    sent["text"] = "{ token: 1, // a file"
    async with shelf:
        paid = await shelf.call("pay", sent)
        refused = await shelf.call("call_read_tool", {"name": "pay", "arguments": sent})
    assert paid.text == compact(paid.data) == '{"number":"***"}'
    (approval,) = approvals.find(shelf.store)
    assert approval.arguments["text"] == sent["text"]
    kept = compact([refused, approval, calls.find(shelf.store)])
    assert "sesame" not in kept and "987654" not in kept


def test_init_copies_no_password_behind_a_short_flag():
    table = {
        "args": ["-p", "hunter3", "--user", "a:hunter4", "-p", "80:80"],
        "env": {"DB_P": "hunter"},
    }
    written = compact(Credentials().removed_from("db", table))
    assert "hunter" not in written and "80:80" in written


def test_a_file_adds_to_a_python_shelfs_tables_key_by_key(tmp_path):
    (tmp_path / "own.py").write_text(
        "from dogudana import Shelf\n"
        "shelf = Shelf('p', approval_expires='1h', roles={'r': {'tools': ['get_*']}},\n"
        "              tools={'plan': {'risk': 'destructive', 'once': True}})\n"
        "@shelf.tool\ndef plan() -> None: ...\n"
    )
    (tmp_path / "shelf.toml").write_text(
        '[servers.p]\npython = "own.py"\n[tools.plan]\ndescription = "Plans."\n'
        '[roles.r]\nmax_risk = "read"\n'
    )
    shelf = Shelf.load(tmp_path / "shelf.toml")
    (tool,) = shelf.catalog.tools()
    assert (tool.policy.needs_approval, tool.policy.once) == (True, True)
    assert tool.definition.description == "Plans."
    assert (shelf.catalog.role("r").tools, shelf.settings.approval_expires) == (("get_*",), "1h")


def test_a_home_folder_that_does_not_exist_is_a_plain_missing_file():
    with pytest.raises(SetupError, match="can't be read"):
        Shelf.load("~no-such-user/shelf.toml")
