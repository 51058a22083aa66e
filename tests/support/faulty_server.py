"""An old-era stdio server that does one thing at a time, and misbehaves on request.

Its one argument is a JSON object of options. Every start and message is appended to `journal`.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

OPTIONS = json.loads(sys.argv[1])
TOOLS = {}
parked = []


def note(event):
    with Path(OPTIONS["journal"]).open("a", encoding="utf-8") as journal:
        journal.write(json.dumps(event) + "\n")


def write(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def send(**message):
    write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")


def reply(call_id, value):
    send(id=call_id, result={"content": [{"type": "text", "text": json.dumps(value)}]})


def tool(function):
    TOOLS[function.__name__] = function


@tool
def add_tool(call_id, name):
    TOOLS[name] = TOOLS["pid"]
    send(method="notifications/tools/list_changed")
    reply(call_id, "added")


@tool
def pid(call_id, sleep=0):
    time.sleep(sleep)
    reply(call_id, os.getpid())


@tool
def environment(call_id):
    reply(call_id, {"cwd": str(Path.cwd()), "env": dict(os.environ)})


@tool
def answer(call_id, **message):
    send(id=call_id, **message)


@tool
def raw(call_id, line):
    write(line.replace("ID", str(call_id)).encode("latin-1"))


@tool
def huge(call_id, megabytes, id_last=False, endless=False):
    mark = f'"jsonrpc":"2.0","id":{call_id}'.encode()
    write(
        b"{" + (b"" if id_last else mark + b",") + b'"result":{"content":[{"type":"text","text":"'
    )
    while endless or (megabytes := megabytes - 1) >= 0:
        write((b"x" * 1023 + b"\\n") * 1024)
    write(b'"}]}' + (b"," + mark if id_last else b"") + b"}\n")


@tool
def chatter(call_id):
    sys.stderr.write("noise\n" * 200_000)
    reply(call_id, "heard")


@tool
def report(call_id, message):
    params = {"progressToken": str(call_id), "progress": 0.1, "message": message}
    send(method="notifications/progress", params=params)
    reply(call_id, "reported")


@tool
def crash(call_id):
    print("out of memory", file=sys.stderr, flush=True)
    os._exit(3)


@tool
def freeze(call_id):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(600)


@tool
def save(call_id, path, hang_up=False):
    """A write that lasts until its file exists."""
    if hang_up:
        os.close(1)
    while not Path(path).exists():
        time.sleep(0.02)
    note({"saved": os.getpid()})
    reply(call_id, "saved")


@tool
def spawn(call_id):
    """A child that holds our standard output and ignores SIGTERM."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    reply(call_id, subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)


@tool
def park(call_id):
    parked.append(call_id)


@tool
def ask(call_id, method="elicitation/create", about=""):
    """The call ends when its question is answered."""
    send(id=f"for-{call_id}", method=method, params={"message": about})


@tool
def say(call_id, method, params):
    """Says something, and lets every parked call finish."""
    send(method=method, params=params)
    while parked:
        reply(parked.pop(), "released")
    reply(call_id, "said")


def handle(message):
    method, call_id, params = message.get("method"), message.get("id"), message.get("params", {})
    fault = OPTIONS.get(method)
    if fault == "crash":
        sys.exit(1)
    elif fault == "ignore":
        return
    elif fault == "refuse without id":
        send(id=None, error={"code": -32601, "message": "Method not found"})
    elif method is None and call_id.startswith("for-"):
        reply(int(call_id[4:]), message.get("result", message.get("error")))
    elif method in ("notifications/initialized", "notifications/roots/list_changed"):
        if OPTIONS.get("wants_roots"):
            send(id="roots", method="roots/list")
    elif method is None or call_id is None:
        return
    elif method == "initialize" and fault and params["protocolVersion"] != fault["only"]:
        send(id=call_id, error={"code": -32602, "message": "Unsupported version"} | fault["error"])
    elif method == "initialize":
        greeting = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}, "resources": {}}}
        send(id=call_id, result=greeting)
    elif method == "tools/list":
        listed = {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]}
        page = OPTIONS.get("pages", {"first": listed}).get(params.get("cursor", "first"))
        send(id=call_id, **{"result": page} if page else {"error": {"code": 1, "message": "No."}})
    elif method == "tools/call":
        TOOLS[params["name"]](call_id, **params["arguments"])
    elif method in ("ping", "resources/subscribe"):
        send(id=call_id, result={})
    else:
        send(id=call_id, error={"code": -32601, "message": "Method not found"})


note({"started": os.getpid()})
if Path(OPTIONS["journal"]).with_name("broken").exists() or "last_words" in OPTIONS:
    sys.exit(os.path.expandvars(OPTIONS.get("last_words", "broken")))
write(OPTIONS.get("banner", "").encode())
time.sleep(OPTIONS.get("boot", 0))
for line in sys.stdin.buffer:
    received = json.loads(line)
    note(received | {"line": line.decode()})
    handle(received)
