"""What `shelf.handle` sends back is valid, whatever the tool returned."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana import Result
from dogudana.providers.calls import read_call
from tests.support import images
from tests.support.images import block, png

CALLS = {
    "anthropic": {"type": "tool_use", "id": "c", "name": "look", "input": {}},
    "responses": {"type": "function_call", "call_id": "c", "name": "look", "arguments": "{}"},
    "gemini": {"functionCall": {"name": "look", "args": {}}},
    "interactions": {"type": "function_call", "id": "c", "name": "look", "arguments": {}},
    "bedrock": {"toolUse": {"toolUseId": "c", "name": "look", "input": {}}},
}


def reply(provider, *blocks):
    return read_call(CALLS[provider], []).reply(Result(blocks))


def types_shown(*blocks):
    content = reply("anthropic", *blocks)["content"]
    parts = content if isinstance(content, list) else []
    return [part["source"]["media_type"] for part in parts if part["type"] == "image"]


@pytest.mark.parametrize("provider", CALLS)
@pytest.mark.parametrize("label", ["image/jpeg", "image/jpg", "application/octet-stream"])
def test_an_image_goes_under_the_type_of_its_bytes(provider, label):
    sent = json.dumps(reply(provider, block(png(), label)), default=len)
    assert ("png" in sent, label in sent, "shown" in sent) == (True, False, False)


@pytest.mark.parametrize(
    ("make", "media_type"),
    [
        (png, "image/png"),
        (images.jpeg, "image/jpeg"),
        (images.gif, "image/gif"),
        (images.webp_lossy, "image/webp"),
        (images.webp_lossless, "image/webp"),
        (images.webp_extended, "image/webp"),
    ],
)
def test_anthropic_gets_no_side_above_8000(make, media_type):
    sizes = [(8000, 2), (2, 8000), (8001, 2), (2, 8001)]
    assert [types_shown(block(make(*size))) for size in sizes] == [[media_type]] * 2 + [[]] * 2


@pytest.mark.parametrize("provider", CALLS)
@pytest.mark.parametrize("data", [b"<svg/>", b"", png()[:40], images.gif(0, 0), b"\xff\xd8\xff"])
def test_what_is_no_image_is_named_instead(provider, data):
    assert '\\"shown\\":false' in json.dumps(reply(provider, block(data)))


def test_each_provider_has_its_own_size_limit():
    large = block(png(padding=4_000_000))
    named = [each for each in CALLS if "shown" in json.dumps(reply(each, large), default=len)]
    assert named == ["anthropic", "bedrock"]


def test_many_images_must_be_small_and_a_hundred_are_the_most():
    assert len(types_shown(*[block(png())] * 101)) == 100
    assert len(types_shown(block(png(2001)), *[block(png())] * 30)) == 20


@pytest.mark.parametrize("text", ["", " \n"])
def test_no_text_is_blank(text):
    blank = {"type": "text", "text": text}
    assert reply("anthropic", blank)["content"].strip()
    assert reply("interactions", blank)["result"].strip()
    assert reply("bedrock", blank)["toolResult"]["content"][0]["text"].strip()
    for provider, key in [
        ("anthropic", "content"),
        ("responses", "output"),
        ("interactions", "result"),
    ]:
        (only,) = reply(provider, blank, block(png()))[key]
        assert "image" in only["type"]


@given(
    st.sampled_from([png(), images.jpeg(), images.gif(), images.webp_extended()]),
    st.integers(0, 40),
    st.binary(max_size=20),
)
def test_a_damaged_image_is_shown_or_named(whole, kept, rest):
    damaged = block(whole[:kept] + rest)
    assert types_shown(damaged) or '"shown":false' in reply("anthropic", damaged)["content"]
