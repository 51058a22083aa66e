"""Upstreams under test, and the callers that use them."""

import asyncio
import json
import socket
import sys
from contextlib import asynccontextmanager, contextmanager

import psutil
import uvicorn
from starlette.responses import Response

from dogudana.core import Call, Caller, Client, Policy, ProtocolError, Risk, Tool
from dogudana.mcp.client import Upstream
from tests.support import ROOT

FAULTY_SERVER = str(ROOT / "tests" / "support" / "faulty_server.py")
SDK_SERVER = str(ROOT / "tests" / "support" / "sdk_server.py")


class Person(Client):
    """Hears everything, and answers every question with their name."""

    wants_progress = True

    def __init__(self, name="Ann", able=("elicitation", "sampling", "roots"), session=None):
        self.name, self.session = name, session
        self.capabilities = {capability: {} for capability in able}
        self.heard, self.asked = [], []

    async def progress(self, done, total, message):
        # A slow client must still hear everything before its result.
        await asyncio.sleep(0.01)
        self.heard.append((done, total, message))

    async def log(self, params):
        self.heard.append(params["data"])

    async def ask(self, method, params, key=None):
        if method.partition("/")[0] not in self.capabilities:
            raise ProtocolError(-32601, "I can't.")
        self.asked.append(params.get("message") or method)
        if method == "roots/list":
            return {"roots": [{"uri": f"file:///{self.name}"}]}
        if method == "elicitation/create":
            return {"action": "accept", "content": {"name": self.name}}
        said = params["messages"][0]["content"]["text"].replace("Greet", "Hello")
        return {"role": "assistant", "model": "m", "content": {"type": "text", "text": said}}


class Tried(Upstream):
    """An upstream with a short way to call it, which keeps its notifications."""

    policy = Policy(risk=Risk.READ)
    """Of every tool."""

    async def __aenter__(self):
        self.notified = []
        await self.start(lambda method, params: self.notified.append((method, params)))
        return self

    async def __aexit__(self, *_):
        await self.stop()

    @property
    def names(self):
        return [offer.definition.name for offer in self.offers]

    async def call(self, name, client=None, language="en", /, **arguments):
        offer = self.offers[self.names.index(name)]
        tool = Tool(offer.definition, self.policy, offer, self)
        call = Call("1", tool, arguments, Caller("me"), client or Client(), None, language)
        return await offer.run(call)

    async def value(self, name, client=None, /, **arguments):
        return json.loads((await self.call(name, client, **arguments)).text)


class Faulty(Tried):
    def __init__(self, folder, options=None, **settings):
        self.journal = folder / "journal"
        options = json.dumps({"journal": str(self.journal)} | (options or {}))
        self.command_line = [sys.executable, "-S", FAULTY_SERVER, options]
        super().__init__("faulty", command=sys.executable, args=self.command_line[1:], **settings)

    async def started(self, name, client=None, /, **arguments):
        """A call in flight, once the server has it."""
        before = self.events("method").count("tools/call")
        call = asyncio.create_task(self.call(name, client, **arguments))
        await until(lambda: self.events("method").count("tools/call") > before)
        return call

    def events(self, key):
        """The values of one key in all that the server has noted."""
        noted = map(json.loads, self.journal.read_text("utf-8").split("\n")[:-1])
        return [event[key] for event in noted if key in event]


def limit_results(monkeypatch, size):
    for module in ("connection", "damaged_answers", "http", "stdio"):
        monkeypatch.setattr(f"dogudana.mcp.client.{module}.MAX_RESULT_BYTES", size)


async def until(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def old_era(app):
    """The SDK serves both eras. This is how a server from before the new one refuses it."""

    async def refusing(scope, receive, send):
        is_new = (b"mcp-protocol-version", b"2026-07-28") in scope.get("headers", ())
        await (Response(status_code=400) if is_new else app)(scope, receive, send)

    return refusing


class _Quiet(uvicorn.Server):
    @contextmanager
    def capture_signals(self):
        yield


@asynccontextmanager
async def on_loopback(app, port=0):
    """The URL of an ASGI app, served in this process."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server = _Quiet(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0.1))
        serving = asyncio.create_task(server.serve([listener]))
        try:
            await until(lambda: server.started)
            yield url
        finally:
            for connection in [*server.server_state.connections]:
                connection.transport.abort()
            server.should_exit = True
            await serving
