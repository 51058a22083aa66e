"""A stdio server that offers whatever NAME.json in its folder says now, and its test's side of it.

It notes each start and call in NAME.log, and waits to start while NAME.gate exists.
"""

import json
import os
import sys
import time
from pathlib import Path

READ = {"readOnlyHint": True}
WRITE = {"readOnlyHint": False, "destructiveHint": False}
DESTRUCTIVE = {"readOnlyHint": False, "destructiveHint": True}


def tool(name, annotations=READ, description="Get it.", required=(), **types):
    properties = {parameter: {"type": kind} for parameter, kind in types.items()}
    schema = {"type": "object", "properties": properties, "required": [*required]}
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": annotations,
    }


class Changing:
    def __init__(self, folder, name, *tools, **more):
        self.name, self.gate = name, folder / f"{name}.gate"
        self._offered, self._log = folder / f"{name}.json", folder / f"{name}.log"
        self._log.touch()
        self.offer(*tools, **more)

    def offer(self, *tools, prompts=(), instructions=None):
        """A running server tells of the change when `get_change` is called."""
        offered = {"tools": [tool(f"get_change_{self.name}"), *tools], "prompts": [*prompts]}
        self._offered.write_text(json.dumps(offered | {"instructions": instructions}))

    @property
    def table(self):
        args = json.dumps([__file__, self.name])
        return f"[servers.{self.name}]\ncommand = {json.dumps(sys.executable)}\nargs = {args}\n"

    @property
    def log(self):
        return [json.loads(line) for line in self._log.read_text().splitlines()]

    @property
    def ran(self):
        return [
            entry["name"]
            for entry in self.log
            if not entry["name"].startswith(("get_change", "start"))
        ]


def _serve(name):
    def send(**message):
        print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)

    def note(entry):
        with Path(f"{name}.log").open("a") as log:
            log.write(json.dumps(entry) + "\n")

    note({"name": "start", "pid": os.getpid()})
    while Path(f"{name}.gate").exists():
        time.sleep(0.02)
    for message in map(json.loads, sys.stdin):
        offered, params = json.loads(Path(f"{name}.json").read_text()), message.get("params", {})
        if "id" not in message:
            continue
        match message["method"]:
            case "initialize":
                result = {
                    "protocolVersion": "2025-11-25",
                    "capabilities": {"tools": {"listChanged": True}, "prompts": {}},
                    "serverInfo": {"name": name, "version": "1"},
                    "instructions": offered["instructions"],
                }
            case "tools/list" | "prompts/list":
                kind = message["method"].partition("/")[0]
                result = {kind: offered[kind]}
            case "prompts/get":
                result = {"messages": []}
            case "tools/call":
                note({"name": params["name"], "arguments": params["arguments"]})
                if params["name"].startswith("get_change"):
                    send(method="notifications/tools/list_changed")
                result = {"content": [{"type": "text", "text": json.dumps(params["arguments"])}]}
            case _:
                send(id=message["id"], error={"code": -32601, "message": "Method not found"})
                continue
        send(id=message["id"], result=result)


if __name__ == "__main__":
    _serve(sys.argv[1])
