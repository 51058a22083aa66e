"""One headless run of a real client against a scripted model, in a network namespace of its own.

Standard input has the job, and standard output gets what the model was sent. The model makes the
job's calls one by one, and follows every cursor that a result gives it.
"""

import fcntl
import json
import re
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8400  # Always free, since nothing else lives in the namespace.
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


class Anthropic:
    @staticmethod
    def tools(request):
        return [tool["name"] for tool in request.get("tools", ())]

    @staticmethod
    def results(request):
        turns = (m["content"] for m in request["messages"] if isinstance(m["content"], list))
        return [b["content"] for turn in turns for b in turn if b["type"] == "tool_result"]

    @staticmethod
    def reply(number, call):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Finished."}
        if call:
            block = {"type": "tool_use", "id": f"use_{number}", "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        usage = {"input_tokens": 0, "output_tokens": 0}
        head = {
            "id": f"m{number}",
            "role": "assistant",
            "model": "m",
            "content": [],
            "usage": usage,
        }
        yield "message_start", {"message": head | {"type": "message"}}
        yield "content_block_start", {"index": 0, "content_block": block}
        yield "content_block_delta", {"index": 0, "delta": delta}
        yield "content_block_stop", {"index": 0}
        reason = "tool_use" if call else "end_turn"
        yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
        yield "message_stop", {}


class Responses:
    @staticmethod
    def tools(request):
        namespaces = (each for each in request.get("tools", ()) if "tools" in each)
        return [f"{space['name']}__{t['name']}" for space in namespaces for t in space["tools"]]

    @staticmethod
    def results(request):
        return [i["output"] for i in request["input"] if i.get("type") == "function_call_output"]

    @staticmethod
    def reply(number, call):
        text = {"type": "output_text", "text": "Finished."}
        item = {"type": "message", "id": f"m{number}", "role": "assistant", "content": [text]}
        if call:
            namespace, _, name = call[0].rpartition("__")
            item = {"type": "function_call", "call_id": f"use_{number}", "namespace": namespace}
            item |= {"name": name, "arguments": json.dumps(call[1])}
        yield "response.created", {"response": {"id": f"r{number}"}}
        yield "response.output_item.done", {"item": item}
        yield "response.completed", {"response": {"id": f"r{number}"}}


class Model:
    def __init__(self, calls):
        self.calls, self.tools, self.results = list(calls), None, []

    def turn(self, api, request):
        if not (tools := api.tools(request)) and api is Anthropic:
            return api.reply(0, None)  # A side request, such as for a title.
        if self.tools is None:
            self.tools = [name for name in tools if name.startswith("mcp__")]
        self.results = [
            each if isinstance(each, str) else "\n".join(part.get("text", "") for part in each)
            for each in api.results(request)
        ]
        last = self.results[-1] if self.results else ""
        if cursor := re.search(r'next_cursor\W+([\w.:=-]+)\\?"', last):
            call = "mcp__shelf__read_more", {"cursor": cursor[1]}
        else:
            call = (self.calls.pop(0), {}) if self.calls else None
        return api.reply(len(self.results), call)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = {"/v1/messages": Anthropic, "/v1/responses": Responses}.get(self.path.split("?")[0])
        if api is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, event in self.server.model.turn(api, request):
            data = json.dumps({"type": kind, **event})
            self.wfile.write(f"event: {kind}\ndata: {data}\n\n".encode())


def main():
    job = json.load(sys.stdin)
    with socket.socket() as probe:
        # Only an empty namespace has its loopback down and no route out.
        assert probe.connect_ex(("127.0.0.1", PORT)) == 101, "run this under `unshare -rn`"
        fcntl.ioctl(probe, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    site = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    site.model = model = Model(job["calls"])
    threading.Thread(target=site.serve_forever, daemon=True).start()
    streams = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr}
    subprocess.run(job["command"], env=job["env"], timeout=200, check=True, **streams)
    json.dump({"tools": model.tools, "results": model.results}, sys.stdout)


if __name__ == "__main__":
    main()
