import asyncio
import subprocess
import sys
import threading
from typing import Literal

import pytest

from dogudana import Context, Result, SetupError
from dogudana.core import Client, ProtocolError
from dogudana.sources.functions import Functions
from tests.support.calling import call_of, offer_for, run

pytestmark = pytest.mark.anyio


async def test_many_blocked_tools_leave_the_loop_and_its_executor_free():
    release = threading.Event()

    def wait() -> bool:
        return release.wait(60)

    offer = offer_for(wait)
    calls = asyncio.gather(*(offer.run(call_of(offer, {})) for _ in range(50)))
    await asyncio.sleep(0)
    await asyncio.to_thread(release.set)
    assert all(result.data for result in await calls)


def test_a_hung_tool_does_not_keep_the_process_alive():
    script = """
import asyncio, threading
from dogudana.core.threads import in_thread
async def main():
    await asyncio.wait([asyncio.create_task(in_thread(threading.Event().wait))], timeout=0.05)
asyncio.run(main())"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0


def leaves():
    sys.exit(3)


async def leaves_async():
    sys.exit(3)


def exhausts():
    next(iter(()))


async def cancels_itself():
    raise asyncio.CancelledError


@pytest.mark.parametrize("function", [leaves, leaves_async, exhausts, cancels_itself])
async def test_any_way_out_of_a_tool_is_an_ordinary_crash(function):
    with pytest.raises(RuntimeError):
        await run(function)


def brief(context: Context) -> str:
    context.progress(1, 2)
    return f"{context.caller} {context.role} {context.call('inner', {'n': 1}).text}"


async def brief_async(context: Context) -> str:
    await context.progress(1, 2)
    return f"{context.caller} {context.role} {(await context.call('inner', {'n': 1})).text}"


@pytest.mark.parametrize("function", [brief, brief_async])
async def test_context(function):
    heard = []

    class Listener(Client):
        async def progress(self, *report):
            heard.append(report)

    async def nested(parent, name, arguments):
        return Result.of(f"{name}:{arguments['n']}")

    assert offer_for(function).definition.parameters == {}
    assert (await run(function, client=Listener(), nested=nested)).text == "hanako support inner:1"
    assert heard == [(1, 2, None)]


async def test_a_thread_that_outlives_its_call_calls_nothing_more():
    started, release, finished, called = *(threading.Event() for _ in range(3)), []

    def slow(context: Context):
        started.set()
        release.wait(60)
        try:
            context.call("inner")
        finally:
            finished.set()

    task = asyncio.create_task(run(slow, nested=lambda *call: called.append(call)))
    await asyncio.to_thread(started.wait, 60)
    task.cancel()
    await asyncio.wait([task])
    release.set()
    await asyncio.to_thread(finished.wait, 60)
    assert called == []


async def test_a_preview_takes_some_of_the_typed_arguments():
    def delete(name: str, days: int = 7): ...

    offer = offer_for(delete, preview=lambda days: f"Older than {days} days.")
    assert (await offer.preview(call_of(offer, {"name": "a"}))).text == "Older than 7 days."
    with pytest.raises(SetupError, match="has no `other`"):
        offer_for(delete, preview=lambda other: "")


@pytest.fixture
def ask():
    def note(folder: str, number: int):
        return {"folder": folder, "number": number}

    def greet(tone: Literal["warm", "cool"], name: str = "you"):
        """Greet.

        Args:
            tone: How.
        """
        return [f"{tone} {name}", {"role": "assistant", "content": "Hello."}]

    source = Functions()
    source.add_resource(note, "notes://{folder}/{number}")
    source.add_resource(lambda: b"\0", "notes://art/logo", name="logo", mime_type="image/png")
    source.add_prompt(greet)
    return lambda method, **params: source.request(method, params, Client())


async def test_resources(ask):
    logo = {"uri": "notes://art/logo", "mimeType": "image/png"}
    assert await ask("resources/list") == {"resources": [logo | {"name": "logo"}]}
    assert (await ask("resources/templates/list"))["resourceTemplates"][0]["name"] == "note"
    assert await ask("resources/read", uri=logo["uri"]) == {"contents": [logo | {"blob": "AA=="}]}
    [note] = (await ask("resources/read", uri="notes://a%20b/7"))["contents"]
    assert note["text"] == '{"folder":"a b","number":7}'
    for uri in ("notes://a/seven", "notes://..%2Fup/7", "other://a"):
        with pytest.raises(ProtocolError):
            await ask("resources/read", uri=uri)


async def test_prompts(ask):
    assert (await ask("prompts/list"))["prompts"][0]["arguments"] == [
        {"name": "tone", "required": True, "description": "How."},
        {"name": "name", "required": False},
    ]
    got = await ask("prompts/get", name="greet", arguments={"tone": "warm", "name": ""})
    said = [(message["role"], message["content"]["text"]) for message in got["messages"]]
    assert said == [("user", "warm you"), ("assistant", "Hello.")]
    argument = {"name": "tone", "value": "W"}
    offered = await ask("completion/complete", ref={"name": "greet"}, argument=argument)
    assert offered["completion"]["values"] == ["warm"]
    with pytest.raises(ProtocolError, match="tone"):
        await ask("prompts/get", name="greet")
