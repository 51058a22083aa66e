"""What gets through, from SDK servers of both eras over both transports."""

import asyncio
import sys

import pytest

from dogudana.core import Category, Client, ProtocolError
from tests.support import sdk_server
from tests.support.upstreams import SDK_SERVER, Person, Tried, old_era, on_loopback, until

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module", params=["old stdio", "new stdio", "old http", "new http"])
async def upstream(request):
    era, transport = request.param.split()
    if transport == "stdio":
        async with Tried(request.param, command=sys.executable, args=[SDK_SERVER, era]) as started:
            yield started
        return
    app = sdk_server.build().streamable_http_app()
    async with (
        on_loopback(old_era(app) if era == "old" else app) as url,
        Tried(request.param, url=url) as started,
    ):
        yield started


async def test_definitions_and_instructions_keep_every_field(upstream):
    add = upstream.offers[0].definition
    assert (add.name, add.description, list(add.parameters)) == ("add", "Add two numbers.", [*"ab"])
    assert add.output_schema["required"] == ["result"]
    assert add.extra["_meta"] == {"example/owner": "us"}
    assert upstream.instructions == "Be brief."
    assert {"tools", "prompts", "resources", "completions"} <= upstream.capabilities.keys()


async def test_results_keep_structure_and_pictures_and_lose_the_protocols_keys(upstream):
    added = await upstream.call("add", a=2, b=3)
    assert (added.text, added.structured, added.extra) == ("5", {"result": 5}, {})
    picture = await upstream.call("picture")
    assert picture.content == ({"type": "image", "data": "cG5n", "mimeType": "image/png"},)


async def test_meta_goes_there_and_back(upstream):
    client = Person()
    client.meta = {"example/trace": "t1"}
    assert (await upstream.call("echo_meta", client)).extra == {"_meta": {"example/trace": "t1"}}


async def test_a_header_parameter_is_mirrored(upstream):
    # Over new-era HTTP the SDK refuses a call whose header is missing or differs.
    assert (await upstream.call("locate", region="東京")).text == "東京"


async def test_a_tools_error_is_a_result_and_a_protocol_error_is_raised(upstream):
    problem = (await upstream.call("refuse")).error
    assert (problem.code, problem.category) == ("TOOL_FAILED", Category.BUSINESS)
    assert problem.message.endswith("Order 7 was not found.")
    with pytest.raises(ProtocolError) as raised:
        await upstream.call("protest")
    assert (raised.value.code, raised.value.data) == (4001, {"until": "Monday"})


async def test_progress_and_logs_arrive_in_order_before_the_result(upstream):
    client = Person()
    await upstream.call("work", client)
    assert client.heard == [(1, 3, "step 1"), (2, 3, "step 2"), (3, 3, "step 3"), "nearly there"]


async def test_questions_over_several_rounds_are_one_call(upstream):
    client = Person("Ann")
    assert (await upstream.call("interview", client)).text == "Hello Ann in file:///Ann"
    assert sorted(client.asked) == ["Who?", "roots/list", "sampling/createMessage"]


async def test_a_client_that_cannot_answer_gets_an_error_not_a_hang(upstream):
    with pytest.raises(ProtocolError):
        await upstream.call("whoami", Person(able=()))


async def test_callers_who_are_asked_at_once_never_get_each_others_answers(upstream):
    people = [Person(name) for name in ("Ann", "Bo", "Cy")]
    calls = (upstream.call("whoami", person) for person in people)
    results = await asyncio.gather(*calls, return_exceptions=True)
    answered = [(p.name, r.text) for p, r in zip(people, results, strict=True) if p.asked]
    assert all(name == heard for name, heard in answered)
    # Only on old-era stdio does a question name no call.
    assert len(answered) == (1 if upstream.name == "old stdio" else 3)


async def test_resources_prompts_and_completion(upstream):
    async def ask(method, **params):
        return await upstream.request(method, params, Client())

    assert [each["uri"] for each in (await ask("resources/list"))["resources"]] == [
        "note://welcome"
    ]
    [template] = (await ask("resources/templates/list"))["resourceTemplates"]
    read = await ask("resources/read", uri=template["uriTemplate"].format(name="tea"))
    assert read["contents"][0]["text"] == "About tea"
    assert [each["name"] for each in (await ask("prompts/list"))["prompts"]] == ["review"]
    prompt = await ask("prompts/get", name="review", arguments={"language": "Go"})
    assert prompt["messages"][0]["content"]["text"] == "Review this Go."
    completed = await ask(
        "completion/complete",
        ref={"type": "ref/prompt", "name": "review"},
        argument={"name": "language", "value": "Py"},
    )
    assert completed == {"completion": {"values": ["Python"]}}
    with pytest.raises(ProtocolError):
        await ask("resources/read", uri="note://missing")


async def test_a_changed_tool_list_is_refetched_before_it_is_announced(upstream):
    await upstream.call("grow")
    await until(lambda: ("notifications/tools/list_changed", {}) in upstream.notified)
    assert (await upstream.call("grown")).text == "here"


async def test_cancelling_a_call_cancels_it_upstream(upstream):
    client = Person()
    waiting = asyncio.create_task(upstream.call("wait", client))
    await until(lambda: client.heard)
    waiting.cancel()
    async with asyncio.timeout(30):
        assert (await upstream.call("until_cancelled")).text == "cancelled"


async def test_a_subscription_becomes_a_listening_stream_in_the_new_era():
    updated = ("notifications/resources/updated", {"uri": "note://a"})
    app = sdk_server.build().streamable_http_app()
    async with on_loopback(app) as url, Tried("new", url=url) as upstream:
        await upstream.request("resources/subscribe", {"uri": "note://a"}, Client())
        await upstream.call("touch", uri="note://a")
        await until(lambda: updated in upstream.notified)
        await upstream.request("resources/unsubscribe", {"uri": "note://a"}, Client())
        await upstream.request("resources/subscribe", {"uri": "note://b"}, Client())
        await upstream.call("touch", uri="note://a")
        await upstream.call("touch", uri="note://b")
        await until(lambda: len(upstream.notified) > 1)
        assert upstream.notified == [updated, (updated[0], {"uri": "note://b"})]
