import email
import json
import logging
from decimal import Decimal
from urllib.parse import parse_qsl, unquote

import pytest

from dogudana import Shelf
from dogudana.store import tokens
from tests.support.serving import on_http
from tests.support.specs import TEXT, body, fields, operation, parameter

pytestmark = pytest.mark.anyio

LIST, OBJECT = ["a", "b c"], {"x": 1, "y": True}
ITEM = {"/items/{id}": {"get": operation("get_item", parameter("id", "path"))}}
KEY = 'headers = { X-Api-Key = "fake-key-0123456789" }\n'


async def sent(shelf, api, tool, arguments):
    async with shelf:
        result = await shelf.call(tool, arguments)
    assert result.ok, result.text
    return api.requests[-1]


@pytest.mark.parametrize(
    ("place", "keys", "value", "expected"),
    [
        ("path", {}, LIST, "/a,b%20c"),
        ("path", {}, OBJECT, "/x,1,y,true"),
        ("path", {"explode": True}, OBJECT, "/x=1,y=true"),
        ("path", {}, "a/b?c#d%", "/a%2Fb%3Fc%23d%25"),
        ("path", {"style": "label"}, LIST, "/.a,b%20c"),
        ("path", {"style": "label", "explode": True}, OBJECT, "/.x=1.y=true"),
        ("path", {"style": "matrix"}, 5.0, "/;v=5"),
        ("path", {"style": "matrix"}, OBJECT, "/;v=x,1,y,true"),
        ("path", {"style": "matrix", "explode": True}, LIST, "/;v=a;v=b%20c"),
        ("query", {}, LIST, "/?v=a&v=b%20c"),
        ("query", {}, OBJECT, "/?x=1&y=true"),
        ("query", {}, Decimal("0.10000000000000000001"), "/?v=0.10000000000000000001"),
        ("query", {"explode": False}, ["a,b", "c"], "/?v=a%2Cb,c"),
        ("query", {"style": "spaceDelimited"}, ["a", "b"], "/?v=a%20b"),
        ("query", {"style": "pipeDelimited"}, LIST, "/?v=a%7Cb%20c"),
        ("query", {"style": "deepObject"}, {"a": {"b": 1}}, "/?v%5Ba%5D%5Bb%5D=1"),
        ("query", {"allowReserved": True}, "a/b&c=d", "/?v=a/b%26c%3Dd"),
        ("query", {"content": {"application/json": {}}}, {"x": 1}, "/?v=%7B%22x%22%3A1%7D"),
        ("header", {}, LIST, "a,b c"),
        ("header", {"explode": True}, OBJECT, "x=1,y=true"),
        ("cookie", {}, "a=b; admin=1", "v=a=b%3B%20admin=1"),
    ],
)
async def test_each_style(shelf_of, api, place, keys, value, expected):
    get = operation("get_it", parameter("v", place, {}, **keys))
    shelf = shelf_of({"/{v}" if place == "path" else "/": {"get": get}})
    request = await sent(shelf, api, "get_it", {"v": value})
    where = {"header": request.headers["v"], "cookie": request.headers["Cookie"]}
    assert where.get(place, request.path) == expected


async def test_swaggers_collections_forms_and_base_path(shelf_of, api):
    def listed(name, place, **keys):
        return {"name": name, "in": place, "type": "array", "items": TEXT, **keys}

    formats = [listed(name, "query", collectionFormat=name) for name in ("ssv", "tsv", "multi")]
    post = operation("add_note", listed("csv", "query"), *formats, listed("tags", "formData"))
    shelf = shelf_of({"/notes": {"post": post}}, swagger="2.0", basePath="/v1")
    arguments = {name: ["a", "b"] for name in ("csv", "ssv", "tsv", "multi", "tags")}
    request = await sent(shelf, api, "add_note", arguments)
    assert unquote(request.path) == "/v1/notes?csv=a,b&ssv=a b&tsv=a\tb&multi=a&multi=b"
    assert request.body == b"tags=a,b"


async def test_a_shared_name_is_the_bodys_and_both_values_arrive(shelf_of, api):
    places = [parameter("id", place) for place in ("path", "query")]
    put = operation("update_item", *places, requestBody=body(fields(id=TEXT)))
    arguments = {"id": "b", "id_path": "p", "id_query": "q"}
    request = await sent(shelf_of({"/items/{id}": {"put": put}}), api, "update_item", arguments)
    assert (request.path, json.loads(request.body)) == ("/items/p?id=q", {"id": "b"})


BINARY = {"type": "string", "format": "binary"}


@pytest.mark.parametrize(
    ("media_type", "schema", "value", "content_type", "content"),
    [
        (
            "application/json-patch+json",
            {"type": "array"},
            [{"op": "add"}],
            None,
            b'[{"op":"add"}]',
        ),
        ("*/*", {"type": "object"}, {"a": None}, "application/json", b'{"a":null}'),
        ("text/csv", TEXT, "名,前\n", None, "名,前\n".encode()),
        ("application/xml", fields(a=TEXT), "<a/>", None, b"<a/>"),
        ("application/octet-stream", BINARY, {"base64": "AP8="}, None, b"\0\xff"),
        ("image/*", BINARY, {"name": "a.png", "base64": "AP8="}, "image/png", b"\0\xff"),
    ],
)
async def test_a_body_with_no_fields(
    shelf_of, api, media_type, schema, value, content_type, content
):
    shelf = shelf_of({"/": {"post": operation("add_it", requestBody=body(schema, media_type))}})
    request = await sent(shelf, api, "add_it", {"body": value})
    assert (request.headers["Content-Type"], request.body) == (content_type or media_type, content)


async def test_forms_and_parts_follow_their_encoding(shelf_of, api):
    schema = fields(meta={"type": "object"}, deep={"type": "object"}, file=BINARY)
    encoding = {"deep": {"style": "deepObject"}, "file": {"contentType": "text/x-log"}}
    paths = {
        f"/{name}": {"post": operation(name, requestBody=body(schema, kind, encoding=encoding))}
        for name, kind in (
            ("form", "application/x-www-form-urlencoded"),
            ("parts", "multipart/form-data"),
        )
    }
    values = {"deep": {"k": "v"}, "meta": {"a": 1}}
    request = await sent(shelf_of(paths), api, "form", values)
    assert parse_qsl(request.body.decode()) == [("meta", '{"a":1}'), ("deep[k]", "v")]
    file = {"name": 'a"\r\nX-Extra: 1', "text": "hello"}
    request = await sent(shelf_of(paths), api, "parts", {"file": file} | values)
    heading = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(heading + request.body).get_payload()
    assert [(part["Content-Type"], part.get_payload(), part["X-Extra"]) for part in parts] == [
        ("application/json", '{"a":1}', None),
        (None, "v", None),
        ("text/x-log", "hello", None),
    ]


async def test_an_optional_body_is_left_out_or_whole(shelf_of, api):
    post = operation("add_it", requestBody=body(fields("a", a=TEXT, b=TEXT), required=False))
    async with shelf_of({"/": {"post": post}}) as shelf:
        assert (await shelf.call("add_it", {})).ok
        assert (await shelf.call("add_it", {"b": "x"})).error.code == "INVALID_ARGUMENTS"
    assert [request.body for request in api.requests] == [b""]


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            {"id": text}
            for text in ("", ".", "..", "../admin", "a\\..\\b", "%2e%2e/x", "..;/x", "a/")
        ),
        {"id": "1/secrets"},
        {"id": "all"},
        {"id": "1", "X-Note": "a\r\nX-Admin: 1"},
        {"id": "1", "filter": {"tenant": "another"}},
        {"id": "1", "filter": {"api_key": "another"}},
        {"id": "1", "Authorization": "Bearer mine"},
    ],
    ids=str,
)
async def test_an_argument_stays_in_its_place(shelf_of, api, arguments):
    places = {"id": "path", "X-Note": "header", "Authorization": "header", "tenant": "query"}
    parameters = [*map(parameter, places, places.values()), parameter("filter", "query", {})]
    paths = {
        "/items/{id}": {"get": operation("get_item", *parameters)},
        "/items/{id}/secrets": {"get": operation("secrets", parameter("id", "path"))},
        "/items/all": {"get": {}},
    }
    toml = 'only = ["get_item"]\n[tools.get_item]\nparameters.tenant.fixed = "acme"'
    async with shelf_of(paths, toml, f"{api.url}?api_key=fake") as shelf:
        assert (await shelf.call("get_item", arguments)).error.code == "INVALID_ARGUMENTS"
        assert (await shelf.call("get_item", {"id": "1"})).ok
    assert [request.path for request in api.requests] == ["/items/1?tenant=acme&api_key=fake"]


async def test_credentials_are_sent_and_never_shown(shelf_of, api, caplog):
    caplog.set_level(logging.INFO)
    get = operation("get_me", parameter("x-api-key", "header"), parameter("token", "query"))
    secrets = ["fake-key-0123456789", "fake-token-9876543210"]
    api.replies += [(200, {"Set-Cookie": "s=1"}, secrets), (401, {}, {"bad": secrets})]
    async with shelf_of({"/": {"get": get}}, KEY, f"{api.url}/?token={secrets[1]}") as shelf:
        assert shelf.catalog.find("get_me").definition.parameters == {}
        shown = [(await shelf.call("get_me", {})).text for _ in range(2)]
    request = api.requests[1]
    assert [request.headers["X-Api-Key"], request.path.removeprefix("/?token=")] == secrets
    assert request.headers["Cookie"] is None
    assert "HTTP Request" in caplog.text
    assert not any(secret in text for secret in secrets for text in (*shown, caplog.text))


async def test_a_callers_token_and_headers_never_reach_the_api(shelf_of, api):
    async with shelf_of(ITEM) as shelf, on_http(shelf) as client:
        token = tokens.create(shelf.store, shelf.name, "kim")[1]
        call = {"name": "get_item", "arguments": {"id": "1"}, "headers": {"Cookie": "mine=1"}}
        assert (await client.result("tools/call", token, **call))["structuredContent"]["ok"]
    assert sorted(api.requests[0].headers) == ["Accept", "Host", "User-Agent"]


async def test_a_redirect_keeps_credentials_in_their_origin(shelf_of, api, other_origin):
    paths = ITEM | {"/items": {"post": operation("add_item", requestBody=body(fields(a=TEXT)))}}
    near, away = ((307, {"Location": to}, b"") for to in ("/moved", f"{other_origin.url}/file"))
    async with shelf_of(paths, KEY) as shelf:
        api.replies += [near, away]
        assert (await shelf.call("get_item", {"id": "1"})).ok
        api.replies += [near, away]
        assert "was not followed" in (await shelf.call("add_item", {"a": "x"})).error.message
        api.replies += [(303, {"Location": "/items/7"}, b"")]
        assert (await shelf.call("add_item", {})).data == {"status": 303, "location": "/items/7"}
        api.replies += [near] * 6
        assert not (await shelf.call("get_item", {"id": "1"})).ok
    assert all(request.headers["X-Api-Key"] for request in api.requests)
    assert api.requests[3].body == b'{"a":"x"}'
    assert [(one.method, one.headers["X-Api-Key"]) for one in other_origin.requests] == [
        ("GET", None)
    ]


async def test_the_spec_gives_the_address_unless_the_shelf_does(shelf_of, api):
    servers = [{"url": api.url + "/{version}", "variables": {"version": {"default": "v2"}}}]
    for base_url, path in (("", "/v2/items/1"), (f"{api.url}/own/", "/own/items/1")):
        shelf = shelf_of(ITEM, base_url=base_url, servers=servers)
        assert (await sent(shelf, api, "get_item", {"id": "1"})).path == path
    async with shelf_of(ITEM, base_url="") as shelf:
        assert "base_url" in (await shelf.call("get_item", {"id": "1"})).error.hint


async def test_a_fetched_spec_cannot_send_credentials_elsewhere(api, other_origin, tmp_path):
    file = tmp_path / "shelf.toml"
    spec = {"openapi": "3.1.0", "paths": ITEM, "servers": [{"url": other_origin.url}]}
    api.replies += [(200, {}, spec)] * 2
    file.write_text(f'[servers.shop]\nopenapi = "{api.url}/spec"\n{KEY}')
    async with Shelf.load(file) as shelf:
        assert (await shelf.call("get_item", {"id": "1"})).error.code == "NOT_CALLABLE"
    file.write_text(file.read_text() + f'base_url = "{other_origin.url}"')
    assert (await sent(Shelf.load(file), other_origin, "get_item", {"id": "1"})).headers[
        "X-Api-Key"
    ]
    assert [bool(request.headers["X-Api-Key"]) for request in api.requests] == [True, False]
