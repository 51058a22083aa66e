"""Who is asking: claims, bound parameters and rates for each caller."""

import json

import pytest

from dogudana import Agent, Context, Result, SetupError, Shelf
from dogudana.store import approvals
from tests.support.changing_server import Changing, tool
from tests.support.model_server import ModelServer, calls

pytestmark = pytest.mark.anyio


async def test_a_tool_and_a_guard_know_the_caller_and_the_claims():
    shelf, seen = Shelf("shop"), []

    @shelf.tool(risk="read")
    def whoami(context: Context) -> list[str]:
        """Say who asks."""
        return [context.caller, context.claims["team"]]

    @shelf.guard
    async def note(call, proceed):
        seen.append((call.caller, dict(call.claims)))
        return await proceed(call)

    who = {"caller": "alice", "claims": {"team": "red"}}
    assert (await shelf.call("whoami", **who)).unwrap() == ["alice", "red"]
    assert shelf.call_sync("whoami", **who).data == ["alice", "red"]
    used = {"type": "tool_use", "id": "t", "name": "whoami", "input": {}}
    assert "alice" in str(await shelf.handle(used, **who))
    assert seen == [("alice", {"team": "red"})] * 3


async def test_bound_parameters_of_a_proxied_tool_come_from_the_caller_alone(tmp_path):
    orders = tool("list_orders", required=["customer"], customer="integer", user="string")
    server = Changing(tmp_path, "s", orders)
    (tmp_path / "shelf.toml").write_text(
        f'{server.table}[tools.list_orders]\nrate = "2/day per caller"\n'
        'parameters.customer.bind = "claims.shop.customer"\nparameters.user.bind = "caller"'
    )
    async with Shelf.load(tmp_path) as shelf:

        async def call(caller, customer, /, **arguments):
            claims = {"shop": {"customer": customer}}
            return await shelf.call("list_orders", arguments, caller=caller, claims=claims)

        assert shelf.export("mcp")["tools"][1]["inputSchema"]["properties"] == {}
        for missing in (None, "", "seven", [7], True):
            assert (await call("alice", missing)).error.code == "NOT_ALLOWED"
        for key in ("customer", "Customer", "user"):
            assert (await call("alice", 7, **{key: 8})).error.code == "INVALID_ARGUMENTS"
        assert server.ran == []
        for customer in (7, "7"):
            assert (await call("alice", customer)).data == {"customer": 7, "user": "alice"}
        assert (await call("alice", 7)).error.code == "RATE_LIMITED"
        assert (await call("bob", 8)).data == {"customer": 8, "user": "bob"}


@pytest.mark.parametrize(
    "value", ["${caller}", "{{ claims.id }}", "$caller", "claims.id", ["{caller}"]]
)
def test_a_fixed_value_that_tries_to_be_bound_is_an_error(value):
    with pytest.raises(SetupError, match="bind"):
        Shelf("shop", tools={"t": {"parameters": {"p": {"fixed": value}}}})


def test_ordinary_fixed_values_are_left_alone():
    for value in ("caller", "insurance claims", {"claims": 1}, {"caller": "a"}, "<b>"):
        settings = Shelf("shop", tools={"t": {"parameters": {"p": {"fixed": value}}}}).settings
        assert settings.tools["t"].parameters["p"].fixed == value


def test_unwrap_gives_the_data_or_else_the_text():
    values = ["plain", {"a": None}, [1], 0, None]
    assert [Result.of(value).unwrap() for value in values] == values


async def test_cursors_and_short_ids_are_their_callers_alone():
    shelf, long_id = Shelf("shop"), "0b9f3c1e-7a52-4d08-9c64-2f1e8d5a7b30"
    shelf.tool(lambda id=long_id: {"id": id}, name="get_id", short_ids=True)
    shelf.tool(lambda: "line\n" * 500, name="get_lines", max_tokens=200)
    short = (await shelf.call("get_id", caller="alice")).data
    notice = (await shelf.call("get_lines", caller="alice")).text.splitlines()[-1]
    page = {"cursor": json.loads(notice)["next_cursor"]}
    for caller in ("bob", "alice"):
        for call in (("get_id", short), ("read_more", page)):
            assert (await shelf.call(*call, caller=caller)).ok == (caller == "alice")


async def test_a_run_keeps_its_caller_and_claims_and_is_hidden_from_others():
    shelf, paid = Shelf("shop"), []

    @shelf.tool(risk="destructive", parameters={"customer": {"bind": "claims.id"}})
    def pay(customer: int, context: Context) -> None:
        """Pay."""
        paid.append((context.caller, customer))

    with ModelServer(calls(("pay", {})), "Paid.") as server:
        agent = Agent(shelf, models=[server.entry()])
        run = await agent.run("Pay.", caller="alice", claims={"id": 7})
        approvals.decide(shelf.store, run.approval_id, True, "hanako")
        with pytest.raises(SetupError, match="no run"):
            await agent.resume(run.id, caller="bob")
        assert (await agent.resume(run.id)).answer == "Paid."
    assert paid == [("alice", 7)]
