"""What a server's process is given, and that it ends with the command."""

import json
import signal
import subprocess
import sys
import time
from io import BytesIO

import psutil
import pytest

from dogudana.mcp.client.process import batch_line
from dogudana.text import read_lines
from tests.support import DOGUDANA, cli

SERVER = '''
import os
from dogudana import Shelf

shelf = Shelf("env")

@shelf.tool(risk="read")
def get_variable(name: str) -> str:
    """Get one variable."""
    return os.environ.get(name, "unset")
'''


@pytest.mark.parametrize(
    ("source", "name", "value"),
    [
        ("command", "SHOP_REGION", "here"),
        ("file", "SHOP_REGION", "unset"),
        ("file", "NO_PROXY", "here"),
    ],
)
def test_what_a_server_inherits(tmp_path, source, name, value):
    (tmp_path / "ENV.PY").write_text(SERVER)
    words = [*DOGUDANA, "serve", "ENV.PY", "--store", "inner.db"]
    table = f"[servers.env]\ncommand = {json.dumps(words[0])}\nargs = {json.dumps(words[1:])}"
    (tmp_path / "shelf.toml").write_text(table)
    named = ["--", *words] if source == "command" else []
    call = ["call", "get_variable", json.dumps({"name": name}), *named]
    assert cli(*call, cwd=tmp_path, env={name: "here"}).stdout.strip() == value


def test_a_proxys_password_stays_out_of_a_failure(tmp_path):
    talks = [sys.executable, "-c", "import os, sys; sys.exit(os.environ['HTTPS_PROXY'])"]
    table = f"[servers.s]\ncommand = {json.dumps(talks[0])}\nargs = {json.dumps(talks[1:])}"
    (tmp_path / "shelf.toml").write_text(table)
    done = cli("audit", cwd=tmp_path, env={"HTTPS_PROXY": "http://kim:hunter2@127.0.0.1:9"})
    assert "kim:<password>@" in done.stderr


def test_a_windows_path_read_as_escapes_is_explained(tmp_path):
    (tmp_path / "shelf.toml").write_text('[servers.s]\ncommand = "C:\\tools\\node.exe"')
    assert "are escapes" in cli("audit", cwd=tmp_path).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_terminated_command_leaves_no_server(tmp_path):
    deaf = "import time; open('up', 'w'); time.sleep(600)"
    command = psutil.Popen(
        [*DOGUDANA, "audit", "--", sys.executable, "-c", deaf], cwd=tmp_path, stderr=subprocess.PIPE
    )
    while not (tmp_path / "up").exists():
        assert command.poll() is None
        time.sleep(0.05)
    (server,) = command.children()
    command.send_signal(signal.SIGTERM)
    assert b"Traceback" not in command.communicate()[1]
    assert not server.is_running()


def test_a_batch_files_arguments_stay_text():
    words = ["C:\\npx.cmd", "a&b", 'say "hi"', "C:\\data\\", ""]
    assert batch_line(words) == '"C:\\npx.cmd" "a&b" "say ""hi""" "C:\\data\\\\" ""'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_piped_lines_read_the_same_however_they_were_saved(encoding, end):
    mark = "\ufeff" * (encoding == "utf-16-be")  # This codec writes none of its own.
    data = (mark + end.join(["refund ord_81", "", "注文を探して", ""])).encode(encoding)
    assert list(read_lines(BytesIO(data), "-")) == ["refund ord_81", "注文を探して"]
