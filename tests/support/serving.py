"""A shelf being served, and a client that shows exactly what is on the wire."""

import asyncio
import itertools
import json
import socket
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager, suppress

import httpx2

from dogudana.mcp.server.http import HttpService
from dogudana.mcp.server.shutdown import Stop
from dogudana.mcp.server.stdio import serve_stdio
from dogudana.mcp.server.web_server import WebServer
from tests.support import DOGUDANA

OLD, NEW = "2025-11-25", "2026-07-28"
PATIENCE = 60
ACCEPT = {"Accept": "application/json, text/event-stream"}


def envelope(capabilities=None, program="test"):
    return {
        "io.modelcontextprotocol/clientInfo": {"name": program, "version": "1"},
        "io.modelcontextprotocol/protocolVersion": NEW,
        "io.modelcontextprotocol/clientCapabilities": capabilities or {},
    }


def hello(capabilities=None, program="test"):
    info = {"name": program, "version": "1"}
    return {"protocolVersion": OLD, "capabilities": capabilities or {}, "clientInfo": info}


def problem_in(result):
    assert result["isError"] and "structuredContent" not in result
    return json.loads(result["content"][0]["text"])


async def eventually(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.02)


class LineClient:
    def __init__(self, reader, writer, era, capabilities=None, program="test"):
        self.program = program
        self.reader, self.writer, self.era, self.capabilities = reader, writer, era, capabilities
        self.unread = []
        self.ids = itertools.count(1)

    async def greet(self):
        if self.era == NEW:
            self.greeting = await self.result("server/discover")
        else:
            self.greeting = await self.result(
                "initialize", **hello(self.capabilities, self.program)
            )
            self.write(method="notifications/initialized")
        return self

    def write(self, **message):
        self.writer.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")

    def start(self, method, **params):
        if self.era == NEW:
            params["_meta"] = envelope(self.capabilities, self.program) | params.get("_meta", {})
        self.write(id=(request_id := next(self.ids)), method=method, params=params)
        return request_id

    async def next(self, wanted):
        async with asyncio.timeout(PATIENCE):
            while not (found := [message for message in self.unread if wanted(message)]):
                self.unread.append(json.loads(await self.reader.readline()))
        self.unread.remove(found[0])
        return found[0]

    async def reply_to(self, request_id):
        return await self.next(lambda m: "method" not in m and m["id"] == request_id)

    async def heard(self, method):
        return await self.next(lambda message: message.get("method") == method)

    async def result(self, method, **params):
        reply = await self.reply_to(self.start(method, **params))
        assert "result" in reply, reply
        return reply["result"]

    async def error(self, method, **params):
        reply = await self.reply_to(self.start(method, **params))
        assert "error" in reply, reply
        return reply["error"]

    async def call(self, name, arguments=None, **params):
        return await self.result("tools/call", name=name, arguments=arguments or {}, **params)


@asynccontextmanager
async def connected(shelf, era, role=None, capabilities=None, program="test"):
    """A client of an open shelf, served in this process over the stdio transport."""
    ours, theirs = socket.socketpair()
    stdin, stdout = theirs.makefile("rb"), theirs.makefile("wb")
    stop = Stop()
    serving = asyncio.create_task(serve_stdio(shelf, stdin, stdout, role, stop))
    reader, writer = await asyncio.open_connection(sock=ours, limit=2**26)
    try:
        yield await LineClient(reader, writer, era, capabilities, program).greet()
    finally:
        stop.ask()
        await serving
        writer.close()
        theirs.close()


@asynccontextmanager
async def launched(*args, era=OLD, capabilities=None, cwd=None):
    """The real `dogudana serve`, and a client of it."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *DOGUDANA, "serve", *map(str, args), stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd
    )
    try:
        yield process, await LineClient(process.stdout, process.stdin, era, capabilities).greet()
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.communicate()


class WebClient:
    """Requests to an HTTP server, in the stateless era unless they say otherwise."""

    def __init__(self, http, stop=None, serving=None):
        self.http, self.stop, self.serving = http, stop, serving
        self.url = str(http.base_url).rstrip("/")

    async def post(self, method, token=None, headers=None, capabilities=None, **params):
        sent = {"MCP-Protocol-Version": NEW, "Mcp-Method": method} | bearer(token)
        if name := params.get("name") or params.get("uri"):
            sent["Mcp-Name"] = name
        params["_meta"] = envelope(capabilities) | params.get("_meta", {})
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return await self.http.post("/mcp", json=body, headers=sent | (headers or {}))

    async def result(self, method, token=None, **params):
        return reply_in(await self.post(method, token, **params))["result"]

    async def tools(self, token=None):
        listed = (await self.result("tools/list", token))["tools"]
        return {tool["name"] for tool in listed} - {"read_more"}

    async def open_session(self, token=None, capabilities=None):
        """The headers that a handshake-era client goes on with."""
        opened = await self.in_session(bearer(token), "initialize", **hello(capabilities))
        opened.raise_for_status()
        session = {"Mcp-Session-Id": opened.headers["mcp-session-id"]} | bearer(token)
        ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        await self.http.post("/mcp", json=ready, headers=session)
        return session

    async def in_session(self, session, method, **params):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return await self.http.post("/mcp", json=body, headers=session)


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def reply_in(response):
    """The last message of a response, be it JSON or an event stream."""
    if "event-stream" not in response.headers["content-type"]:
        return response.json()
    return json.loads(response.text.rpartition("data: ")[2])


@asynccontextmanager
async def on_http(shelf, role=None, routes=()):
    """A client of an open shelf, served in this process on a loopback port."""
    site = WebServer("0", shelf.settings.http, shelf.language)
    service, stop = HttpService(shelf, site, role, routes), Stop()
    with site.listen():
        serving = asyncio.create_task(service.serve(stop))
        url = f"http://127.0.0.1:{site.port}"
        try:
            async with httpx2.AsyncClient(
                base_url=url, headers=ACCEPT, timeout=PATIENCE, trust_env=False
            ) as http:
                yield WebClient(http, stop, serving)
        finally:
            stop.ask()
            await serving


@contextmanager
def listening(command, port, **options):
    """A process, once it accepts connections on a loopback port."""
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while True:
                assert process.poll() is None and time.monotonic() < deadline
                with suppress(httpx2.TransportError):
                    httpx2.get(f"http://127.0.0.1:{port}/healthz", trust_env=False)
                    break
                time.sleep(0.1)
            yield process
        finally:
            process.terminate()
