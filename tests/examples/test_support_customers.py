"""Two customers share the support example over HTTP."""

import sys

import pytest

from dogudana import Shelf
from tests.support import ROOT, cli
from tests.support.serving import on_http, problem_in

pytestmark = pytest.mark.anyio

FILE = ROOT / "examples" / "support" / "customers.toml"


def token(name, *options):
    return cli("tokens", "create", name, *options, "--shelf", FILE).stdout.strip()


async def test_each_customer_reaches_only_their_own_orders(tmp_path, monkeypatch):
    monkeypatch.setenv("SUPPORT_DB", str(tmp_path / "support.db"))
    monkeypatch.setenv("SUPPORT_PYTHON", sys.executable)
    hanako = token("hanako", "--role", "customer", "--claim", "customer_id=cus_1")
    kenji = token("kenji", "--role", "customer", "--claim", "customer_id=cus_2")
    stranger = token("stranger", "--role", "customer")
    async with Shelf.load(FILE) as shelf, on_http(shelf) as web:

        async def call(who, name, **arguments):
            return await web.result("tools/call", who, name=name, arguments=arguments)

        for tool in (await web.result("tools/list", hanako))["tools"]:
            assert "customer_id" not in tool["inputSchema"]["properties"]
        for who, own, other in ((hanako, "ord_81", "ord_83"), (kenji, "ord_83", "ord_81")):
            for name in ("search_orders", "list_parcels"):
                seen = str(await call(who, name))
                assert own in seen and other not in seen
                asked = await call(who, name, customer_id="cus_3")
                assert problem_in(asked)["error"] == "INVALID_ARGUMENTS"
            assert not (await call(who, "get_order", order_id=own))["isError"]
            refund = {"amount": 1, "reason": "damaged", "dry_run": True}
            for name, more in (("get_order", {}), ("refund_payment", refund)):
                refused = await call(who, name, order_id=other, **more)
                assert problem_in(refused)["error"] == "ORDER_NOT_FOUND"
        assert problem_in(await call(stranger, "list_parcels"))["error"] == "NOT_ALLOWED"
