"""Scopes, step-up and clients that are not registered on the fly, with a scripted issuer."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl, urlencode

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from dogudana import Shelf
from dogudana.mcp.client.login import log_in
from dogudana.text import SetupError
from tests.mcp.client.test_login import browse
from tests.support import cli, free_port
from tests.support.upstreams import on_loopback

pytestmark = pytest.mark.anyio

DOCUMENT = "https://client.example/dogudana.json"
TOOLS = [
    {"name": name, "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
    for name in ("read", "export")
]


class Provider:
    """An issuer that registers nobody, and a server whose tools each need a scope of their name."""

    def __init__(self, origin):
        self.origin, self.url = origin, f"{origin}/mcp"
        self.asked, self.token_requests, self.tokens = [], [], {}

    async def resource(self, request):
        return JSONResponse({"resource": self.url, "authorization_servers": [self.origin]})

    async def issuer(self, request):
        return JSONResponse(
            {
                "issuer": self.origin,
                "authorization_endpoint": f"{self.origin}/authorize",
                "token_endpoint": f"{self.origin}/token",
                "response_types_supported": ["code"],
                "code_challenge_methods_supported": ["S256"],
                "client_id_metadata_document_supported": True,
                "authorization_response_iss_parameter_supported": True,
                "token_endpoint_auth_methods_supported": ["none", "client_secret_post"],
            }
        )

    async def authorize(self, request):
        self.asked.append(asked := dict(request.query_params))
        answer = {"code": "code", "state": asked["state"], "iss": self.origin}
        return RedirectResponse(f"{asked['redirect_uri']}?{urlencode(answer)}")

    async def token(self, request):
        self.token_requests.append(dict(parse_qsl((await request.body()).decode())))
        token, scope = f"token-{len(self.token_requests)}", self.asked[-1]["scope"]
        self.tokens[f"Bearer {token}"] = scope.split()
        reply = {"access_token": token, "token_type": "Bearer", "refresh_token": f"re-{token}"}
        return JSONResponse(reply | {"scope": scope})

    async def mcp(self, request):
        if (scopes := self.tokens.get(request.headers.get("authorization"))) is None:
            return Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})
        message = await request.json()
        if "id" not in message:
            return Response(status_code=202)
        if (name := message.get("params", {}).get("name")) and name not in scopes:
            challenge = f'Bearer error="insufficient_scope", scope="{name}"'
            return Response(status_code=403, headers={"WWW-Authenticate": challenge})
        result = {
            "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}},
            "tools/list": {"tools": TOOLS},
            "tools/call": {"content": [{"type": "text", "text": "done"}]},
        }.get(message["method"])
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "No"}}
        return JSONResponse({"jsonrpc": "2.0", "id": message["id"]} | outcome)


@asynccontextmanager
async def provided():
    port = free_port()
    provider = Provider(f"http://127.0.0.1:{port}")
    routes = [
        Route("/.well-known/oauth-protected-resource/mcp", provider.resource),
        Route("/.well-known/oauth-authorization-server", provider.issuer),
        Route("/authorize", provider.authorize),
        Route("/token", provider.token, methods=["POST"]),
        Route("/mcp", provider.mcp, methods=["POST"]),
    ]
    async with on_loopback(Starlette(routes=routes), port):
        yield provider


def shelf_with(folder, provider, keys):
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    text = f'store = "s.db"\n[servers.crm]\nurl = "{provider.url}"\n[servers.crm.oauth]\n{table}'
    (folder / "shelf.toml").write_text(text)
    return Shelf.load(folder / "shelf.toml")


@pytest.mark.parametrize(
    ("keys", "client_id"),
    [({"client_id": "ours"}, "ours"), ({"client_metadata_url": DOCUMENT}, DOCUMENT)],
)
async def test_a_client_with_no_secret_logs_in_and_refreshes(tmp_path, keys, client_id):
    keys = keys | {"scopes": ["read"]}
    async with provided() as provider:
        shelf = shelf_with(tmp_path, provider, keys)
        await log_in("crm", provider.url, shelf.store, keys, browse)
        provider.tokens.clear()
        assert (await shelf.call("read")).text == "done"
    assert [(one["client_id"], one["scope"]) for one in provider.asked] == [(client_id, "read")]
    assert [one["client_id"] for one in provider.token_requests] == [client_id] * 2


async def test_a_client_with_a_secret_steps_up_while_the_shelf_serves(tmp_path, monkeypatch):
    monkeypatch.setenv("CRM_SECRET", "hush-hush")
    browser = tmp_path / "browser.py"
    browser.write_text("import sys, urllib.request\nurllib.request.urlopen(sys.argv[1])\n")
    env = {"BROWSER": f'"{sys.executable}" "{browser}" %s', "no_proxy": "*"}
    callback = f"http://127.0.0.1:{free_port()}/callback"

    async def log_in_by_command(*flags):
        done = await asyncio.to_thread(cli, "login", "crm", *flags, cwd=tmp_path, env=env)
        assert done.returncode == 0, done.stderr

    async with provided() as provider:
        keys = {"client_id": "ours", "client_secret": "${CRM_SECRET}", "issuer": provider.origin}
        shelf = shelf_with(
            tmp_path, provider, keys | {"scopes": ["read"], "redirect_uri": callback}
        )
        await log_in_by_command()
        async with shelf:
            refused = await shelf.call("export")
            assert "`dogudana login crm --scope export`" in refused.text
            assert (await shelf.call("read")).ok
            await log_in_by_command("--scope", "export")
            assert (await shelf.call("export")).ok and (await shelf.call("read")).ok
    asked = [(one["scope"], one["redirect_uri"]) for one in provider.asked]
    assert asked == [("read", callback), ("read export", callback)]
    assert {one["client_secret"] for one in provider.token_requests} == {"hush-hush"}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"client_id": "ours", "client_secret": "hush"}, 'add `issuer = "http://127.0.0.1:'),
        ({"client_metadata_url": "http://client.example/a"}, "must be HTTPS"),
        ({"client_id": "ours", "redirect_uri": "https://client.example/a"}, "loopback"),
        ({}, "registered in advance"),
    ],
)
async def test_a_table_that_will_not_do_says_why_and_sends_nothing(tmp_path, keys, said):
    async with provided() as provider:
        store = shelf_with(tmp_path, provider, keys).store
        with pytest.raises(SetupError, match=said):
            await log_in("crm", provider.url, store, keys, browse)
    assert not provider.asked and not provider.token_requests


@pytest.mark.parametrize(
    ("table", "said"), [('{ client_secret = "a" }', "client_id"), ('{ scope = ["a"] }', "`scopes`")]
)
def test_a_mistake_in_the_table_is_named(tmp_path, table, said):
    (tmp_path / "shelf.toml").write_text(f'[servers.a]\nurl = "http://127.0.0.1"\noauth = {table}')
    with pytest.raises(SetupError, match=said):
        Shelf.load(tmp_path / "shelf.toml")
