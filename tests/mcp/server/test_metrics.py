import os
import signal

import pytest
from prometheus_client.parser import text_string_to_metric_families

from dogudana import Shelf
from dogudana.store import tokens
from tests.support.changing_server import DESTRUCTIVE, Changing, tool
from tests.support.serving import bearer, eventually, on_http

pytestmark = pytest.mark.anyio


async def samples(web):
    families = text_string_to_metric_families((await web.http.get("/metrics")).text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


async def test_metrics_count_calls_and_what_waits_under_bounded_labels(tmp_path):
    server = Changing(tmp_path, "s", tool("get_it"), tool("erase", DESTRUCTIVE))
    (tmp_path / "shelf.toml").write_text(server.table)
    async with Shelf.load(tmp_path) as shelf, on_http(shelf) as web:
        for name in ("get_it", "get_it", "erase", "made_up", "made_up_too"):
            await web.post("tools/call", name=name)
        seen = await samples(web)
        server.gate.touch()
        os.kill(server.log[0]["pid"], signal.SIGKILL)
        await eventually(lambda: len(server.log) == 4)
        assert (await samples(web))["dogudana_upstream_up", "s"] == 0
        server.gate.unlink()
    assert "made_up" not in str(seen)
    assert seen.items() >= {
        (("dogudana_calls_total", "get_it"), 2),
        (("dogudana_call_seconds_count", "get_it"), 2),
        (("dogudana_errors_total", "validation", "UNKNOWN_TOOL", "other"), 2),
        (("dogudana_approvals_waiting",), 1),
        (("dogudana_writes_in_doubt",), 0),
        (("dogudana_upstream_up", "s"), 1),
    }


async def test_beyond_loopback_they_need_an_operators_token():
    shelf = Shelf("s", http={"public_url": "https://tools.example"}, roles={"customer": {}})
    kinds = [({}, 200), ({"console": True}, 200), ({"role": "customer"}, 403)]
    held = [(tokens.create(shelf.store, "s", "x", **kind)[1], status) for kind, status in kinds]
    async with shelf, on_http(shelf) as web:
        for secret, status in [*held, (None, 401), ("dgd_wrong", 401)]:
            assert (await web.http.get("/metrics", headers=bearer(secret))).status_code == status
