"""Each provider's real SDK against a scripted server."""

import json
import sys

import pytest

from dogudana.core import Definition
from dogudana.models import (
    Chain,
    Endpoint,
    Outcome,
    Prompt,
    ToolCall,
    Usage,
    dump_history,
    load_history,
)
from dogudana.text import SetupError
from tests.support import model_errors as errors
from tests.support.images import block, png
from tests.support.model_server import MODELS, ModelServer, calls, signature

pytestmark = pytest.mark.anyio

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
TOOLS = [Definition("get_order", "Gets one.", SCHEMA), Definition("refund", "Pays back.", SCHEMA)]
each_provider = pytest.mark.parametrize("provider", MODELS)


def chain_of(server, provider, **more):
    return Chain([Endpoint(provider, **server.entry(provider, **more))])


def parsed(arguments):
    return json.loads(arguments) if isinstance(arguments, str) else arguments


@each_provider
async def test_a_round_trip_survives_storage(provider):
    asked = calls(("get_order", {"id": "注文1"}), ("get_order", {"id": "2"}), text="Looking.")
    with ModelServer(asked, "Done.") as server:
        chain = chain_of(server, provider)
        first = await chain.ask("Where?", instructions="Be brief.", tools=TOOLS)
        history = [Prompt("Where?"), first, Outcome(1, "missing", "NOT_FOUND"), Outcome(0, "sent")]
        stored = load_history(json.loads(json.dumps(dump_history(history))))
        second = await chain.ask(stored, instructions="Be brief.", tools=TOOLS)

    assert stored == history
    assert [(call.name, parsed(call.arguments)) for call in first.calls] == list(asked.calls)
    assert (first.text, first.model) == ("Looking.", provider)
    assert first.usage == Usage(input=70, cached=30, output=5)
    assert (second.text, second.calls) == ("Done.", ())
    last = server.requests[-1]
    assert last.provider == provider
    assert last.results == ["sent", "missing"]
    assert list(last.tools) == ["get_order", "refund"]
    assert "Be brief." in json.dumps(last.body)
    assert f"fake-{provider}-key" in str(last.headers)
    assert provider == "openai-compatible" or signature(provider) in json.dumps(last.turns)


@each_provider
async def test_one_conversation_passes_through_every_provider(provider):
    """The server refuses foreign signatures, missing ones, and ids that the provider would."""
    history = [Prompt("Go.")]
    with ModelServer(then=calls(("get_order", {"id": "1"}), ("refund", {"id": "1"}))) as server:
        for each in [provider, provider, *MODELS]:
            reply = await chain_of(server, each).ask(history, tools=TOOLS)
            history += [reply, Outcome(0, "found"), Outcome(1, "refused", "NO")]
    assert server.requests[-1].results == ["found", "refused"] * 6


@each_provider
async def test_tool_choice_is_sent_and_the_tools_stay_listed(provider):
    choices = ["auto", "any", "none", "refund"]
    with ModelServer(then="Fine.") as server:
        for choice in choices:
            await chain_of(server, provider).ask("Hi", tools=TOOLS, tool_choice=choice)
    assert [request.tool_choice for request in server.requests] == choices
    assert all(list(request.tools) == ["get_order", "refund"] for request in server.requests)


@each_provider
async def test_names_that_the_provider_refuses_are_mapped_there_and_back(provider):
    tools = [Definition(name, "Does it.", SCHEMA) for name in ("math.sum", "math_sum", "9/" * 40)]

    def call_all(request):
        return calls(*((name, {"id": "1"}) for name in request.tools))

    with ModelServer(call_all) as server:
        reply = await chain_of(server, provider).ask("Hi", tools=tools, tool_choice="math.sum")
    assert [call.name for call in reply.calls] == [tool.name for tool in tools]
    assert server.requests[0].tool_choice == next(iter(server.requests[0].tools))


async def test_a_compatible_server_gets_schemas_as_written_and_broken_arguments_are_kept():
    schema = SCHEMA | {"properties": {"id": {"type": "string", "minLength": 2, "default": "ab"}}}
    with ModelServer(calls(("get_order", '{"id": "or'))) as server:
        chain = chain_of(server, "openai-compatible")
        reply = await chain.ask("Hi", tools=[Definition("get_order", "Gets one.", schema)])
    assert server.requests[0].tools == {"get_order": schema}
    assert reply.calls == (ToolCall("get_order", '{"id": "or'),)


@pytest.mark.parametrize(("provider", "sees"), [("anthropic", True), ("openai-compatible", False)])
async def test_images_go_only_to_hosted_models(provider, sees):
    image = block(png())
    with ModelServer(calls(("get_order", {"id": "1"})), "A cat.") as server:
        chain = chain_of(server, provider)
        reply = await chain.ask("Look.", tools=TOOLS)
        await chain.ask([Prompt("Look."), reply, Outcome(0, "[image]", images=(image,))])
    assert (image["data"] in json.dumps(server.requests[-1].body)) is sees


@each_provider
async def test_a_request_is_valid_whatever_came_before(provider):
    """The server refuses blank text and repeated ids."""
    made = [("get_order", {"id": "1"}), ("no such tool!", {}), ("", {})]
    mislabelled, broken = block(png(), "image/jpeg"), block(b"<svg/>")
    history = [Prompt("Go.")]
    with ModelServer(then=calls(*made, text="\n\n")) as server:
        for _ in range(3):
            history.append(await chain_of(server, provider).ask(history, tools=TOOLS))
            history += [Outcome(0, "", images=(mislabelled,)), Outcome(1, " ")]
            history.append(Outcome(2, "", images=(broken,)))
    wire = json.dumps(server.requests[-1].turns)
    assert wire.count("image/png") == (0 if provider == "openai-compatible" else 2)
    assert not any(bad in wire for bad in ("image/jpeg", broken["data"], '"no such', '"name": ""'))


async def test_a_requests_images_stay_within_its_limit_and_keep_their_places():
    history = [Prompt("Go.")]
    with ModelServer(then=calls(("get_order", {"id": "1"}))) as server:
        for _ in range(4):
            history.append(await chain_of(server, "anthropic").ask(history, tools=TOOLS))
            history.append(Outcome(0, "pages", images=(block(png()),) * 40))
    last = server.requests[-1]
    assert json.dumps(last.turns).count("image/png") == 100
    assert last.results == ["pages", "pages", 'pages\n{"images":20,"shown":false}']


@pytest.mark.parametrize(
    ("model", "refuses", "names"),
    [
        ("gpt-oss:20b", False, ["max_tokens"] * 2),
        ("gpt-5.4", False, ["max_completion_tokens"] * 2),
        ("openai/o3", False, ["max_completion_tokens"] * 2),
        ("my-deployment", True, ["max_tokens", *["max_completion_tokens"] * 2]),
    ],
)
async def test_the_output_limit_goes_under_the_name_that_the_model_takes(model, refuses, names):
    words = "'max_tokens' is not supported here. Use 'max_completion_tokens'."
    refusal = errors.openai(400, "invalid_request_error", "unsupported_parameter", words)
    with ModelServer(*[refusal] * refuses, then="Fine.") as server:
        chain = chain_of(server, "openai-compatible", model=model, max_output_tokens=77)
        for _ in range(2):
            assert (await chain.ask("Hi")).text == "Fine."
    assert [key for each in server.requests for key, v in each.body.items() if v == 77] == names


@pytest.mark.parametrize("provider", ["gemini", "anthropic", "openai-compatible"])
async def test_a_temperature_is_sent_only_when_set(provider):
    with ModelServer(then="Fine.") as server:
        for keys in ({}, {"temperature": 0}):
            await chain_of(server, provider, **keys).ask("Hi")
    assert ["temperature" in json.dumps(each.body) for each in server.requests] == [False, True]


async def test_anthropic_is_asked_to_cache_and_openai_not_to_keep():
    with ModelServer(then="Fine.") as server:
        await chain_of(server, "anthropic").ask("Hi", tools=TOOLS)
        await chain_of(server, "openai").ask("Hi", tools=TOOLS)
    assert "cache_control" in json.dumps(server.requests[0].body)
    assert server.requests[1].body["store"] is False


@pytest.mark.parametrize(
    ("provider", "variable", "url_variable"),
    [
        ("gemini", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"),
        ("vertex", "GOOGLE_API_KEY", "GOOGLE_VERTEX_BASE_URL"),
        ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
        ("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    ],
)
async def test_the_usual_variables(provider, variable, url_variable, monkeypatch):
    endpoint = Endpoint("m", provider, MODELS[provider])
    with ModelServer("Fine.") as server:
        monkeypatch.setenv(url_variable, server.entry(provider)["base_url"])
        with pytest.raises(SetupError, match=variable):
            Chain([endpoint])
        monkeypatch.setenv(variable, "from-the-environment\r\n")
        assert (await Chain([endpoint]).ask("Hi")).text == "Fine."
    assert "from-the-environment" in str(server.requests[0].headers)


async def test_a_gateways_token_is_sent_as_a_bearer(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "for-the-gateway")
    with ModelServer(then="Fine.") as server:
        await chain_of(server, "anthropic", api_key=None).ask("Hi")
        await chain_of(server, "anthropic").ask("Hi")
    assert server.requests[0].headers["authorization"] == "Bearer for-the-gateway"
    assert "for-the-gateway" not in str(server.requests[1].headers)


async def test_a_compatible_server_needs_no_key_and_is_not_sent_openais(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    with ModelServer("Fine.") as server:
        await chain_of(server, "openai-compatible", api_key=None).ask("Hi")
    assert "meant-for-openai" not in str(server.requests[0].headers)


async def test_vertex_signs_in_with_a_credentials_file(tmp_path, monkeypatch):
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048)
    private = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    login = tmp_path / "login.json"
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(login))
    with ModelServer("Fine.") as server:
        with pytest.raises(SetupError, match="no Google Cloud credentials"):
            chain_of(server, "vertex", api_key=None)
        account = {
            "type": "service_account",
            "project_id": "shop",
            "client_email": "agent@example.invalid",
            "private_key": private.decode(),
            "token_uri": f"{server.url}/token",
        }
        login.write_text(json.dumps(account))
        await chain_of(server, "vertex", api_key=None, location="asia-northeast1").ask("Hi")
    (request,) = server.requests
    assert "/projects/shop/locations/asia-northeast1/" in request.path
    assert request.headers["authorization"] == "Bearer fake-access-token"


@pytest.mark.parametrize(
    ("keys", "cure"),
    [
        ({}, "base_url"),
        ({"base_url": "localhost:8080"}, "base_url"),
        ({"base_url": "http://127.0.0.1:port"}, "base_url"),
        ({"base_url": "http://127.0.0.1:1", "api_key": "ｋｅｙ"}, "Copy it again"),
    ],
)
def test_a_bad_address_or_key_is_named_before_any_request(keys, cure):
    with pytest.raises(SetupError, match=cure):
        Chain([Endpoint("local", "openai-compatible", "m", **keys)])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "dogudana.models.client", None)
    with pytest.raises(SetupError, match=r"dogudana\[agent\]"):
        Chain([Endpoint("local", "openai-compatible", "m", "http://127.0.0.1:1")])


def test_cost_counts_cached_tokens_at_their_own_price():
    with ModelServer() as server:
        claude, local = chain_of(server, "anthropic"), chain_of(server, "openai-compatible")
    assert claude.cost(Usage(input=1000, cached=1000, output=1000)) == pytest.approx(0.0183)
    assert local.cost(Usage(input=1000)) is None
