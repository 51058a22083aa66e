"""MCP clients that cost next to nothing, so that the proxy is what the cores are busy with."""

import asyncio
import itertools
import json
import re

OLD, NEW = "2025-11-25", "2026-07-28"
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": NEW,
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Driver:
    def __init__(self, era):
        self.era = era
        self.ids = itertools.count(1)

    async def shake_hands(self):
        if self.era == OLD:
            info = {"name": "benchmark", "version": "1"}
            await self.request("initialize", protocolVersion=OLD, capabilities={}, clientInfo=info)
            await self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    async def greet(self):
        await self.shake_hands()
        listed = await self.request("tools/list")
        assert "echo" in [tool["name"] for tool in listed["tools"]], listed

    async def request(self, method, **params):
        params |= {"_meta": ENVELOPE} if self.era == NEW else {}
        message = {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}
        reply = await self.send(message)
        assert "result" in reply, reply
        return reply["result"]

    async def call(self, times):
        for _ in range(times):
            text = f"hello {next(self.ids)}"  # No cache has seen it.
            result = await self.request("tools/call", name="echo", arguments={"text": text})
            assert result["content"][0]["text"] == text, result


class StdioDriver(Driver):
    def __init__(self, era, process):
        super().__init__(era)
        self.process = process
        self.waiting = {}
        self.reading = asyncio.create_task(self.read())

    async def read(self):
        async for line in self.process.stdout:
            reply = json.loads(line)
            if "method" not in reply:
                self.waiting.pop(reply["id"]).set_result(reply)

    async def send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        if "id" in message:
            self.waiting[message["id"]] = reply = asyncio.get_running_loop().create_future()
            return await reply
        return None


class HttpDriver(Driver):
    def __init__(self, era, port):
        super().__init__(era)
        self.port = port
        self.idle = []
        self.session = ""

    async def connect(self):
        while True:
            try:
                return await asyncio.open_connection("127.0.0.1", self.port)
            except ConnectionError:
                await asyncio.sleep(0.05)

    async def send(self, message):
        reader, writer = connection = self.idle.pop() if self.idle else await self.connect()
        body = json.dumps(message)
        writer.write(
            f"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\n"
            "Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n"
            f"MCP-Protocol-Version: {self.era}\r\nMcp-Method: {message['method']}\r\n"
            f"Mcp-Name: echo\r\n{self.session}Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        if session := re.search(r"mcp-session-id: .*\n", head):
            self.session = session[0]
        if length := re.search(r"content-length: (\d+)", head):
            answer = await reader.readexactly(int(length[1]))
        else:
            stream = await reader.readuntil(b"\r\n0\r\n\r\n")
            answer = re.findall(rb"data: (.*)", stream)[-1]
        self.idle.append(connection)
        return json.loads(answer or "null")
