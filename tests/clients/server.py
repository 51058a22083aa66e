"""A stdio MCP server that starts at once: `server.py NAME TOOL...`. Calls go to ./ran.txt.

A tool that starts with "read" or ends in "status" says that it only reads.
"""

import json
import os
import sys
from pathlib import Path

LOG = "".join(f"{n:05} 記録 the line goes on for a while longer\n" for n in range(1500))


def definition(name):
    reads = name.startswith("read") or name.endswith("status")
    return {
        "name": name,
        "description": name.replace("_", " ").capitalize() + ".",
        "inputSchema": {"type": "object", "properties": {}},
        "annotations": {"readOnlyHint": reads, "destructiveHint": name.startswith("delete")},
    }


def answer(server, tools, method, params):
    if method == "initialize":
        about = {"name": server, "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": list(map(definition, tools))}
    if method == "tools/call":
        seen = {name: value for name, value in os.environ.items() if name.startswith("SEEN_")}
        with Path("ran.txt").open("a", encoding="utf-8") as file:
            print(json.dumps([server, params["name"], seen]), file=file)
        return {
            "content": [{"type": "text", "text": LOG if params["name"] == "read_log" else "ok"}]
        }
    return {} if method == "ping" else None


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request and "method" in request:
            result = answer(sys.argv[1], sys.argv[2:], request["method"], request.get("params"))
            refusal = {"error": {"code": -32601, "message": "No such method."}}
            reply = refusal if result is None else {"result": result}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
