"""Fallback, through the real SDKs."""

import time

import pytest

from dogudana.core import Definition
from dogudana.models import Chain, Endpoint, ModelsFailedError, Outcome, Prompt
from dogudana.store import quotas
from dogudana.store.database import Store
from tests.support import free_port
from tests.support import model_errors as errors
from tests.support.model_server import ModelServer, Refusal, calls

pytestmark = pytest.mark.anyio

TOOLS = [Definition("get_kpi", "Reads figures.", {"type": "object", "properties": {}})]


def chain_of(server, *providers, store=None, **more):
    endpoints = [Endpoint(each, **server.entry(each, **more)) for each in providers]
    return Chain(endpoints, store=store)


def asked(server):
    return [request.provider for request in server.requests]


@pytest.mark.parametrize(
    ("provider", "refusal", "attempts", "reason"),
    [
        ("gemini", errors.gemini_quota("Day"), 1, "today's quota is spent"),
        ("gemini", errors.gemini_quota("Minute"), 3, "throttled"),
        ("gemini", errors.gemini_quota("Minute", "58s"), 1, "throttled"),
        ("gemini", errors.GEMINI_OVERLOADED, 3, "overloaded"),
        ("gemini", errors.GEMINI_BAD_KEY, 1, "key was refused"),
        ("vertex", errors.VERTEX_THROTTLED, 3, "throttled"),
        ("anthropic", errors.ANTHROPIC_OVERLOADED, 3, "HTTP 529"),
        ("anthropic", errors.ANTHROPIC_NO_CREDIT, 1, "credit is spent"),
        ("anthropic", errors.ANTHROPIC_SPEND_LIMIT, 1, "credit is spent"),
        ("anthropic", errors.anthropic(402, "billing_error", "Pay."), 1, "credit is spent"),
        ("anthropic", errors.ANTHROPIC_BAD_KEY, 1, "key was refused"),
        (
            "anthropic",
            errors.anthropic(429, "rate_limit_error", "Slow.", {"retry-after": "3600"}),
            1,
            "throttled",
        ),
        ("openai", errors.OPENAI_NO_QUOTA, 1, "credit is spent"),
        ("openai", errors.OPENAI_THROTTLED, 3, "throttled"),
        ("openai", errors.openai(404, "invalid", "model_not_found", "No gpt-5."), 1, "No gpt-5."),
        ("openai", Refusal(502, "<html>Bad Gateway</html>"), 3, "Bad Gateway"),
        ("openai", Refusal(200, "<html>Sign in to the Wi-Fi</html>"), 1, "request failed"),
    ],
)
async def test_each_refusal_gets_its_attempts_and_is_reported(
    provider, refusal, attempts, reason, caplog
):
    with ModelServer(then=lambda r: refusal if r.provider == provider else "Fine.") as server:
        reply = await chain_of(server, provider, "openai-compatible").ask("Hi")
    assert asked(server) == [provider] * attempts + ["openai-compatible"]
    assert reply.model == "openai-compatible"
    assert reason in reply.notes[0]
    assert reply.notes[0] in caplog.text


@pytest.mark.parametrize(
    ("provider", "refusal"),
    [
        ("gemini", errors.gemini_quota("Minute", "0.4s")),
        ("anthropic", errors.anthropic(429, "rate_limit_error", "", {"retry-after-ms": "400"})),
    ],
)
async def test_the_servers_delay_is_honoured(provider, refusal):
    times = []

    def answer(_):
        times.append(time.monotonic())
        return refusal if len(times) == 1 else "Fine."

    with ModelServer(then=answer) as server:
        reply = await chain_of(server, provider, "openai").ask("Hi")
    assert (reply.model, reply.notes) == (provider, ())
    assert times[1] - times[0] >= 0.4


async def test_gemini_to_vertex_to_claude_within_one_conversation():
    look = calls(("get_kpi", {}))
    script = [look, errors.gemini_quota("Day"), look, *[errors.VERTEX_THROTTLED] * 3, look, "Up."]
    history = [Prompt("How are sales?")]
    with ModelServer(*script) as server:
        chain = chain_of(server, "gemini", "vertex", "anthropic")
        while (reply := await chain.ask(history, tools=TOOLS)).calls:
            history += [reply, Outcome(0, f"figures for {reply.model}")]
    assert asked(server) == ["gemini"] * 2 + ["vertex"] * 4 + ["anthropic"] * 2
    assert server.requests[-1].results == [
        f"figures for {model}" for model in ("gemini", "vertex", "anthropic")
    ]


async def test_a_chain_sticks_with_what_works():
    with ModelServer(errors.GEMINI_BAD_KEY, then="Fine.") as server:
        chain = chain_of(server, "gemini", "anthropic")
        first = await chain.ask("One")
        await chain.ask("Another conversation")
        await chain_of(server, "gemini", "anthropic").ask([Prompt("One"), first, Prompt("Two")])
    assert asked(server) == ["gemini", "anthropic", "anthropic", "anthropic"]


async def test_a_spent_daily_quota_is_remembered_for_its_key_alone(store_location):
    store = Store.at(store_location)
    with ModelServer(errors.gemini_quota("Day"), then="Fine.") as server:

        def fresh(**more):
            return chain_of(server, "gemini", "vertex", store=lambda: store, **more)

        await fresh().ask("Hi")
        second = await fresh().ask("Hi")
        await fresh(api_key="another-key").ask("Hi")
        ((account, until),) = quotas.spent(store).items()
        quotas.spend(store, account, time.time() - 1)
        await fresh().ask("Hi")
    assert asked(server) == ["gemini", "vertex", "vertex", "gemini", "gemini"]
    assert "gemini is passed over" in second.notes[0]
    assert time.gmtime(until)[3:5] in ((7, 0), (8, 0))  # Midnight in California.


async def test_a_spent_model_is_still_the_last_resort(private_store):
    script = [errors.ANTHROPIC_NO_CREDIT, "Fine.", errors.OPENAI_NO_QUOTA, "Topped up."]
    with ModelServer(*script) as server:
        for _ in range(2):
            reply = await chain_of(server, "anthropic", "openai", store=Store.at).ask("Hi")
    assert (reply.text, reply.model) == ("Topped up.", "anthropic")


async def test_when_all_fail_each_reason_is_given_and_no_key():
    echo = errors.anthropic(401, "authentication_error", "Bad key fake-anthropic-key")
    with ModelServer(errors.gemini_quota("Day"), echo, lambda _: time.sleep(2)) as server:
        down = f"http://127.0.0.1:{free_port()}/v1"
        chain = Chain(
            [
                Endpoint("first", **server.entry("gemini")),
                Endpoint("second", **server.entry("anthropic")),
                Endpoint("third", **server.entry("openai", timeout=0.3)),
                Endpoint("fourth", **server.entry(base_url=down)),
            ]
        )
        with pytest.raises(ModelsFailedError) as raised:
            await chain.ask("Hi")
    _, *lines = str(raised.value).splitlines()
    assert [line.partition(" (")[0].strip() for line in lines] == [
        "first: today's quota is spent",
        "second: its key was refused; check it",
        "third: it did not answer in time",
        "fourth: it is throttled or unavailable",
    ]
    assert "Bad key ***" in lines[1]


@pytest.mark.parametrize(
    ("model", "script"),
    [
        ("claude-opus-5-5", []),
        ("new", [errors.anthropic(400, "invalid_request_error", "tool_choice: not supported")]),
    ],
)
async def test_a_model_that_refuses_forcing_is_asked_in_words(model, script):
    with ModelServer(*script, calls(("get_kpi", {})), "Up.") as server:
        chain = chain_of(server, "anthropic", "openai", model=model)
        reply = await chain.ask("Sales?", tools=TOOLS, tool_choice="get_kpi")
        await chain.ask([Prompt("Sales?"), reply, Outcome(0, "12")], tools=TOOLS)
    forced, following = server.requests[-2:]
    assert (forced.provider, forced.tool_choice) == ("anthropic", "auto")
    assert "refuses tool_choice" in reply.notes[0]
    for request in (forced, following):
        assert request.turns[0]["content"][1]["text"] == "Begin by calling get_kpi."
