"""HTTP servers that refuse, vanish, forget or overflow."""

import asyncio
import json
from decimal import Decimal
from urllib.parse import urlsplit

import pytest
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from dogudana.core import ProtocolError, UnreachableError, compact, load_json
from dogudana.text import SetupError
from tests.support import free_port, sdk_server
from tests.support.upstreams import Person, Tried, limit_results, old_era, on_loopback, until

pytestmark = pytest.mark.anyio


def scripted(on_call=None, tools=({"name": "act"},), on_discover=None):
    """A stateless server. A hook gets the request and gives a response, or a result."""

    async def endpoint(request):
        message = load_json(await request.body())
        if message["method"] == "tools/call":
            result = on_call(message)
        elif on_discover:
            result = on_discover(request)
        else:
            result = {"supportedVersions": ["2026-07-28"], "tools": tools}
        if isinstance(result, Response):
            return result
        return JSONResponse({"jsonrpc": "2.0", "id": message["id"], "result": result})

    return Starlette(routes=[Route("/mcp", endpoint, methods=["POST"])])


def rpc_error(status, message, id=None):
    error = {"code": -32602, "message": message}
    return JSONResponse({"jsonrpc": "2.0", "id": id, "error": error}, status)


async def failure_of(**settings):
    with pytest.raises(SetupError) as raised:
        async with Tried("shop", **settings):
            pass
    return str(raised.value)


async def test_an_unreachable_url_is_named_without_its_secrets():
    place = f"127.0.0.1:{free_port()}"
    said = await failure_of(url=f"http://me:hunter2@{place}/s3cret/mcp?key=abc123")
    assert said.startswith(f"Server shop did not start. http://{place} can't be reached")
    assert "Check that the server is running" in said
    assert not any(secret in said for secret in ("hunter2", "s3cret", "abc123"))


@pytest.mark.parametrize(
    "url", ["localhost:80", "ftp://x/", "http://", "http://[", "http://x:99999"]
)
async def test_a_bad_url_is_refused(url):
    assert "URL is not valid" in await failure_of(url=url)


async def test_a_header_that_cannot_be_sent_is_named_without_its_value():
    said = await failure_of(url=f"http://127.0.0.1:{free_port()}", headers={"X-Key": "秘密\nX: y"})
    assert "X-Key holds a line break" in said and "秘密" not in said


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (
            rpc_error(401, "abc123 is wrong"),
            "HTTP 401: <Authorization> is wrong. Check its `headers`",
        ),
        (JSONResponse({"detail": "?"}, 404), "HTTP 404: Not Found. Check that"),
        (HTMLResponse("<h1>Shop</h1>"), "Unexpected content type: text/html"),
    ],
)
async def test_a_refusal_at_the_start_is_explained(response, expected):
    def refuse(request):
        assert request.headers["authorization"] == "Bearer abc123"
        return response

    async with on_loopback(scripted(on_discover=refuse)) as url:
        assert expected in await failure_of(url=url, headers={"Authorization": "Bearer abc123\n"})


@pytest.mark.parametrize(
    ("response", "sent"),
    [
        (Response(status_code=401), False),
        (Response(status_code=429), False),
        (HTMLResponse("Bad Gateway", 502), True),
        (Response(status_code=408), True),
        (Response(status_code=409), True),
        (Response(None, 303, {"location": "/done"}), True),
        (Response(": bye\n\n", media_type="text/event-stream"), True),
    ],
)
async def test_a_call_counts_as_sent_unless_it_was_turned_away(response, sent):
    calls = []
    app = scripted(lambda message: calls.append(message) or response)
    async with on_loopback(app) as url, Tried("shop", url=url) as upstream:
        with pytest.raises(UnreachableError) as raised:
            await upstream.call("act")
    assert (raised.value.sent, len(calls)) == (sent, 1)


async def test_a_protocol_error_stays_one_whatever_its_status():
    app = scripted(lambda _: rpc_error(400, "Bad name."))
    async with on_loopback(app) as url, Tried("shop", url=url) as upstream:
        with pytest.raises(ProtocolError, match="Bad name"):
            await upstream.call("act")


@pytest.mark.parametrize("kind", ["application/json", "text/event-stream"])
async def test_an_endless_or_garbled_body_fails_its_call_alone(monkeypatch, kind):
    async def endless():
        while True:
            yield b"data: " + b"x" * 2**16
            await asyncio.sleep(0)

    limit_results(monkeypatch, 2**20)
    garbled = Response("data: {\n\n", media_type=kind)
    answers = iter([StreamingResponse(endless(), media_type=kind), garbled, {"content": []}])
    app = scripted(lambda _: next(answers))
    async with on_loopback(app) as url, Tried("shop", url=url) as upstream:
        assert "larger than the limit" in (await upstream.call("act")).error.message
        assert "not valid MCP" in (await upstream.call("act")).error.message
        assert (await upstream.call("act")).ok


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        ("application/json", "\n%s\n"),
        ("text/event-stream", ": hello\r\nevent: message\r\ndata: %s\r\n\r\n"),
        ("text/event-stream", "data:%s\r\r"),
    ],
)
async def test_a_result_is_read_however_it_is_framed_and_cut(kind, form):
    def answer(message):
        result = {"content": [{"type": "text", "text": "茶\ud83d"}]}
        text = json.dumps({"result": result, "id": message["id"], "jsonrpc": "2.0"})
        return StreamingResponse(iter(form % text), media_type=kind)

    async with on_loopback(scripted(answer)) as url, Tried("shop", url=url) as upstream:
        assert (await upstream.call("act")).text == "茶?"


FRAMES = [("application/json", "%s"), ("text/event-stream", "data: %s\n\n")]


@pytest.mark.parametrize(("kind", "form"), FRAMES)
async def test_a_long_number_goes_both_ways_as_written(kind, form):
    def echo(message):
        result = {"structuredContent": message["params"]["arguments"]}
        text = compact({"jsonrpc": "2.0", "id": message["id"], "result": result})
        return Response(form % text, media_type=kind)

    number = Decimal("0.123456789012345678")
    async with on_loopback(scripted(echo)) as url, Tried("shop", url=url) as upstream:
        assert (await upstream.call("act", n=number)).structured == {"n": number}


@pytest.mark.parametrize(("kind", "form"), FRAMES)
async def test_a_damaged_answer_is_delivered_or_fails_with_its_cause(kind, form):
    bodies = iter(
        [
            'Warning: deprecated {"jsonrpc":"2.0","id":null,"result":{"content":["here"]}}',
            '{"jsonrpc":"2.0","id":null,"result":{"content":["一覧表"]}}',
            '{"jsonrpc":"2.0","id":null,"error":{"code":7,"message":"Sold out."}}',
        ]
    )
    headers = {"content-type": kind}
    app = scripted(lambda _: Response((form % next(bodies)).encode("cp932"), headers=headers))
    async with on_loopback(app) as url, Tried("shop", url=url) as upstream:
        assert (await upstream.call("act")).text == "here"
        assert "not UTF-8" in (await upstream.call("act")).error.message
        with pytest.raises(ProtocolError, match="Sold out"):
            await upstream.call("act")


async def test_a_stream_that_is_closed_early_is_resumed_and_the_call_is_not_sent_again():
    calls = []

    def begin(message):
        calls.append(message["id"])
        return Response("id: e1\nretry: 1\ndata:\n\n", media_type="text/event-stream")

    async def finish(request):
        result = {"content": [request.headers["last-event-id"]]}
        text = compact({"jsonrpc": "2.0", "id": calls[0], "result": result})
        return Response(f"data: {text}\n\n", media_type="text/event-stream")

    app = scripted(begin)
    app.add_route("/mcp", finish, methods=["GET"])
    async with on_loopback(app) as url, Tried("shop", url=url) as upstream:
        assert ((await upstream.call("act")).text, len(calls)) == ("e1", 1)


async def test_a_redirect_is_followed_only_within_the_origin():
    async with on_loopback(scripted()) as url:
        async with Tried("shop", url=f"{url}/") as upstream:
            assert upstream.names == ["act"]
        away = scripted(on_discover=lambda _: Response(None, 307, {"location": url}))
        async with on_loopback(away) as other:
            assert f"redirected to {url}; not followed" in await failure_of(url=other)


async def test_a_tool_with_an_illegal_header_parameter_is_set_aside(caplog):
    schema = {"properties": {"n": {"type": "number", "x-mcp-header": "N"}}}
    app = scripted(tools=[{"name": "bad", "inputSchema": schema}, {"name": "good"}])
    async with on_loopback(app) as url, Tried("shop", url=url) as upstream:
        assert upstream.names == ["good"]
    assert "bad is set aside" in caplog.text


async def test_rounds_carry_their_state_and_a_later_refusal_counts_as_sent():
    question = {"method": "roots/list"}
    answers = iter(
        [
            {"resultType": "input_required", "requestState": "one"},
            {"resultType": "input_required", "inputRequests": {"where": question}},
            Response(status_code=429),
        ]
    )
    calls = []
    app = scripted(lambda message: calls.append(message["params"]) or next(answers))
    async with on_loopback(app) as url, Tried("shop", url=url) as upstream:
        with pytest.raises(UnreachableError) as raised:
            await upstream.call("act", Person("Ann", able=["roots"]))
    assert raised.value.sent
    assert [call.get("requestState") for call in calls] == [None, "one", None]
    assert calls[2]["inputResponses"] == {"where": {"roots": [{"uri": "file:///Ann"}]}}
    assert calls[0]["_meta"]["io.modelcontextprotocol/clientCapabilities"] == {"roots": {}}


@pytest.mark.parametrize("era", [old_era, lambda app: app], ids=["old", "new"])
async def test_a_server_that_goes_down_and_comes_back_is_used_again(era):
    first = on_loopback(era(sdk_server.build().streamable_http_app()))
    url = await first.__aenter__()
    async with Tried("shop", url=url) as upstream:
        client = Person()
        cut_off = asyncio.create_task(upstream.call("wait", client))
        await until(lambda: client.heard)
        await first.__aexit__(None, None, None)
        with pytest.raises(UnreachableError) as during:
            await cut_off
        with pytest.raises(UnreachableError) as after:
            await upstream.call("add", a=1, b=1)
        assert (during.value.sent, after.value.sent) == (True, False)
        second = sdk_server.build()
        second.add_tool(lambda: "here", name="added")
        async with on_loopback(era(second.streamable_http_app()), urlsplit(url).port):
            await until(lambda: "added" in upstream.names)
            assert (await upstream.call("added")).text == "here"


@pytest.mark.parametrize("status", [400, 404])
async def test_a_forgotten_session_is_replaced(status):
    inner = old_era(sdk_server.build().streamable_http_app())
    forget = []

    async def app(scope, receive, send):
        lost = forget and scope["method"] == "POST"
        await (forget.pop() if lost else inner)(scope, receive, send)

    async with on_loopback(app) as url, Tried("shop", url=url) as upstream:
        forget.append(rpc_error(status, "No valid session ID provided"))
        with pytest.raises(UnreachableError, match="forgotten our session") as raised:
            await upstream.call("add", a=1, b=1)
        assert not raised.value.sent
        assert (await upstream.call("add", a=1, b=1)).text == "2"


@pytest.mark.parametrize("status", [400, 403, 429])
async def test_a_refusal_that_may_be_the_tools_own_counts_as_sent(status):
    inner = old_era(sdk_server.build().streamable_http_app())
    refusing = []

    async def app(scope, receive, send):
        answer = inner
        if refusing and scope["method"] == "POST":
            answer = rpc_error(
                refusing.pop(),
                "Payment session expired",
                load_json((await receive())["body"])["id"],
            )
        await answer(scope, receive, send)

    async with on_loopback(app) as url, Tried("shop", url=url) as upstream:
        refusing.append(status)
        with pytest.raises(UnreachableError) as raised:
            await upstream.call("add", a=1, b=1)
    assert raised.value.sent
