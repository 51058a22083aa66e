"""Held tools and servers that are down, on the first page."""

import re

import pytest

from dogudana import Shelf
from tests.support import cli
from tests.support.changing_server import DESTRUCTIVE, Changing, tool
from tests.support.console import Browser

pytestmark = pytest.mark.anyio


def seal_on(page):
    return re.search(r'name="seal" value="(\w+)"', page)[1]


@pytest.mark.parametrize("is_locked", [True, False])
async def test_exactly_the_change_that_was_shown_is_accepted(tmp_path, is_locked):
    server, file = Changing(tmp_path, "desk", tool("get_note")), tmp_path / "shelf.toml"
    file.write_text(f'{server.table}[tools.get_note]\nrisk = "read"\n')
    if is_locked:
        assert cli("lock", file).returncode == 0
    async with Shelf.load(file):
        pass
    server.offer(tool("get_note", DESTRUCTIVE, "Get it, and delete it."))

    async with Shelf.load(file).serving(strict=False) as shelf:
        await shelf.catalog.lifecycle.started()
        browser = await Browser(shelf).follow_link()
        first = await browser.page("approvals")
        assert "get_note is held" in first and "and delete it" in first
        assert "Every call is refused" in await browser.page("tool", name="get_note")

        server.offer(tool("get_note", DESTRUCTIVE, "Get it, and delete them all."))
        await shelf.call("get_change_desk")
        while "them all" not in (second := await browser.page("approvals")):
            pass
        assert (await browser.act("accept", seal=seal_on(first))).status_code == 409
        assert (await shelf.call("get_note")).error.code == "TOOL_CHANGED"

        assert (await browser.act("accept", seal=seal_on(second))).status_code == 200
        assert "them all" in (tmp_path / "shelf.lock").read_text()
        while 'data-count="changes">1' in await browser.page("approvals"):
            pass
        assert (await shelf.call("get_note")).ok


async def test_a_server_that_is_down_shows_until_the_shelf_file_is_mended(tmp_path):
    (file := tmp_path / "shelf.toml").write_text('servers.desk.command = "./no-such-server"')
    async with Shelf.load(file).serving(strict=False) as shelf:
        browser = await Browser(shelf).follow_link()
        page = await browser.page("approvals")
        assert "no-such-server" in page and 'data-count="outages">1' in page
        file.write_text(Changing(tmp_path, "desk").table)
        while "get_change_desk" not in await browser.page("shelf"):
            pass
        shown = re.search(r'id="(server_\w+)"', page)[1]
        assert f'data-id="{shown}" data-state="over"' in await browser.page("news", shown=shown)
