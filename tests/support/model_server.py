"""A scripted model API on loopback, which speaks every provider's wire format.

    with ModelServer(calls(("get_order", {"order_id": "ord_1"})), "It has shipped.") as server:
        agent = Agent(shelf, models=[server.entry("anthropic")])

Each request takes the next step of the script: text, `calls(...)`, a `Refusal`, or a function of
the `Request` that returns one of these. With `then=`, that step answers all further requests.
Like the real APIs, the server answers 400 to a history that they would refuse.
"""

import base64
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODELS = {
    "gemini": "gemini-3-flash-preview",
    "vertex": "gemini-3-flash-preview",
    "anthropic": "claude-sonnet-4-6",
    "openai": "gpt-5.4",
    "openai-compatible": "smollm2",
}
FOREIGN_CALL = b"skip_thought_signature_validator"
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 70, 30, 5


@dataclass
class Say:
    text: str = ""
    calls: tuple = ()
    ending: str = ""
    """The provider's own finish reason, if not the usual one."""


def calls(*made, text=""):
    """A reply that calls tools, each given as (name, arguments)."""
    return Say(text, made)


@dataclass
class Refusal:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    provider: str
    path: str
    headers: dict
    body: dict

    @property
    def turns(self):
        return self.body.get("contents") or self.body.get("messages") or self.body["input"]

    @property
    def parts(self):
        """Every message, each followed by its blocks."""
        for turn in self.turns:
            yield turn
            blocks = turn.get("parts") or turn.get("content")
            yield from blocks if isinstance(blocks, list) else ()

    @property
    def tools(self):
        """The tools' schemas by name."""
        declared = [
            tool
            for entry in self.body.get("tools", [])
            for tool in entry.get("functionDeclarations") or [entry.get("function", entry)]
        ]
        keys = ("parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema")
        return {tool["name"]: next(tool[key] for key in keys if key in tool) for tool in declared}

    @property
    def results(self):
        """The text of every tool result in the history."""
        found = []
        for part in self.parts:
            if "functionResponse" in part:
                found.extend(part["functionResponse"]["response"].values())
            elif part.get("type") == "tool_result":
                found.append("".join(block.get("text", "") for block in part["content"]))
            elif part.get("type") == "function_call_output":
                found.append(part["output"])
            elif part.get("role") == "tool":
                found.append(part["content"])
        return found

    @property
    def tool_choice(self):
        """As "auto", "any", "none" or a tool's name."""
        if config := self.body.get("toolConfig", {}).get("functionCallingConfig"):
            names = config.get("allowedFunctionNames") or config.get("allowed_function_names")
            return names[0] if names else config["mode"].lower()
        choice = self.body.get("tool_choice", "auto")
        if isinstance(choice, dict):
            choice = choice.get("function", choice).get("name") or choice["type"]
        return "any" if choice == "required" else choice


class ModelServer:
    def __init__(self, *script, then=None):
        self.script = list(script)
        self.then = then
        self.requests = []
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.answer = self._answer
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def entry(self, provider="openai-compatible", **more):
        """The keys of a `[models]` entry. With a key, Google's client looks for no other login."""
        url = self.url + ("/v1" if provider.startswith("openai") else "")
        keys = {"provider": provider, "model": MODELS[provider], "base_url": url}
        return keys | {"api_key": f"fake-{provider}-key"} | more

    def toml(self, name="scripted", provider="openai-compatible", **more):
        lines = (f"{key} = {json.dumps(v)}\n" for key, v in self.entry(provider, **more).items())
        return f"[models.{name}]\n" + "".join(lines)

    def _answer(self, path, headers, body):
        provider = _provider(path)
        request = Request(provider, path, headers, body)
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
            if complaint := _complaint(request):
                return Refusal(400, {"error": {"code": 400, "message": complaint}})
            step = self.script.pop(0) if self.script else self.then
        step = step(request) if callable(step) else step
        if step is None:
            return Refusal(400, {"error": {"code": 400, "message": "The script has ended."}})
        if isinstance(step, Refusal):
            return step
        say = Say(step) if isinstance(step, str) else step
        return Refusal(200, _WRITERS[provider](say, request, number))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        headers = {key.lower(): value for key, value in self.headers.items()}
        if self.path == "/token":
            answer = Refusal(200, {"access_token": "fake-access-token", "expires_in": 3600})
        else:
            answer = self.server.answer(self.path, headers, json.loads(body))
        is_text = isinstance(answer.body, str)
        data = (answer.body if is_text else json.dumps(answer.body)).encode()
        try:
            self.send_response(answer.status)
            self.send_header("Content-Type", "text/html" if is_text else "application/json")
            self.send_header("Content-Length", str(len(data)))
            for name, value in answer.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # The client timed out, or was killed.

    def log_message(self, *_):
        pass


def _provider(path):
    if ":generateContent" in path:
        return "vertex" if "/publishers/" in path else "gemini"
    ends = {"messages": "anthropic", "responses": "openai", "completions": "openai-compatible"}
    return ends[path.partition("?")[0].rpartition("/")[2]]


def signature(provider):
    """The thought signature that a provider issues, and that no other takes."""
    return base64.b64encode(f"thought of {provider}".encode()).decode()


def _complaint(request):
    google = request.provider in ("gemini", "vertex")
    pattern = r"[A-Za-z_][\w.:-]{0,127}" if google else r"[\w-]{1,64}"
    if not all(re.fullmatch(pattern, name, re.ASCII) for name in request.tools):
        return "Invalid function name."
    wire = json.dumps(request.turns)
    if any(signature(other) in wire for other in MODELS if other != request.provider):
        return "Corrupted thought signature."
    made, answered = [], []
    for part in request.parts:
        made += [call["id"] for call in part.get("tool_calls") or ()]
        if "functionCall" in part or part.get("type") in ("tool_use", "function_call"):
            made.append(part.get("call_id") or part.get("functionCall", part).get("id"))
        elif "functionResponse" in part:
            answered.append(part["functionResponse"].get("id"))
        elif call_id := part.get("tool_use_id") or part.get("tool_call_id") or part.get("call_id"):
            answered.append(call_id)
    if made != answered:
        return "Each function call must have one response, in order."
    if len(set(made)) < len(made):
        return "Call ids must be unique."
    if re.search(r'"text": "( |\\n)*"', wire):
        return "Text content blocks must be non-empty."
    if google:
        for turn in request.turns:
            first = next((part for part in turn["parts"] if "functionCall" in part), None)
            sent = first and base64.urlsafe_b64decode(first.get("thoughtSignature", ""))
            if first and sent not in (base64.b64decode(signature(request.provider)), FOREIGN_CALL):
                return "Function call is missing a thought_signature in functionCall parts."
    elif request.provider == "anthropic":
        if not all(re.fullmatch(r"[\w-]+", id) for id in made):
            return "tool_use.id: ids must match pattern '^[a-zA-Z0-9_-]+$'"
    elif request.provider == "openai" and any(len(id) > 64 for id in made):
        return "Invalid 'call_id': string too long."
    return None


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _google(say, request, number):
    parts = [{"text": say.text}] if say.text else []
    for position, (name, arguments) in enumerate(say.calls):
        signed = {} if position else {"thoughtSignature": signature(request.provider)}
        parts.append({"functionCall": {"name": name, "args": arguments}} | signed)
    return {
        "candidates": [
            {"content": {"role": "model", "parts": parts}, "finishReason": say.ending or "STOP"}
        ],
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS + CACHED_TOKENS,
            "cachedContentTokenCount": CACHED_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
        },
        "modelVersion": MODELS[request.provider],
        "responseId": f"response-{number}",
    }


def _anthropic(say, request, number):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": signature("anthropic")}
    content = [thought] if say.calls else []
    content += [{"type": "text", "text": say.text}] if say.text else []
    content += [
        {"type": "tool_use", "id": f"toolu_{number:020}{n:04}", "name": name, "input": arguments}
        for n, (name, arguments) in enumerate(say.calls)
    ]
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": content,
        "stop_reason": say.ending or ("tool_use" if say.calls else "end_turn"),
        "usage": {
            "input_tokens": INPUT_TOKENS,
            "cache_read_input_tokens": CACHED_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
        },
    }


def _responses(say, request, number):
    thought = {"type": "reasoning", "id": f"rs_{number}", "summary": []}
    output = [thought | {"encrypted_content": signature("openai")}]
    if say.text:
        text = {"type": "output_text", "text": say.text, "annotations": []}
        message = {"type": "message", "id": f"msg_{number}", "role": "assistant"}
        output.append(message | {"status": "completed", "content": [text]})
    for n, (name, arguments) in enumerate(say.calls):
        ids = {"id": f"fc_{number}_{n}", "call_id": f"call_{number:020}{n:04}"}
        output.append({"type": "function_call", "name": name, "arguments": _text(arguments)} | ids)
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1_790_000_000,
        "model": request.body["model"],
        "status": "incomplete" if say.ending else "completed",
        "incomplete_details": {"reason": say.ending} if say.ending else None,
        "output": output,
        "usage": {
            "input_tokens": INPUT_TOKENS + CACHED_TOKENS,
            "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "output_tokens": OUTPUT_TOKENS,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
        },
    }


def _chat(say, request, number):
    message = {"role": "assistant", "content": say.text or None}
    if say.calls:
        # Ids as some compatible servers write them: repeated, and unfit for Anthropic.
        message["tool_calls"] = [
            {
                "id": f"functions.{name}:{n}",
                "type": "function",
                "function": {"name": name, "arguments": _text(arguments)},
            }
            for n, (name, arguments) in enumerate(say.calls)
        ]
    finish = say.ending or ("tool_calls" if say.calls else "stop")
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 1_790_000_000,
        "model": request.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS + CACHED_TOKENS,
            "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS,
        },
    }


_WRITERS = {
    "gemini": _google,
    "vertex": _google,
    "anthropic": _anthropic,
    "openai": _responses,
    "openai-compatible": _chat,
}
