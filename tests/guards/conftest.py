"""Every test here runs on a Python tool and on a proxied one, and on both databases."""

import json
import sys

import pytest

from dogudana import Shelf
from dogudana.config.settings import ShelfSettings
from dogudana.shelf.lifecycle import wait_for
from dogudana.store import approvals, calls
from tests.support import ROOT

TILL = ROOT / "tests" / "support" / "till.py"


@pytest.fixture(scope="session", params=["python", "proxied"])
def running_till(request):
    shelf = Shelf.load(TILL if request.param == "python" else [sys.executable, str(TILL)])
    wait_for(shelf.catalog.__aenter__())
    yield shelf
    wait_for(shelf.catalog.lifecycle.release())


class Till:
    def __init__(self, running, book):
        self.running, self.book = running, book
        self.is_proxied = running.catalog.lifecycle.has_servers
        self.configure()

    def configure(self, server=None, **keys):
        """As after a restart with this shelf file."""
        servers = {
            name: entry.model_dump(exclude_defaults=True) | (server or {})
            for name, entry in self.running.settings.servers.items()
        }
        settings = ShelfSettings.model_validate(keys | {"servers": servers})
        self.shelf = self.running.with_settings(settings)

    async def call(self, tool, options=None, **arguments):
        async with self.shelf:
            given = arguments if tool == "read_files" else {"book": str(self.book)} | arguments
            return await self.shelf.dispatcher.call(tool, given, **options or {})

    async def refund(self, order_id="ord_1", options=None, **arguments):
        return await self.call("refund_order", options, order_id=order_id, **arguments)

    def decide(self, result, approve=True, reason=None):
        approvals.decide(self.shelf.store, result.error.approval_id, approve, "hanako", reason)

    @property
    def effects(self):
        lines = self.book.read_text("utf-8").splitlines() if self.book.exists() else []
        return list(map(json.loads, lines))

    @property
    def requests(self):
        return approvals.find(self.shelf.store)[::-1]

    @property
    def log(self):
        return calls.find(self.shelf.store)[::-1]


@pytest.fixture
def till(running_till, store_location, tmp_path):
    return Till(running_till, tmp_path / "book.jsonl")
