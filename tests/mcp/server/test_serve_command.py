"""The real `dogudana serve` and `dogudana tokens`, each in a process of its own."""

import asyncio
import json
import signal
import socket
import sys
from pathlib import Path

import psutil
import pytest
from mcp import Client

from tests.support import DOGUDANA, ROOT, cli, free_port
from tests.support.serving import NEW, envelope, eventually, launched, listening

pytestmark = pytest.mark.anyio

UPSTREAM = [sys.executable, ROOT / "benchmarks" / "proxy_parts" / "echo_server.py"]

NOISY = """
import os, subprocess, sys
from dogudana import Shelf

print("noise at import")
shelf = Shelf("noisy")

@shelf.tool(risk="read")
def shout() -> str:
    "Makes noise."
    print("noise by print")
    os.write(1, b"noise by write\\n")
    child = "import sys; print('noise by a child' + sys.stdin.read())"
    subprocess.run([sys.executable, "-c", child])
    return "quiet"
"""

TRACED = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from dogudana import Shelf

exporter, provider, shelf = InMemorySpanExporter(), TracerProvider(), Shelf("traced")
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)

@shelf.tool(risk="read")
def spans() -> dict[str, str]:
    "The trace of each finished span."
    return {s.name: f"{s.context.trace_id:032x}" for s in exporter.get_finished_spans()}
"""

SLOW = """
import pathlib, time
from dogudana import Shelf

shelf = Shelf("slow")

@shelf.tool(risk="write")
def slow() -> str:
    "Runs until it is released."
    pathlib.Path(__file__).with_name("started").touch()
    while not pathlib.Path(__file__).with_name("released").exists():
        time.sleep(0.02)
    return "finished"
"""


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def saved(folder, code):
    path = folder / "tools.py"
    path.write_text(code, "utf-8")
    return path


def test_a_pipeline_gets_every_answer_and_nothing_else(tmp_path):
    params = {"name": "shout", "_meta": envelope()}
    call = {"jsonrpc": "2.0", "method": "tools/call", "params": params}
    lines = [
        "not json",
        json.dumps([call | {"id": 9}]),
        json.dumps(call | {"params": params | {"arguments": {"a": "x" * 5_000_000}}, "id": 1}),
        '{"jsonrpc":"2.0","id":2,"method":"tools/list","params":' + "[" * 100_000,
        json.dumps({"id": 3, "method": 5}),
        json.dumps(call | {"id": 4}),
    ]
    done = cli("serve", saved(tmp_path, NOISY), stdin="\n".join(lines))
    *errors, answer = map(json.loads, done.stdout.splitlines())
    assert [(e["id"], e["error"]["code"]) for e in errors] == [
        (None, -32700),
        (None, -32600),
        (1, -32600),
        (2, -32600),
        (3, -32600),
    ]
    assert (answer["id"], answer["result"]["content"][0]["text"]) == (4, "quiet")
    assert done.stderr.count("noise") == 4 and done.returncode == 0


@pytest.mark.parametrize("ending", ["end of input", "SIGTERM", "SIGINT"])
async def test_however_it_ends_no_upstream_is_left(ending):
    async with launched("--", *UPSTREAM) as (process, client):
        assert (await client.call("echo", {"text": "やあ"}))["content"][0]["text"] == "やあ"
        children = psutil.Process(process.pid).children(recursive=True)
        if ending == "end of input":
            process.stdin.close()
        else:
            process.send_signal(getattr(signal, ending))
        assert await asyncio.wait_for(process.wait(), 30) == 0
        assert await process.stderr.read() == b""
    assert children and not any(child.is_running() for child in children)


async def test_a_signal_while_a_server_is_starting_stops_that_server():
    silent = [sys.executable, "-c", "import time; time.sleep(120)"]
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*DOGUDANA, "serve", "--", *silent, stdin=pipe)
    await eventually(psutil.Process(process.pid).children)
    children = psutil.Process(process.pid).children()
    process.terminate()
    assert await asyncio.wait_for(process.wait(), 20) == 0
    assert not any(child.is_running() for child in children)


async def test_a_tool_that_never_returns_does_not_keep_the_process_alive(tmp_path):
    async with launched(saved(tmp_path, SLOW)) as (process, client):
        client.start("tools/call", name="slow")
        await eventually((tmp_path / "started").exists)
        process.terminate()
        assert await asyncio.wait_for(process.wait(), 30) == 0


async def test_spans_are_made_once_an_exporter_is_set_up(tmp_path):
    trace_id = "ab" * 16
    async with launched(saved(tmp_path, TRACED), era=NEW) as (_, client):
        await client.call("spans", _meta={"traceparent": f"00-{trace_id}-{'cd' * 8}-01"})
        spans = (await client.call("spans"))["structuredContent"]
    assert spans["tools/call spans"] == trace_id


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_sigterm_lets_the_official_clients_call_finish(mode, tmp_path):
    port = free_port()
    with listening([*DOGUDANA, "serve", saved(tmp_path, SLOW), "--http", port], port) as process:
        async with Client(f"http://127.0.0.1:{port}/mcp", mode=mode) as client:
            await client.list_tools()
            calling = asyncio.create_task(client.call_tool("slow", {}))
            await eventually((tmp_path / "started").exists)
            process.terminate()
            await eventually(lambda: is_closed(port))
            (tmp_path / "released").touch()
            assert (await calling).content[0].text == "finished"
        assert process.wait(30) == 0


def test_a_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        done = cli("serve", saved(tmp_path, SLOW), "--http", port)
    assert done.returncode == 2 and f"Port {port} on 127.0.0.1 is in use" in done.stderr


@pytest.mark.parametrize(
    ("options", "said"),
    [(["--http", "localhost"], "HOST:PORT"), (["--role", "nobody"], "nobody")],
)
def test_wrong_options_are_explained(options, said, tmp_path):
    done = cli("serve", saved(tmp_path, SLOW), *options)
    assert (done.returncode, done.stdout) == (2, "") and said in done.stderr


def test_definitions_alone_cannot_be_served(tmp_path):
    (tmp_path / "tools.json").write_text('[{"name": "a", "inputSchema": {"type": "object"}}]')
    done = cli("serve", tmp_path / "tools.json")
    assert (done.returncode, done.stdout) == (2, "") and "only definitions" in done.stderr


def test_tokens_are_shown_once_and_stored_only_as_a_hash(tmp_path, private_store):
    (tmp_path / "shelf.toml").write_text('[roles.reader]\nmax_risk = "read"\n')

    def tokens(*args):
        return cli("tokens", *args, cwd=tmp_path)

    secret = tokens("create", "bot", "--role", "reader").stdout.strip()
    assert secret.startswith("dgd_")
    assert "reader" in tokens("create", "bot", "--role", "raeder").stderr
    assert [tokens("revoke", "bot").returncode for _ in range(2)] == [0, 2]
    [listed] = json.loads(tokens("list", "--format", "json").stdout)
    assert (listed["name"], listed["role"], bool(listed["revoked_at"])) == ("bot", "reader", True)
    stored = b"".join(map(Path.read_bytes, private_store.parent.iterdir()))
    assert listed["id"].encode() in stored and secret[4:].encode() not in stored
