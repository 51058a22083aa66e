"""The console as its two commands serve it."""

import json
import socket
import subprocess
import sys

import httpx2
import pytest

from dogudana import Shelf
from dogudana.store import tokens
from tests.support import cli
from tests.support.console import SUPPORT, started
from tests.support.logs import request, row, write


def client():
    return httpx2.Client(follow_redirects=True, trust_env=False, timeout=60)


@pytest.mark.parametrize("command", [("console", "--port", 0, "--shelf"), ("serve", "--http", 0)])
def test_the_printed_link_logs_in_and_other_hosts_and_origins_are_refused(command):
    id = request(Shelf.load(SUPPORT))
    with started(*command, SUPPORT) as link, client() as browser:
        home = link.partition("/login")[0]
        assert browser.get(home).status_code == 401
        first = browser.get(link)
        assert id in first.text and id in browser.get(first.url).text
        assert browser.get(link, headers={"Host": "rebound.example"}).status_code == 421
        assert browser.get(home, headers={"Origin": "http://other.example"}).status_code == 403


def test_a_server_that_others_reach_prints_no_link(tmp_path):
    file = tmp_path / "shelf.toml"
    python = json.dumps(str(SUPPORT.with_name("support.py")))
    file.write_text(
        f'name = "team"\nhttp.public_url = "https://tools.example"\nservers.desk.python = {python}'
    )
    tokens.create(Shelf("team").store, "team", "bot")
    with started("serve", "--http", 0, file) as address:
        assert address == "https://tools.example/console/"


def test_requests_and_figures_show_while_no_server_starts(tmp_path):
    (tmp_path / "shelf.toml").write_text('name = "down"\nservers.gone.command = "./no-such-server"')
    id = request(Shelf("down"))
    write(Shelf("down"), [row("get_order")])
    with started("console", "--port", 0, cwd=tmp_path) as link, client() as browser:
        first = browser.get(link)
        assert id in first.text and "no-such-server" in first.text
        assert "no-such-server" in browser.get(first.url.join("shelf")).text
    done = cli("insights", cwd=tmp_path)
    assert "get_order" in done.stdout and "no-such-server" in done.stderr


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        done = cli("console", "--port", port, cwd=tmp_path)
    assert done.returncode == 2 and str(port) in done.stderr


def test_no_extra_is_imported():
    code = "import sys, dogudana.cli.console, dogudana.cli.insights; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic_ai", "numpy", "onnxruntime", "tokenizers", "dbos"} & set(loaded)
