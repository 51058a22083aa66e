"""Serving a team over HTTP."""

import asyncio
import json
import socket
import time
from contextlib import suppress
from types import SimpleNamespace

import httpx2
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.routing import Route

from dogudana.core import MAX_MESSAGE_BYTES, Result
from dogudana.mcp.server import auth
from dogudana.mcp.server.http import HttpService
from dogudana.mcp.server.web_server import WebServer
from dogudana.shelf import Shelf
from dogudana.store import approvals, tokens
from dogudana.text import SetupError
from tests.support import free_port, sdk_server
from tests.support.scripted_source import DESTRUCTIVE, WRITE, Scripted, shelf_of
from tests.support.serving import PATIENCE, bearer, eventually, on_http, problem_in, reply_in
from tests.support.upstreams import on_loopback

pytestmark = pytest.mark.anyio

ROLES = {"admin": {}, "reader": {"max_risk": "read"}}
EVERYTHING = {"whoami", "wipe", "route"}
FORM = {"message": "Name?", "requestedSchema": {"type": "object", "properties": {}}}


def team_shelf(**settings):
    source = Scripted()
    routed = {"type": "object", "properties": {"to": {"type": "string", "x-mcp-header": "To"}}}

    @source.tool()
    async def whoami(call):
        return Result.of([call.caller.name, call.caller.role, dict(call.client.meta)])

    @source.tool(DESTRUCTIVE)
    async def wipe(call): ...

    @source.tool(WRITE, inputSchema=routed)
    async def route(call):
        return Result.of(await call.client.ask("elicitation/create", FORM))

    return shelf_of(source, roles=ROLES, **settings)


def token_for(shelf, name, **keys):
    return tokens.create(shelf.store, shelf.name, name, **keys)[1]


async def test_a_token_is_a_caller_and_a_role_until_it_is_revoked(store_location):
    shelf = team_shelf()
    reader, owner = token_for(shelf, "bot", role="reader"), token_for(shelf, "owner")
    others = [token_for(shelf, "kim", console=True), tokens.create(shelf.store, "other", "x")[1]]
    async with shelf, on_http(shelf) as web:
        assert (await web.tools(reader), await web.tools(owner)) == ({"whoami"}, EVERYTHING)
        session = await web.open_session(reader)
        for result in (
            await web.result("tools/call", reader, name="whoami"),
            reply_in(await web.in_session(session, "tools/call", name="whoami"))["result"],
        ):
            assert result["structuredContent"]["result"] == ["bot", "reader", {}]
        for name in ("bot", "owner"):
            tokens.revoke(shelf.store, shelf.name, name)
        for refused in (None, "nonsense", reader, owner, *others):
            response = await web.post("tools/list", refused)
            assert response.status_code == 401
            assert response.headers["www-authenticate"].startswith("Bearer ")
        assert (await web.in_session(session, "tools/list")).status_code == 401
    async with shelf, on_http(shelf) as restarted:
        assert (await restarted.post("tools/list")).status_code == 401


async def test_an_open_server_closes_when_its_first_token_is_created():
    async with team_shelf() as shelf, on_http(shelf, "reader") as web:
        assert await web.tools() == {"whoami"}
        plain, admin = token_for(shelf, "bot"), token_for(shelf, "boss", role="admin")
        assert await web.tools(plain) == {"whoami"}
        assert (await web.post("tools/list", admin)).status_code == 403
        assert (await web.post("tools/list")).status_code == 401


async def test_a_token_whose_role_has_left_the_shelf_file_gets_nothing():
    shelf = team_shelf()
    token = token_for(shelf, "bot", role="gone")
    async with shelf, on_http(shelf) as web:
        assert (await web.post("tools/list", token)).status_code == 403


async def test_sessions_and_parked_calls_belong_to_their_caller():
    shelf = team_shelf()
    one, other = token_for(shelf, "one"), token_for(shelf, "other")
    async with shelf, on_http(shelf) as web:
        session = await web.open_session(one)
        assert (await web.in_session(session | bearer(other), "tools/list")).status_code == 404
        call = {"name": "route", "capabilities": {"elicitation": {}}}
        asked = await web.result("tools/call", one, **call)
        answers = {key: {"action": "decline"} for key in asked["inputRequests"]}
        call |= {"requestState": asked["requestState"], "inputResponses": answers}
        assert "error" in reply_in(await web.post("tools/call", other, **call))
        done = await web.result("tools/call", one, **call)
    assert done["structuredContent"] == {"action": "decline"}


async def test_a_clients_token_never_reaches_an_upstream():
    app, received = sdk_server.build().streamable_http_app(), []

    async def noting(scope, receive, send):
        async def noted():
            received.append(await receive())
            return received[-1]

        received.append(scope.get("headers"))
        await app(scope, noted, send)

    async with on_loopback(noting) as url:
        entry = {"url": url, "headers": {"Authorization": "Bearer the-shelfs-own"}}
        shelf = Shelf("team", servers={"remote": entry}, approval="off")
        token = token_for(shelf, "bot")
        async with shelf, on_http(shelf) as web:
            call = {"name": "add", "arguments": {"a": 1, "b": 2}}
            await web.result("tools/call", token, **call)
            await web.in_session(await web.open_session(token), "tools/call", **call)
    said = repr(received)
    assert said.count('"method":"tools/call"') == 2
    assert "the-shelfs-own" in said and token not in said


async def test_an_agents_token_cannot_approve():
    shelf = team_shelf()
    token = token_for(shelf, "bot")
    async with shelf, on_http(shelf) as web:
        result = await web.result(
            "tools/call", token, name="wipe", capabilities={"elicitation": {}}
        )
    assert problem_in(result)["error"] == "APPROVAL_REQUIRED"


async def test_parameter_headers_are_checked_without_betraying_a_hidden_tool():
    shelf = team_shelf()
    owner, reader = token_for(shelf, "owner"), token_for(shelf, "bot", role="reader")
    call = {"name": "route", "arguments": {"to": "a"}, "headers": {"Mcp-Param-To": "b"}}
    async with shelf, on_http(shelf) as web:
        assert reply_in(await web.post("tools/call", owner, **call))["error"]["code"] == -32020
        assert (await web.result("tools/call", reader, **call))["isError"]


@pytest.mark.parametrize(
    ("address", "http"),
    [
        ("0.0.0.0:8000", {}),
        ("[::]:8000", {}),
        ("8000", {"public_url": "https://tools.example.com"}),
        ("8000", {"allowed_hosts": ["tools.example.com"]}),
    ],
)
def test_it_does_not_start_beyond_loopback_without_authentication(address, http):
    shelf = team_shelf(http=http)
    site = WebServer(address, shelf.settings.http, "en")
    token_for(shelf, "kim", console=True)
    with pytest.raises(SetupError, match="dogudana tokens create"):
        HttpService(shelf, site, None)
    token_for(shelf, "bot")
    HttpService(shelf, site, None)


async def test_host_origin_and_size_are_checked_on_every_route():
    http = {
        "public_url": "https://tools.example.com/mcp",
        "allowed_origins": ["https://app.example/"],
    }
    shelf = team_shelf(http=http)
    token = token_for(shelf, "bot")
    async with shelf, on_http(shelf, routes=[Route("/page", PlainTextResponse("page"))]) as web:
        for headers, status in [
            ({"Host": "Tools.Example.com"}, 200),
            ({"Host": "localhost:1"}, 200),
            ({"Origin": web.url}, 200),
            ({"Origin": "https://tools.example.com"}, 200),
            ({"Origin": "https://app.example"}, 200),
            ({"Host": "evil.example"}, 421),
            ({"Host": "localhost.evil.example"}, 421),
            ({"Host": "["}, 421),
            ({"Origin": "https://evil.example"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Origin": "null"}, 403),
        ]:
            assert (await web.post("tools/list", token, headers)).status_code == status, headers
            assert (await web.http.get("/page", headers=headers)).status_code == status, headers
        asking = {"Origin": "https://app.example", "Access-Control-Request-Method": "POST"}
        preflight = await web.http.options("/mcp", headers=asking)
        assert preflight.headers["access-control-allow-origin"] == "https://app.example"
        large = await web.post("tools/list", token, padding="x" * MAX_MESSAGE_BYTES)
        assert large.status_code == 413
        deep = json.loads("[" * 100 + "]" * 100)
        assert "64" in reply_in(await web.post("tools/list", token, deep=deep))["error"]["message"]


async def test_endless_headers_are_cut_off():
    async with team_shelf() as shelf, on_http(shelf) as web:
        reader, writer = await asyncio.open_connection("127.0.0.1", web.http.base_url.port)
        writer.write(b"POST /mcp HTTP/1.1\r\nX-Long: " + b"a" * 66_000)
        assert b" 400 " in await asyncio.wait_for(reader.readline(), 30)
        writer.close()
        assert await web.tools(), "The server goes on."


async def test_probes_need_no_token_and_readiness_follows_the_store(cluster, monkeypatch):
    monkeypatch.setenv("DOGUDANA_STORE", cluster.new_database())
    shelf = team_shelf()
    token = token_for(shelf, "bot")

    async def statuses():
        probes = [await web.http.get(p, headers={"Host": "pod"}) for p in ("/healthz", "/readyz")]
        return [response.status_code for response in (*probes, await web.post("tools/list", token))]

    async with shelf, on_http(shelf) as web:
        assert await statuses() == [200, 200, 200]
        cluster.control("stop")
        try:
            assert await statuses() == [200, 503, 503]
        finally:
            cluster.control("start")
        assert await statuses() == [200, 200, 200]
    shelf.store.disconnect()


async def test_stopping_finishes_calls_in_flight_and_ends_what_would_never_finish():
    source, started, release = Scripted(), [], asyncio.Event()

    @source.tool(WRITE)
    async def slow(call):
        started.append(call)
        await release.wait()
        return Result.of("finished")

    @source.tool(DESTRUCTIVE)
    async def gated(call): ...

    async with shelf_of(source) as shelf, on_http(shelf) as web:
        session = await web.open_session(capabilities={"elicitation": {}})
        other = await web.open_session(capabilities={"elicitation": {}})
        streams = []

        async def opened(response):
            streams.append(response)

        web.http.event_hooks["response"] = [opened]
        requests = asyncio.gather(
            web.post("tools/call", name="slow"),
            web.in_session(session, "tools/call", name="slow"),
            web.in_session(other, "tools/call", name="gated"),
            web.post("subscriptions/listen", notifications={"toolsListChanged": True}),
            web.http.get("/mcp", headers=session),
        )
        # All but the stateless call begin their responses at once.
        await eventually(lambda: len(started) == 2 and len(streams) >= 4)
        await eventually(lambda: approvals.find(shelf.store))
        web.stop.ask()
        with pytest.raises(httpx2.ConnectError):
            async with asyncio.timeout(PATIENCE):
                while True:
                    # An idle connection may be closed just as it is reused.
                    with suppress(httpx2.ReadError, httpx2.RemoteProtocolError):
                        await web.http.get("/readyz")
        release.set()
        new, old, gated, listen, standing = await requests
        await asyncio.wait_for(web.serving, 20)
    assert [reply_in(r)["result"]["content"][0]["text"] for r in (new, old)] == ["finished"] * 2
    assert problem_in(reply_in(gated)["result"])["error"] == "APPROVAL_REQUIRED"
    assert reply_in(listen)["result"]["resultType"] == "complete" and standing.status_code == 200


ISSUER, AUDIENCE = "https://id.example.com", "https://tools.example.com/mcp"


@pytest.fixture
async def provider():
    """An identity provider's keys on a loopback port."""
    key = ec.generate_private_key(ec.SECP256R1())
    published = jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "k1"}

    def sign(key=key, algorithm="ES256", kid="k1", **changes):
        claims = {"iss": ISSUER, "aud": AUDIENCE, "sub": "kim", "exp": time.time() + 600}
        claims |= {"realm": {"roles": ["offline", "reader"]}} | changes
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, key, algorithm, {"kid": kid})

    routes = [Route("/keys", JSONResponse({"keys": [published]}))]
    async with shelf_of(Scripted(), name="provider") as host, on_http(host, routes=routes) as web:
        settings = {"issuer": ISSUER, "audience": AUDIENCE, "jwks_url": f"{web.url}/keys"}
        yield SimpleNamespace(sign=sign, settings=settings | {"role_claim": "realm.roles"})


async def test_a_jwt_must_be_signed_for_us_unexpired_and_name_a_role(provider):
    sign = provider.sign
    async with team_shelf(http={"jwt": provider.settings}) as shelf, on_http(shelf) as web:
        result = await web.result("tools/call", sign(), name="whoami")
        assert result["structuredContent"]["result"] == ["kim", "reader", {}]
        for token, status in [
            (sign(aud="https://elsewhere.example"), 401),
            (sign(iss="https://evil.example"), 401),
            (sign(exp=time.time() - 600), 401),
            (sign(exp=None), 401),
            (sign(sub=None), 401),
            (sign(kid="unknown"), 401),
            (sign(key=ec.generate_private_key(ec.SECP256R1())), 401),
            (sign(key="a shared secret, 32 bytes or more", algorithm="HS256"), 401),
            (sign(key=None, algorithm="none"), 401),
            ("a.b.c", 401),
            (sign(realm=None), 403),
            (sign(realm={"roles": "readers"}), 403),
        ]:
            assert (await web.post("tools/list", token)).status_code == status, token

        challenge = (await web.post("tools/list")).headers["www-authenticate"]
        metadata = (await web.http.get(challenge.split('"')[1])).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (f"{web.url}/mcp", [ISSUER])


async def test_an_unreachable_provider_is_our_fault_and_not_the_tokens(provider, caplog):
    settings = provider.settings | {"jwks_url": f"http://127.0.0.1:{free_port()}/keys"}
    async with team_shelf(http={"jwt": settings}) as shelf, on_http(shelf) as web:
        assert (await web.post("tools/list", provider.sign())).status_code == 503
    assert "jwks_url" in caplog.text


async def test_a_provider_that_hangs_is_waited_for_once_and_holds_up_no_other_token(
    provider, monkeypatch, caplog
):
    monkeypatch.setattr(auth, "FETCH_SECONDS", 60)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = provider.settings | {"jwks_url": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        async with team_shelf(http={"jwt": settings}) as shelf, on_http(shelf) as web:
            waiting = asyncio.gather(*(web.post("tools/list", provider.sign()) for _ in range(40)))
            fetch, _ = await asyncio.to_thread(silent.accept)
            assert await web.tools(token_for(shelf, "bot")) == EVERYTHING
            fetch.close()
            assert {response.status_code for response in await waiting} == {503}
    assert caplog.text.count("jwks_url") == 1


async def test_a_jwts_claims_fill_bound_parameters(provider):
    shelf = Shelf("shop", http={"jwt": provider.settings})
    shelf.tool(lambda team: team, name="get_team", parameters={"team": {"bind": "claims.team"}})
    async with shelf, on_http(shelf) as web:
        result = await web.result("tools/call", provider.sign(team="red"), name="get_team")
        assert result["content"][0]["text"] == "red"
        assert (await web.result("tools/call", provider.sign(), name="get_team"))["isError"]
