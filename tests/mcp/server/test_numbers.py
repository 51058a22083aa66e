"""Numbers that a float would change, from a client's bytes to a tool and back."""

import json
import re
import sys
from contextlib import asynccontextmanager
from decimal import Decimal

import pytest
from pydantic import BaseModel

from dogudana import Shelf
from dogudana.core import Result
from tests.support import cli
from tests.support.scripted_source import Scripted, shelf_of
from tests.support.serving import NEW, OLD, connected, envelope, on_http, problem_in

pytestmark = pytest.mark.anyio

LONG = "0.123456789012345678"
NUMBERS = [LONG, "1234567890123456.78", "1e400", "-1e-400", "9" * 40]
WAYS = [(transport, era) for transport in ("stdio", "http") for era in (OLD, NEW)]

ECHO = """
import json, sys
TOOL = {"name": "echo", "inputSchema": {"type": "object", "properties": {"x": {"type": "number"}}}}
INFO = {"name": "echo", "version": "1"}
ANSWERS = {
    "initialize": {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": INFO},
    "tools/list": {"tools": [TOOL]},
    "tools/call": {"content": [], "structuredContent": {"x": "HERE"}},
}
ANSWERS["initialize"]["capabilities"]["tools"] = {}
for line in sys.stdin:
    asked = json.loads(line, parse_float=str)
    if "id" in asked:
        found = ANSWERS.get(asked["method"])
        reply = {"result": found} if found else {"error": {"code": -32601, "message": "No."}}
        number = asked.get("params", {}).get("arguments", {}).get("x")
        assert f'"{number}"' not in line
        text = json.dumps({"jsonrpc": "2.0", "id": asked["id"]} | reply)
        print(text.replace('"HERE"', str(number)), flush=True)
"""


@asynccontextmanager
async def raw_calls(shelf, transport="stdio", era=OLD):
    """Yields a function that calls a tool with arguments as text, and reads the reply exactly."""

    def request(tool, arguments):
        params = {"name": tool, "arguments": "HERE", "_meta": envelope() if era == NEW else {}}
        message = {"jsonrpc": "2.0", "id": 99, "method": "tools/call", "params": params}
        return json.dumps(message).replace('"HERE"', arguments).encode()

    async def over_stdio(tool, arguments):
        client.writer.write(request(tool, arguments) + b"\n")
        return json.loads(await client.reader.readline(), parse_float=Decimal)

    async def over_http(tool, arguments):
        headers = {"MCP-Protocol-Version": NEW, "Mcp-Method": "tools/call", "Mcp-Name": tool}
        headers = headers if era == NEW else await client.open_session()
        headers["Content-Type"] = "application/json"
        response = await client.http.post("/mcp", content=request(tool, arguments), headers=headers)
        return json.loads(response.text.rpartition("data: ")[2], parse_float=Decimal)

    async with shelf, connected(shelf, era) if transport == "stdio" else on_http(shelf) as client:
        yield over_stdio if transport == "stdio" else over_http


def echoing(folder, rules):
    (folder / "echo.py").write_text(ECHO)
    server = f'[servers.echo]\ncommand = {json.dumps(sys.executable)}\nargs = ["echo.py"]\n'
    (folder / "shelf.toml").write_text(f"{server}[tools.echo]\n{rules}")
    return Shelf.load(folder / "shelf.toml")


@pytest.mark.parametrize(("transport", "era"), WAYS)
async def test_a_number_reaches_a_server_and_comes_back_or_is_refused(transport, era, tmp_path):
    async with raw_calls(echoing(tmp_path, 'risk = "read"'), transport, era) as call:
        for number in NUMBERS:
            reply = await call("echo", f'{{"x": {number}}}')
            assert reply["result"]["structuredContent"] == {"x": Decimal(number)}
        refused = await call("echo", '{"x": 1e999999999}')
    assert refused["id"] == 99 and "1e999999999" in refused["error"]["message"]


async def test_approvals_replays_and_the_log_keep_every_digit(tmp_path, store_location):
    rules = 'risk = "destructive"\nonce = ["x"]'
    async with raw_calls(echoing(tmp_path, rules)) as call:
        held = problem_in((await call("echo", f'{{"x": {LONG}}}'))["result"])
        assert held["error"] == "APPROVAL_REQUIRED"
        listed = cli("approvals", "list", "--format", "json", cwd=tmp_path).stdout
        assert f'"x": {LONG}' in listed
        cli("approvals", "approve", re.search(r"apr_\w+", listed)[0], cwd=tmp_path)
        neighbour = await call("echo", f'{{"x": {LONG}1}}')
        first, repeat = [(await call("echo", f'{{"x": {LONG}}}'))["result"] for _ in range(2)]
    assert problem_in(neighbour["result"])["error"] == "APPROVAL_REQUIRED"
    assert first["structuredContent"]["x"] == repeat["structuredContent"]["x"] == Decimal(LONG)
    lines = cli("log", "--format", "json", cwd=tmp_path).stdout.splitlines()
    logged = [json.loads(line, parse_float=Decimal) for line in lines]
    assert [str(row["arguments"]["x"]) for row in logged] == [LONG, LONG + "1", LONG, LONG]
    assert logged[-1]["replayed"]


class Line(BaseModel):
    price: Decimal
    weight: float = 1


async def test_a_python_tool_gets_an_exact_decimal_and_no_float_out_of_range():
    shelf, got = Shelf("scales"), []

    @shelf.tool(risk="read")
    def weigh(line: Line) -> str:
        """Weigh a line."""
        got.append((line.price, line.weight))
        return "weighed"

    async with raw_calls(shelf) as call:
        for number in NUMBERS:
            await call("weigh", f'{{"line": {{"price": {number}, "weight": {LONG}}}}}')
        for number in ("1e400", "1e-400"):
            reply = await call("weigh", f'{{"line": {{"price": 1, "weight": {number}}}}}')
            assert "line: Input is outside the range" in problem_in(reply["result"])["message"]
    assert got == [(Decimal(number), float(LONG)) for number in NUMBERS]


@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_question_and_its_answer_keep_every_digit(transport):
    source, got = Scripted(), []
    form = {"type": "object", "properties": {"x": {"type": "number", "minimum": Decimal(LONG)}}}

    @source.tool()
    async def ask(call):
        question = {"message": "How much?", "requestedSchema": form}
        got.append(await call.client.ask("elicitation/create", question))
        return Result.of("asked")

    def answer_to(question):
        assert re.search(rf'"minimum": ?{LONG}\b', question)
        asked = json.dumps(json.loads(question)["id"])
        result = f'{{"action": "accept", "content": {{"x": {LONG}9}}}}'
        return f'{{"jsonrpc": "2.0", "id": {asked}, "result": {result}}}\n'.encode()

    able = {"elicitation": {}}
    async with shelf_of(source) as shelf:
        if transport == "stdio":
            async with connected(shelf, OLD, capabilities=able) as client:
                request_id = client.start("tools/call", name="ask")
                client.writer.write(answer_to((await client.reader.readline()).decode()))
                await client.reply_to(request_id)
        else:
            async with on_http(shelf) as web:
                session = await web.open_session(capabilities=able)
                session["Content-Type"] = "application/json"
                body = {
                    "jsonrpc": "2.0",
                    "id": 1,
                    "method": "tools/call",
                    "params": {"name": "ask"},
                }
                async with web.http.stream("POST", "/mcp", json=body, headers=session) as events:
                    async for line in events.aiter_lines():
                        if "elicitation/create" in line:
                            answer = answer_to(line.removeprefix("data: "))
                            await web.http.post("/mcp", content=answer, headers=session)
    assert got == [{"action": "accept", "content": {"x": Decimal(LONG + "9")}}]
