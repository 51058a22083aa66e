"""Resources and prompts of several sources, under a role."""

import asyncio
import re
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana.core import Client, ProtocolError, Role, UnreachableError
from dogudana.mcp.server.resources import PROMPTS, RESOURCES, TEMPLATES, Resources, may_name
from tests.support.scripted_source import Scripted, shelf_of
from tests.support.serving import OLD, connected

pytestmark = pytest.mark.anyio

ANYONE, NOBODY = Role(), Client()
PUBLIC = Role(resources=("docs://public/*",), prompts=("a_*",))


def holding(label, uris=(), templates=(), prompts=(), unlisted=()):
    def read(params, _):
        uri = params["uri"]
        if uri in (*uris, *unlisted) or any(uri.startswith(t.split("{")[0]) for t in templates):
            return {"contents": [{"uri": uri, "text": label}]}
        return ProtocolError(-32602, "Resource not found", {"uri": uri})

    return Scripted(
        {
            "resources/list": {"resources": [{"uri": u, "name": u, "x-by": label} for u in uris]},
            "resources/templates/list": {
                "resourceTemplates": [{"uriTemplate": t} for t in templates]
            },
            "resources/read": read,
            "resources/subscribe": {},
            "prompts/list": {"prompts": [{"name": name} for name in prompts]},
            "prompts/get": lambda params, _: {"by": label} | params,
            "completion/complete": lambda params, _: {"by": label} | params,
        }
    )


def library_of(sources, **settings):
    shelf = shelf_of(**settings)
    shelf.catalog.sources.update(sources)
    return Resources(shelf.catalog, "en")


async def reader_of(library, uri, role=ANYONE):
    return (await library.read(uri, role, NOBODY))["contents"][0]["text"]


async def refusal(request):
    with pytest.raises(ProtocolError) as caught:
        await request
    return caught.value.code, caught.value.message, caught.value.data


async def test_each_uri_goes_to_the_server_that_has_it():
    a = holding("a", ["x://both", "x://a"], ["x://users/{id}"])
    b = holding("b", ["x://both", "x://users/me"], ["y://{+path}"], unlisted=["z://linked"])
    library = library_of({"a": a, "b": b})
    listed = await library.entries(RESOURCES, ANYONE, NOBODY)
    assert [(entry["uri"], entry["x-by"]) for entry in listed] == [
        ("x://both", "a"),
        ("x://a", "a"),
        ("x://users/me", "b"),
    ]
    holders = {"x://both": "a", "x://users/7": "a", "x://users/me": "b", "y://p/q": "b"}
    assert {uri: await reader_of(library, uri) for uri in holders} == holders
    assert ("resources/read", {"uri": "y://p/q"}) not in a.asked
    assert await reader_of(library, "z://linked") == "b"
    assert (await refusal(library.read("z://none", ANYONE, NOBODY)))[0] == -32602


async def test_a_resource_that_moved_is_found_after_the_change_is_announced():
    sources = {"a": holding("a", ["x://1"]), "b": holding("b")}
    library = library_of(sources)
    assert await reader_of(library, "x://1") == "a"
    sources["a"].answers, sources["b"].answers = (
        holding("a").answers,
        holding("b", ["x://1"]).answers,
    )
    library.forget("a")
    assert await reader_of(library, "x://1") == "b"


async def test_prompts_take_their_servers_prefix_and_suffix():
    sources = {"a": holding("a", prompts=["plan"]), "b": holding("b", prompts=["plan", "a_other"])}
    library = library_of(sources, servers={"a": {"command": "-", "prefix": "a_", "suffix": "_v1"}})
    names = [entry["name"] for entry in await library.entries(PROMPTS, ANYONE, NOBODY)]
    assert names == ["a_plan_v1", "plan", "a_other"]
    got = await library.prompt("a_plan_v1", {"city": "奈良"}, ANYONE, NOBODY)
    assert got == {"by": "a", "name": "plan", "arguments": {"city": "奈良"}}
    assert (await library.prompt("a_other", None, ANYONE, NOBODY))["by"] == "b"
    assert (await refusal(library.prompt("a_none_v1", None, ANYONE, NOBODY)))[0] == -32602
    ref, argument = {"type": "ref/prompt", "name": "a_plan_v1"}, {"name": "city", "value": "な"}
    completed = await library.complete({"ref": ref, "argument": argument}, ANYONE, NOBODY)
    assert completed == {"by": "a", "ref": ref | {"name": "plan"}, "argument": argument}


async def test_a_role_learns_nothing_of_what_it_may_not_have():
    source = holding(
        "a",
        ["docs://public/a", "docs://secret/b"],
        ["docs://public/{name}", "docs://secret/{name}"],
        ["a_ok", "hidden"],
    )
    library = library_of({"a": source})
    seen = [await library.entries(kind, PUBLIC, NOBODY) for kind in (RESOURCES, TEMPLATES, PROMPTS)]
    assert list(map(len, seen)) == [1, 1, 1] and not {"secret", "hidden"} & set(
        re.findall(r"\w+", str(seen))
    )
    assert await reader_of(library, "docs://public/z", PUBLIC) == "a"
    source.asked.clear()

    def completing(ref, value="", **context):
        params = {"ref": ref, "argument": {"name": "name", "value": value}}
        return library.complete(params | {"context": {"arguments": context}}, PUBLIC, NOBODY)

    public = {"type": "ref/resource", "uri": "docs://public/{name}"}
    for request in (
        library.read("docs://secret/b", PUBLIC, NOBODY),
        library.read("docs://public/../secret/b", PUBLIC, NOBODY),
        library.subscribe("docs://secret/b", PUBLIC, NOBODY),
        completing(public | {"uri": "docs://secret/{name}"}),
        completing(public, "../"),
        completing(public, folder=".."),
    ):
        assert (await refusal(request))[:2] == (-32602, "Resource not found")
    for request in (
        library.prompt("hidden", None, PUBLIC, NOBODY),
        completing({"type": "ref/prompt", "name": "hidden"}),
    ):
        assert (await refusal(request))[1] == "Unknown prompt: hidden"
    assert source.asked == []


async def test_children_outside_the_role_are_taken_out_of_a_read():
    children = [{"uri": "docs://public/a", "text": "a"}, {"uri": "docs://secret/b", "text": "b"}]
    library = library_of({"a": Scripted({"resources/read": {"contents": children}})})
    assert await library.read("docs://public/all", PUBLIC, NOBODY) == {"contents": children[:1]}


@given(
    st.sampled_from(["..", "%2e%2E", ".%2e", ".\t.", ".. "]),
    st.sampled_from(["/", "\\", "%2f", "%5C"]),
    st.integers(0, 6),
)
def test_no_spelling_of_a_parent_folder_gets_out_of_a_pattern(parent, separator, encodings):
    escape = f"x{separator}{parent}{separator}secret"
    for _ in range(encodings):
        escape = quote(escape, safe="")
    assert not may_name(PUBLIC, f"docs://public/{escape}")
    assert may_name(ANYONE, f"docs://public/{escape}")


@pytest.mark.parametrize(
    ("pattern", "uri", "allowed"),
    [
        ("file:///*.md", "file:///a..b/%E6%97%A5.md", True),
        ("file:///*.md", "file:///secret.env#.md", False),
        ("file:///*.md", "file:///secret.env?.md", False),
        ("logs://api/*", "logs://api/today?level=error", True),
        ("db://rows?table=public_*", "db://rows?table=public_news", True),
    ],
)
def test_patterns_are_matched_against_what_the_uri_names(pattern, uri, allowed):
    assert may_name(Role(resources=(pattern,)), uri) is allowed


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (UnreachableError("it exited", sent=False), "it exited"),
        (lambda *_: asyncio.sleep(60), "within 0.05 s"),
    ],
)
async def test_a_failing_server_is_named_and_hides_no_other(fault, reason, caplog):
    broken, sound = holding("a", ["x://a"]), holding("b", ["x://b"], unlisted=["x://a"])
    library = library_of({"a": broken, "b": sound}, timeout=0.05)
    assert await reader_of(library, "x://a") == "a"
    broken.answers = dict.fromkeys(broken.answers, fault)
    assert [e["uri"] for e in await library.entries(RESOURCES, ANYONE, NOBODY)] == ["x://b"]
    assert reason in caplog.text
    assert await reader_of(library, "x://b") == "b"
    for uri in ("x://a", "x://unlisted"):
        code, message, _ = await refusal(library.read(uri, ANYONE, NOBODY))
        assert code == -32603 and "server a" in message and reason in message


async def test_file_resources_are_confined_as_a_servers_tools_are(tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    inside, denied, outside = (
        p.as_uri() for p in (folder / "a.md", folder / ".env", tmp_path / "b")
    )
    everything = [{"uri": uri, "name": "x", "text": "x"} for uri in (inside, denied, outside)]
    answers = {
        "resources/list": {"resources": everything},
        "resources/read": {"contents": everything},
    }
    source = Scripted(answers)
    server = {"command": "x", "within": str(folder), "deny": [".env"]}
    async with shelf_of(source, servers={"s1": server}) as shelf, connected(shelf, OLD) as client:
        for uri in (denied, outside, f"{folder.as_uri()}/%2e%2e/b"):
            assert (await client.error("resources/read", uri=uri))[
                "message"
            ] == "Resource not found"
        assert "resources/read" not in dict(source.asked)
        read = await client.result("resources/read", uri=folder.as_uri())
        listed = await client.result("resources/list")
    assert read["contents"] == listed["resources"] == everything[:1]
