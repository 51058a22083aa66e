"""Who is asking: claims, bound parameters and rates for each caller."""

import pytest

from dogudana import Context, Result, SetupError, Shelf
from tests.support.changing_server import Changing, tool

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
