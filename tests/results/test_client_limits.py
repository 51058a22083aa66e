"""What is sent fits what the connected client passes on to its model."""

import json

import pytest

from dogudana import Result, ToolError
from dogudana.core import compact, text_block
from dogudana.text import count_tokens
from tests.support.scripted_source import Scripted, shelf_of
from tests.support.serving import NEW, OLD, connected

pytestmark = pytest.mark.anyio

CLAUDE, CODEX = "claude-code", "codex-mcp-client"
LOG = "".join(f'request {n} for "/orders" was answered in time\n' for n in range(1500))
JAPANESE = "".join(f"{n} 番目の注文は本日発送されました🚚\n" for n in range(1200))


def giving(result, **keys):
    source = Scripted()

    @source.tool(**keys)
    async def read_log(call):
        if isinstance(result, Exception):
            raise result
        return result

    return source


def size(reply, program):
    """The larger of the two forms, as that client measures."""
    blocks = (b["text"] if b["type"] == "text" else compact(b) for b in reply["content"])
    forms = "".join(blocks), compact(reply.get("structuredContent"))
    if program == CODEX:
        return max(len(form.encode()) for form in forms)
    return max(len(form.encode("utf-16-le")) // 2 for form in forms)


async def pages(client, name="read_log", arguments=None):
    replies = [await client.call(name, arguments)]
    while "next_cursor" in (last := replies[-1]["content"][-1].get("text", "")):
        replies.append(await client.call("read_more", {"cursor": json.loads(last)["next_cursor"]}))
    return replies


def first_texts(replies):
    firsts = (reply["content"][0] for reply in replies)
    return "".join(block.get("resource", block)["text"] for block in firsts)


@pytest.mark.parametrize(("program", "era", "limit"), [(CLAUDE, OLD, 50_000), (CODEX, NEW, 11_950)])
@pytest.mark.parametrize("form", ["text", "structured", "resource"])
@pytest.mark.parametrize("text", [LOG, JAPANESE], ids=["en", "ja"])
async def test_every_page_fits_and_none_is_skipped(program, era, limit, form, text):
    result = {
        "text": Result.of(text),
        "structured": Result((text_block(text),), {"content": text}),
        "resource": Result(({"type": "resource", "resource": {"uri": "log:a", "text": text}},)),
    }[form]
    async with shelf_of(giving(result)) as shelf, connected(shelf, era, program=program) as client:
        replies = await pages(client)
    assert len(replies) > 1 and first_texts(replies) == text
    assert all(size(reply, program) <= limit for reply in replies)
    if form == "structured":
        assert "".join(reply["structuredContent"]["content"] for reply in replies) == text


@pytest.mark.parametrize(("program", "limit"), [(CLAUDE, 10_000), (CODEX, 11_950)])
async def test_a_long_error_fits_too(program, limit):
    source = giving(ToolError("FAILED", LOG[:20_000]))
    async with shelf_of(source) as shelf, connected(shelf, OLD, program=program) as client:
        error, *rest = await pages(client)
    assert error["isError"] and size(error, program) <= limit
    assert first_texts(rest) == LOG[:20_000]


@pytest.mark.parametrize(
    ("program", "keys", "settings"),
    [
        ("other", {}, {}),
        (CODEX, {}, {"max_tokens": 25_000}),
        (CODEX, {}, {"tools": {"read_log": {"max_tokens": 30_000}}}),
        (CLAUDE, {"_meta": {"anthropic/maxResultSizeChars": 100_000}}, {}),
    ],
)
async def test_a_larger_limit_that_somebody_chose_holds(program, keys, settings):
    shelf = shelf_of(giving(Result.of(LOG), **keys), **settings)
    async with shelf, connected(shelf, OLD, program=program) as client:
        assert (await client.call("read_log"))["content"] == [text_block(LOG)]


@pytest.mark.parametrize(("max_tokens", "place"), [(500, -1), (5_000, -1), (12_000, 0)])
async def test_a_notice_goes_first_where_the_client_would_drop_it(max_tokens, place):
    shelf = shelf_of(giving(Result.of(LOG)), max_tokens=max_tokens)
    async with shelf, connected(shelf, OLD, program=CODEX) as client:
        blocks = (await client.call("read_log"))["content"]
    assert json.loads(blocks.pop(place)["text"])["has_more"]
    assert LOG.startswith(shown := blocks[0]["text"]) and count_tokens(shown) <= max_tokens
    assert (len(shown) > 12_000) == (place == 0)


@pytest.mark.parametrize("era", [OLD, NEW])
async def test_instructions_that_do_not_fit_can_be_read(era):
    texts = {f"s{n}": f"Start {n}. " + "word " * 300 + f"End {n}." for n in range(1, 5)}
    shelf = shelf_of(*(Scripted(instructions=text) for text in texts.values()))
    async with shelf:
        async with connected(shelf, era) as other:
            assert all(text in other.greeting["instructions"] for text in texts.values())
            everything = await other.call("read_more", {"cursor": "instructions"})
            assert first_texts([everything]) == other.greeting["instructions"]
        async with connected(shelf, era, program=CLAUDE) as client:
            told = client.greeting["instructions"]
            assert len(told) <= 4096 and texts["s1"] in told and texts["s2"] in told
            assert "did not fit here: s3, s4." in told and "Start 4." in told
            read = await pages(client, "read_more", {"cursor": "instructions:s4"})
            assert first_texts(read) == f"# s4\n{texts['s4']}"


async def test_long_instructions_are_paged_and_only_for_their_role():
    source = giving(Result.of(""))
    source.instructions = LOG
    async with shelf_of(source, roles={"guest": {"tools": []}}) as shelf:
        async with connected(shelf, OLD, program=CLAUDE) as client:
            read = await pages(client, "read_more", {"cursor": "instructions"})
        assert len(read) > 1 and first_texts(read) == LOG
        refused = await shelf.call("read_more", {"cursor": "instructions:s1"}, role="guest")
        assert refused.text == "There are no such instructions."
