"""The reference servers through `dogudana serve`, driven by the official clients."""

import asyncio
import json
import os
import shutil
import subprocess
import sys

import psutil
import pytest
from mcp import Client, StdioServerParameters, types

from tests.support import DOGUDANA, need
from tests.support.node import FOLDER, node, program
from tests.support.upstreams import Faulty, is_gone, until

pytestmark = pytest.mark.anyio


def environment():
    return {"DOGUDANA_STORE": os.environ["DOGUDANA_STORE"]}


async def typescript(command, calls, root=None):
    plan = {"command": command, "env": environment(), "root": root, "calls": calls}
    script = [node(), FOLDER / "client.js", json.dumps(plan)]
    return json.loads(await asyncio.to_thread(subprocess.check_output, script, timeout=240))


def python(mode):
    """Does what tests/node/client.js does."""

    async def drive(command, calls, root=None):
        progress = []

        async def note(done, total, message):
            progress.append(done)

        async def elicit(context, params):
            return types.ElicitResult(action="accept", content={"name": "Ann"})

        async def sample(context, params):
            said = types.TextContent(type="text", text="A sampled reply")
            return types.CreateMessageResult(role="assistant", model="scripted", content=said)

        async def roots(context):
            return types.ListRootsResult(roots=[types.Root(uri=root)])

        async with Client(
            StdioServerParameters(command=command[0], args=command[1:], env=environment()),
            mode=mode,
            elicitation_callback=elicit,
            sampling_callback=sample,
            list_roots_callback=root and roots,
        ) as client:
            tools = (await client.list_tools()).tools
            results = [await client.call_tool(*call, progress_callback=note) for call in calls]
            resources = (await client.list_resources()).resources
            read = (await client.read_resource(resources[0].uri)).contents if resources else []
            prompts = (await client.list_prompts()).prompts
        seen = {"tools": tools, "results": results, "prompts": prompts, "read": read}
        return {"progress": progress} | {
            kind: [
                model.model_dump(by_alias=True, mode="json", exclude_none=True) for model in each
            ]
            for kind, each in seen.items()
        }

    return drive


def git_server():
    need(shutil.which("git"), "git")
    return [need(shutil.which("mcp-server-git"), "mcp-server-git")]


def shelf_file(folder, **servers):
    entries = (
        f"[servers.{name}]\ncommand = {json.dumps(command)}\nargs = {json.dumps(args)}\n"
        for name, (command, *args) in servers.items()
    )
    memory = f"[servers.memory.env]\nMEMORY_FILE_PATH = {json.dumps(str(folder / 'graph'))}\n"
    text = "".join(['approval = "off"\n', *entries, memory * ("memory" in servers)])
    (folder / "shelf.toml").write_text(text, "utf-8")
    return str(folder / "shelf.toml")


def text_of(result):
    return "\n".join(block.get("text", "") for block in result["content"])


@pytest.mark.parametrize(
    "drive", [python("legacy"), python("auto"), typescript], ids=["old", "new", "typescript"]
)
async def test_four_servers_on_one_shelf(tmp_path, drive):
    repo = tmp_path / "repo"
    shelf = shelf_file(
        tmp_path,
        everything=program("server-everything"),
        files=[*program("server-filesystem"), str(repo)],
        memory=program("server-memory"),
        git=git_server(),
    )
    subprocess.run(["git", "init", "-q", repo], check=True)
    note = str(repo / "メモ.txt")
    tea = {"name": "Tea", "entityType": "drink", "observations": ["緑"]}
    calls = {
        "write_file": {"path": note, "content": "こんにちは"},
        "read_text_file": {"path": note},
        "get_file_info": {"path": shelf},
        "git_add": {"repo_path": str(repo), "files": ["."]},
        "git_status": {"repo_path": str(repo)},
        "create_entities": {"entities": [tea]},
        "read_graph": {},
        "get-sum": {"a": "two"},
        "get-tiny-image": {},
        "get-resource-links": {"count": 2},
        "trigger-long-running-operation": {"duration": 0.6, "steps": 3},
        "trigger-elicitation-request": {},
        "trigger-sampling-request": {"prompt": "Hello"},
    }
    seen = await drive([*DOGUDANA, "serve", shelf], [*calls.items()])
    results = dict(zip(calls, seen["results"], strict=True))
    failures = {name: json.loads(text_of(r)) for name, r in results.items() if r.get("isError")}
    assert {name: (each["error"], each["category"]) for name, each in failures.items()} == {
        "get_file_info": ("TOOL_FAILED", "permission"),
        "get-sum": ("INVALID_ARGUMENTS", "validation"),
    }
    assert calls.keys() <= {tool["name"] for tool in seen["tools"]}
    assert results["read_text_file"]["structuredContent"] == {"content": "こんにちは"}
    assert "new file" in text_of(results["git_status"])
    assert results["read_graph"]["structuredContent"]["entities"] == [tea]
    assert "image" in [block["type"] for block in results["get-tiny-image"]["content"]]
    assert results["get-resource-links"]["content"][-1]["type"] == "resource_link"
    # Both clients may drop a step that arrives together with the result.
    assert seen["progress"][:2] == [1, 2]
    assert "Name: Ann" in text_of(results["trigger-elicitation-request"])
    assert "A sampled reply" in text_of(results["trigger-sampling-request"])
    assert "simple-prompt" in [prompt["name"] for prompt in seen["prompts"]]
    assert seen["read"][0]["text"]


async def test_a_sole_clients_roots_reach_a_server_that_asks_at_its_start(tmp_path):
    (tmp_path / "project").mkdir()
    shelf = shelf_file(
        tmp_path, everything=program("server-everything"), files=program("server-filesystem")
    )
    calls = [
        ("trigger-long-running-operation", {"duration": 1, "steps": 1}),
        ("get-roots-list", {}),
        ("list_allowed_directories", {}),
    ]
    seen = await typescript([*DOGUDANA, "serve", shelf], calls, (tmp_path / "project").as_uri())
    assert all("project" in text_of(result) for result in seen["results"][1:])


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
async def test_sigterm_leaves_no_server_or_child_behind(tmp_path):
    faulty = Faulty(tmp_path)
    arguments = [*DOGUDANA[1:], "serve", shelf_file(tmp_path, faulty=faulty.command_line)]
    launch = StdioServerParameters(command=DOGUDANA[0], args=arguments, env=environment())
    async with Client(launch) as client:
        child = int((await client.call_tool("spawn", {})).content[0].text)
        [server] = faulty.events("started")
        psutil.Process(server).parent().terminate()
        await until(lambda: is_gone(server) and is_gone(child))
