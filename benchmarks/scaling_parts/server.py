"""An upstream of any size: `server.py PREFIX TOOLS [next]`. A tool returns as many rows as asked.

Its next release renames a tenth of the tools, rewords a tenth and breaks a tenth.
"""

import json
import sys

prefix, count, is_next = sys.argv[1], int(sys.argv[2]), sys.argv[3:] == ["next"]


def tool(number):
    properties = {
        "rows": {"type": "integer", "minimum": 0, "description": "How many orders to return."},
        f"status_{number}": {"type": "string", "enum": ["open", "shipped", "returned"]},
    }
    return {
        "name": f"{prefix}_orders_{number}",
        "description": f"Lists the orders of {prefix}'s warehouse {number}, the newest first.",
        "inputSchema": {"type": "object", "properties": properties, "required": ["rows"]},
        "annotations": {"readOnlyHint": True},
    }


def changed(number):
    old = tool(number)
    changes = {
        0: {"name": f"list_{old['name']}"},
        1: {"description": f"{old['description']} See the manual."},
        2: {"inputSchema": old["inputSchema"] | {"required": ["rows", f"status_{number}"]}},
    }
    return old | changes.get(number % 10, {})


def order(number):
    """About a hundred bytes."""
    note = f"Leave parcel {number * 7919 % 100_003} at the side door."
    return {"id": f"ord_{number:07}", "status": "shipped", "yen": number % 9973, "note": note}


def outcome(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": prefix, "version": "1"}}
        return {"result": about | {"protocolVersion": "2025-11-25"}}
    if method == "tools/list":
        return {"result": {"tools": list(map(changed if is_next else tool, range(count)))}}
    if method == "tools/call":
        text = json.dumps([order(number) for number in range(params["arguments"]["rows"])])
        return {"result": {"content": [{"type": "text", "text": text}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        reply = outcome(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
