"""A stdio MCP server that lists the tools in a JSON file, and answers with the arguments."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    tools = json.loads(Path(sys.argv[1]).read_text("utf-8"))
    for request in map(json.loads, sys.stdin.buffer):
        arguments = request.get("params", {}).get("arguments", {})
        result = {
            "initialize": {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "echo", "version": "1"},
            },
            "tools/list": {"tools": tools},
            "tools/call": {"content": [{"type": "text", "text": json.dumps(arguments)}]},
        }.get(request.get("method"))
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "No."}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)
