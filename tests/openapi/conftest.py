"""An API on loopback that records what reaches it, and shelves over specs that name it."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from dogudana import Shelf


class Recorder(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = SimpleNamespace(
            method=self.command, path=self.path, headers=self.headers, body=body
        )
        self.server.requests.append(request)
        reply = self.server.replies.pop(0) if self.server.replies else (200, {}, {"ok": True})
        if callable(reply):
            return reply()
        status, headers, content = reply
        if not isinstance(content, bytes):
            content = json.dumps(content).encode()
            headers = {"Content-Type": "application/json"} | headers
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def recording():
    with ThreadingHTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.requests, server.replies = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def api():
    with recording() as server:
        yield server


@pytest.fixture
def other_origin():
    with recording() as server:
        yield server


@pytest.fixture
def shelf_of(api, tmp_path):
    """`paths` and `keys` make the spec; `toml` follows the server's own keys."""

    def load(paths, toml="", base_url=None, **keys):
        version = {} if "swagger" in keys else {"openapi": "3.0.3"}
        (tmp_path / "spec.json").write_text(json.dumps(version | keys | {"paths": paths}))
        address = f'base_url = "{base_url or api.url}"\n' if base_url != "" else ""
        (tmp_path / "shelf.toml").write_text(
            f'[servers.shop]\nopenapi = "spec.json"\n{address}{toml}'
        )
        return Shelf.load(tmp_path / "shelf.toml")

    return load
