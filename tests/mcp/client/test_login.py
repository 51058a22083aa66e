"""OAuth towards a server whose authorization endpoints are the SDK's own."""

import asyncio
import secrets
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthToken

from dogudana.core import UnreachableError
from dogudana.mcp.client.login import log_in, log_out
from dogudana.store import logins
from dogudana.store.database import Store
from dogudana.text import SetupError
from tests.support import cli, free_port, sdk_server
from tests.support.upstreams import Tried, on_loopback

pytestmark = pytest.mark.anyio


class Issuer:
    """Says yes to everybody, unless told not to. Each refresh token works once."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.declines = False

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        code = secrets.token_hex()
        fields = params.model_dump() | {"scopes": [], "client_id": client.client_id}
        self.codes[code] = AuthorizationCode(code=code, expires_at=time.time() + 60, **fields)
        answer = {"error": "access_denied"} if self.declines else {"code": code}
        return construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def exchange_authorization_code(self, client, grant, scopes=()):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        fields = {"client_id": client.client_id, "scopes": [], "resource": grant.resource}
        self.access[access] = AccessToken(token=access, **fields)
        self.refresh[refresh] = RefreshToken(token=refresh, **fields)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()


@asynccontextmanager
async def protected(registers=True):
    port, issuer = free_port(), Issuer()
    auth = AuthSettings(
        issuer_url=f"http://127.0.0.1:{port}",
        resource_server_url=f"http://127.0.0.1:{port}/mcp",
        validate_token_resource=True,
        client_registration_options=ClientRegistrationOptions(enabled=registers),
        revocation_options=RevocationOptions(enabled=True),
    )
    app = sdk_server.build(auth=auth, auth_server_provider=issuer).streamable_http_app()
    async with on_loopback(app, port) as url:
        yield url, issuer


async def browse(url):
    async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
        await browser.get(url)


async def test_a_login_is_stored_refreshed_and_forgotten(store_location):
    store = Store.at(store_location)
    async with protected() as (url, issuer):
        upstream = Tried("crm", url=url, login_store=lambda: store)
        with pytest.raises(SetupError, match="must run `dogudana login crm`"):
            await upstream.__aenter__()
        await log_in("crm", url, store, {}, browse)
        async with upstream:
            assert (await upstream.call("add", a=1, b=2)).text == "3"
            issuer.access.clear()
            results = await asyncio.gather(*(upstream.call("add", a=1, b=n) for n in range(3)))
            assert [result.text for result in results] == ["1", "2", "3"]
            assert len(issuer.access) == 1
            await log_out(url, store, {})
            with pytest.raises(UnreachableError, match="dogudana login crm") as raised:
                await upstream.call("add", a=1, b=2)
            assert not raised.value.sent


async def test_a_login_that_fails_says_why():
    store = Store.at()
    async with protected() as (url, issuer):
        issuer.declines = True
        with pytest.raises(SetupError, match=r"login to crm failed: .*denied"):
            await log_in("crm", url, store, {}, browse)
    async with protected(registers=False) as (url, _):
        with pytest.raises(SetupError, match="registered in advance"):
            await log_in("crm", url, store, {}, browse)
    with pytest.raises(SetupError, match="login to crm failed"):
        await log_in("crm", url, store, {}, browse)


async def test_the_commands_log_in_call_and_forget(tmp_path):
    browser = tmp_path / "browser.py"
    browser.write_text("import sys, urllib.request\nurllib.request.urlopen(sys.argv[1])\n")

    def run(*args):
        env = {"BROWSER": f'"{sys.executable}" "{browser}" %s', "no_proxy": "*"}
        return asyncio.to_thread(cli, *args, cwd=tmp_path, env=env)

    async with protected() as (url, issuer):
        (tmp_path / "shelf.toml").write_text(f'[servers.crm]\nurl = "{url}"\noauth = true\n')
        unknown = await run("login", "shop")
        assert unknown.returncode == 2 and "Servers that have them: crm." in unknown.stderr
        logged_in = await run("login", "crm")
        assert "Logged in to crm." in logged_in.stderr
        assert not any(token in logged_in.stderr for token in issuer.access)
        assert (await run("call", "add", '{"a": 1, "b": 2}')).stdout.strip() == "3"
        assert (await run("login", "crm", "--forget")).returncode == 0
        assert not issuer.refresh


def test_of_rival_swaps_one_wins_and_an_expired_value_is_none(store_location):
    store = Store.at(store_location)
    assert logins.swap(store, "key", None, "stale", -1)
    assert logins.get(store, "key") is None
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: logins.swap(store, "key", None, str(n), None), range(8)))
    assert won.count(True) == 1
    assert logins.get(store, "key") == str(won.index(True))
