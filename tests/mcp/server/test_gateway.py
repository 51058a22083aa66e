"""What clients of each era get, seen on the wire."""

import asyncio
import json

import pytest

from dogudana.core import ProtocolError, Result, text_block
from tests.support.scripted_source import DESTRUCTIVE, WRITE, Scripted, shelf_of
from tests.support.serving import NEW, OLD, connected, eventually, problem_in

pytestmark = pytest.mark.anyio

SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"


@pytest.fixture(params=[OLD, NEW])
def era(request):
    return request.param


@pytest.fixture
def source():
    return Scripted()


async def test_unknown_keys_of_definitions_and_results_get_through(era, source):
    extra = {"title": "Odd", "x-vendor": {"a": None}, "_meta": {"ui": 1}}
    block = text_block("hi") | {"x-block": 1}

    @source.tool({"readOnlyHint": True, "x-hint": 1}, **extra)
    async def odd(call):
        meta = {"_meta": {"seen": dict(call.client.meta)}, "x-result": [None]}
        return Result((block,), {"a": None}, extra=meta)

    async with shelf_of(source) as shelf, connected(shelf, era) as client:
        listed = await client.result("tools/list")
        result = await client.call("odd", _meta={"trace": "t", "progressToken": 1})
    assert listed["tools"][0].items() >= extra.items()
    assert listed["tools"][0]["annotations"]["x-hint"] == 1
    assert listed.get("cacheScope") == ("private" if era == NEW else None)
    assert (result["content"], result["structuredContent"]) == ([block], {"a": None})
    assert (result["x-result"], result["_meta"]["seen"]) == ([None], {"trace": "t"})
    assert result.get("resultType") == ("complete" if era == NEW else None)


async def test_only_new_clients_get_structured_content_that_is_no_object(era, source):
    @source.tool(outputSchema={"type": "array"})
    async def numbers(call):
        return Result((), [1, 2])

    async with shelf_of(source) as shelf, connected(shelf, era) as client:
        entry = (await client.result("tools/list"))["tools"][0]
        result = await client.call("numbers")
    assert "outputSchema" not in entry
    if era == NEW:
        assert result["structuredContent"] == [1, 2]
    else:
        assert "structuredContent" not in result
        assert result["content"] == [text_block("[1,2]")]


async def test_failures_are_envelopes_and_protocol_errors_stay_so(era, source):
    @source.tool()
    async def refuse(call):
        raise ProtocolError(-32042, "Visit this page.", {"url": "https://example.com"})

    async with shelf_of(source) as shelf, connected(shelf, era) as client:
        assert problem_in(await client.call("refuze"))["error"] == "UNKNOWN_TOOL"
        assert problem_in(await client.call("refuse", [1]))["error"] == "INVALID_ARGUMENTS"
        error = await client.error("tools/call", name="refuse")
        assert (error["code"], error["data"]) == (-32042, {"url": "https://example.com"})
        assert (await client.error("tools/call"))["code"] == -32602
        assert (await client.error("tools/list", cursor="2"))["code"] == -32602
        assert (await client.error("prompts/list"))["code"] == -32601
        assert client.greeting["capabilities"].keys() == {"tools", "logging"}


async def test_a_repeat_under_an_idempotency_key_says_so_in_both_forms(era, source):
    runs = []

    @source.tool(WRITE)
    async def add(call):
        runs.append(call)
        return Result.of({"number": len(runs)})

    key = {"dogudana/idempotency-key": "k1"}
    async with shelf_of(source) as shelf, connected(shelf, era) as client:
        first, second = await client.call("add", _meta=key), await client.call("add", _meta=key)
        bad_key = await client.error("tools/call", name="add", _meta=dict.fromkeys(key, 1))
    assert len(runs) == 1 and first["structuredContent"] == {"number": 1}
    notice = json.loads(second["content"][-1]["text"])
    assert second["structuredContent"] == {"number": 1, "_dogudana": notice}
    assert bad_key["code"] == -32602


async def test_half_a_surrogate_pair_costs_one_character(era, source):
    @source.tool()
    async def file_name(call):
        await call.client.progress(1, None, "\udc80")
        return Result.of("caf\udce9.txt")

    async with shelf_of(source) as shelf, connected(shelf, era) as client:
        result = await client.call("file_name", _meta={"progressToken": 1})
    assert result["content"][0]["text"] in ("caf?.txt", "caf\ufffd.txt")


async def test_progress_and_logs_arrive_at_the_level_asked_for(era, source):
    @source.tool()
    async def work(call):
        await call.client.progress(1, 2, "half")
        for level in ("debug", "error"):
            await call.client.log({"level": level, "data": level})
        return Result.of("done")

    async with shelf_of(source) as shelf, connected(shelf, era) as client:
        meta = {"progressToken": "p"}
        if era == NEW:
            await client.call("work")
            assert client.unread == []
            meta["io.modelcontextprotocol/logLevel"] = "warning"
        else:
            assert await client.result("logging/setLevel", level="warning") == {}
        await client.call("work", _meta=meta)
    assert [message["params"] for message in client.unread] == [
        {"progressToken": "p", "progress": 1, "total": 2, "message": "half"},
        {"level": "error", "data": "error"},
    ]


async def test_a_cancelled_call_is_stopped_once_and_never_answered(era, source):
    stages = []

    @source.tool()
    async def slow(call):
        try:
            stages.append("started")
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)  # A second cancellation would land here.
            stages.append("cleaned up")

    async with shelf_of(source) as shelf, connected(shelf, era) as client:
        request_id = client.start("tools/call", name="slow")
        await eventually(lambda: stages)
        client.write(method="notifications/cancelled", params={"requestId": request_id})
        await eventually(lambda: "cleaned up" in stages)
        await client.result("tools/list")
    assert client.unread == []


async def test_a_changed_tool_list_is_announced(era, source):
    async with shelf_of(source) as shelf, connected(shelf, era) as client:
        if era == NEW:
            stream = client.start("subscriptions/listen", notifications={"toolsListChanged": True})
            await client.heard("notifications/subscriptions/acknowledged")
        else:
            await client.result("ping")

        @source.tool()
        async def late(call): ...

        source.notify("notifications/prompts/list_changed", {})
        source.notify("notifications/tools/list_changed", {})
        heard = await client.heard("notifications/tools/list_changed")
        assert (await client.result("tools/list"))["tools"][0]["name"] == "late"
    if era == NEW:
        assert heard["params"]["_meta"][SUBSCRIPTION] == stream and client.unread == []
    else:
        assert [m["method"] for m in client.unread] == ["notifications/prompts/list_changed"]


async def test_updates_reach_only_those_who_may_and_did_subscribe(era):
    source = Scripted({"resources/subscribe": {}, "resources/unsubscribe": {}})
    shelf = shelf_of(source, roles={"public": {"resources": ["x://public/*"]}})
    public, secret = "x://public/a", "x://secret"
    async with shelf, connected(shelf, era, "public") as client:
        if era == NEW:
            wanted = {"resourceSubscriptions": [public, secret]}
            stream = client.start("subscriptions/listen", notifications=wanted)
            granted = await client.heard("notifications/subscriptions/acknowledged")
            assert granted["params"]["notifications"] == {"resourceSubscriptions": [public]}
        else:
            await client.result("resources/subscribe", uri=public)
            await client.error("resources/subscribe", uri=secret)
        for uri in (secret, "x://public/other", public):
            source.notify("notifications/resources/updated", {"uri": uri})
        assert (await client.heard("notifications/resources/updated"))["params"]["uri"] == public
        if era == NEW:
            client.write(method="notifications/cancelled", params={"requestId": stream})
        else:
            await client.result("resources/unsubscribe", uri=public)
        await eventually(lambda: len(source.asked) == 2)
    assert source.asked == [
        (f"resources/{m}", {"uri": public}) for m in ("subscribe", "unsubscribe")
    ]


async def test_a_role_gets_only_its_tools_and_the_instructions_for_them(era):
    files = Scripted(instructions="Start with look.\nThen call wipe.")
    admin = Scripted(instructions="The admin manual.")

    @files.tool()
    async def look(call): ...

    @files.tool(DESTRUCTIVE)
    async def wipe(call): ...

    @admin.tool(WRITE)
    async def grant(call): ...

    shelf = shelf_of(files, admin, roles={"reader": {"max_risk": "read"}})
    async with shelf, connected(shelf, era, "reader") as reader, connected(shelf, era) as owner:
        names = [tool["name"] for tool in (await reader.result("tools/list"))["tools"]]
        refused = problem_in(await reader.call("wipe"))
    assert names == ["look", "read_more"] and refused["error"] in ("NOT_ALLOWED", "UNKNOWN_TOOL")
    assert reader.greeting["instructions"] == "# s1\nStart with look."
    assert "wipe" in owner.greeting["instructions"] and "admin" in owner.greeting["instructions"]


async def test_the_only_clients_roots_are_offered_to_the_sources():
    got = []

    async def ask_for_roots(_, client):
        got.append(await client.ask("roots/list", {}))
        return {}

    shelf = shelf_of(Scripted({"notifications/roots/list_changed": ask_for_roots}))
    async with shelf, connected(shelf, OLD, capabilities={"roots": {}}) as client:
        roots = {"roots": [{"uri": "file:///project"}]}
        client.write(id=(await client.heard("roots/list"))["id"], result=roots)
        await eventually(lambda: got == [roots])
        client.write(method="notifications/roots/list_changed")
        await client.heard("roots/list")
