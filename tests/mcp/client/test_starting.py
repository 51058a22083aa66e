"""Launching a stdio server, finding its era and listing its tools."""

import os
import subprocess
import sys

import pytest
from mcp.os.win32 import utilities as jobs
from opentelemetry import trace

from dogudana.mcp.client import listing
from dogudana.mcp.client import upstream as module
from dogudana.text import SetupError
from tests.support.upstreams import Faulty, Tried, is_gone

pytestmark = pytest.mark.anyio


def page(*names, **rest):
    return {"tools": [{"name": name} for name in names]} | rest


@pytest.mark.parametrize(
    ("options", "launches"),
    [
        ({}, 1),
        ({"server/discover": "ignore"}, 1),
        ({"server/discover": "crash"}, 2),
        ({"boot": 2}, 1),
    ],
)
async def test_an_old_server_works_however_it_takes_discovery(tmp_path, options, launches):
    async with Faulty(tmp_path, options) as upstream:
        assert await upstream.value("pid") == upstream.events("started")[-1]
        assert len(upstream.events("started")) == launches


@pytest.mark.parametrize(
    ("pages", "remark"),
    [
        ({"first": page("a", nextCursor=""), "": page(nextCursor="2"), "2": page("b")}, ""),
        ({"first": page("a", nextCursor="1"), "1": page("b", nextCursor="1")}, "no last page"),
        ({"first": page(*"ab", nextCursor="1"), "1": page(*"ab", nextCursor="2")}, "no last page"),
        ({"first": page(*"ab", nextCursor="gone")}, "later page"),
        ({"first": {"tools": [None, {"name": "a"}, "junk", {"name": "b"}]}}, "not an object"),
    ],
)
async def test_every_page_is_read_once_and_junk_hides_nothing(tmp_path, caplog, pages, remark):
    async with Faulty(tmp_path, {"pages": pages}) as upstream:
        assert upstream.names == ["a", "b"]
    assert remark in caplog.text if remark else not caplog.text


async def test_endless_pages_end():
    async def send(method, params):
        number = params.get("cursor", 0) + 1
        return page(f"t{number}", nextCursor=number)

    remarks = []
    assert len(await listing.whole_list("tools/list", send, remarks.append)) == listing.MAX_PAGES
    assert [remark.phrase for remark in remarks] == [listing.NO_LAST_PAGE]


async def test_a_definition_that_nests_too_deep_is_named_and_the_rest_are_kept(tmp_path, caplog):
    schema = {}
    for _ in range(300):
        schema = {"items": schema}
    tools = [{"name": "deep", "inputSchema": schema}, {"name": "flat"}]
    async with Faulty(tmp_path, {"pages": {"first": {"tools": tools}}}) as upstream:
        assert upstream.names == ["flat"]
    assert "deep in tools/list nests deeper" in caplog.text


async def test_junk_on_standard_output_is_passed_over_with_one_remark(tmp_path, caplog):
    async with Faulty(tmp_path, {"banner": 'Welcome!\n\n{"level": "info"}\n[1]\n'}) as upstream:
        line = 'more junk\n\xff\xfe\n{"jsonrpc":"2.0","id":ID,"result":{"content":[]}}\r\n'
        assert (await upstream.call("raw", line=line)).ok
    [remark] = caplog.messages
    assert remark.startswith("Server faulty:") and remark.endswith("The first: Welcome!")


async def test_a_server_gets_its_own_variables_and_folder_but_not_ours(tmp_path, monkeypatch):
    monkeypatch.setenv("OUR_API_KEY", "ours")
    async with Faulty(tmp_path, env={"COLOUR": "藍"}, cwd=tmp_path) as upstream:
        found = await upstream.value("environment")
    assert found["cwd"] == str(tmp_path.resolve())
    assert (found["env"]["COLOUR"], found["env"]["PATH"]) == ("藍", os.environ["PATH"])
    assert "OUR_API_KEY" not in found["env"]


async def test_a_trace_goes_on_to_the_server(tmp_path):
    span = trace.NonRecordingSpan(trace.SpanContext(0xABC, 0xDEF, is_remote=True))
    async with Faulty(tmp_path) as upstream:
        with trace.use_span(span):
            await upstream.call("pid")
    assert upstream.events("params")[-1]["_meta"]["traceparent"].startswith(f"00-{0xABC:032x}-")


def test_the_sdk_still_has_the_job_objects_that_only_windows_would_miss():
    used = {"_create_job_object", "_maybe_assign_process_to_job", "close_process_job"}
    assert used <= vars(jobs).keys()


async def failure_of(upstream):
    with pytest.raises(SetupError) as raised:
        async with upstream:
            pass
    return raised.value


async def test_a_failed_start_shows_the_last_lines_of_standard_error_masked(tmp_path):
    words = "".join(f"line {n}\n" for n in range(99)) + "bad key $SHOP_KEY for $DATABASE"
    env = {"SHOP_KEY": "hunter2", "DATABASE": "postgres://me:swordfish@db/shop"}
    error = await failure_of(Faulty(tmp_path, {"last_words": words}, env=env))
    assert str(error).startswith("Server faulty did not start. It exited with status 1.")
    assert str(error).endswith("  line 98\n  bad key <SHOP_KEY> for <DATABASE>")
    assert "line 50" not in str(error)
    assert "終了コード 1" in error.message.say("ja")


async def test_what_cannot_be_launched_is_named_with_its_cure(tmp_path):
    missing = await failure_of(Tried("files", command="no-such-program"))
    assert "files did not start. The program no-such-program was not found. Install" in str(missing)
    assert "Create it" in str(await failure_of(Faulty(tmp_path, cwd=tmp_path / "nowhere")))
    (script := tmp_path / "server.txt").touch()
    assert "can't be run" in str(await failure_of(Tried("files", command=str(script))))


@pytest.mark.parametrize(
    "error",
    [{"data": {"supported": ["2024-11-05", "2025-03-26"]}}, {"message": "I speak 2025-03-26."}],
)
async def test_a_refused_handshake_is_tried_with_a_version_that_the_server_names(tmp_path, error):
    async with Faulty(tmp_path, {"initialize": {"only": "2025-03-26", "error": error}}) as upstream:
        assert (await upstream.call("pid")).ok
    assert upstream.events("method").count("initialize") == 2


async def test_a_server_that_refuses_even_its_own_version_is_quoted(tmp_path):
    refusal = {"only": "none", "error": {"data": ["2025-03-26"]}}
    said = await failure_of(Faulty(tmp_path, {"initialize": refusal}))
    assert "It answered: Unsupported version" in str(said)


async def test_a_server_that_never_answers_is_given_up_and_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "START_SECONDS", 2)
    upstream = Faulty(tmp_path, {"boot": 600})
    assert "no answer in 2 s" in str(await failure_of(upstream))
    assert all(map(is_gone, upstream.events("started")))


def test_making_an_upstream_imports_nothing_heavy():
    script = (
        "import sys; from dogudana.mcp.client import Upstream; Upstream('a', command='b'); "
        "print(*{'mcp', 'httpx2', 'sqlalchemy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
