import asyncio
import json
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from dogudana import Shelf
from dogudana.cli.app import app
from tests.support import ROOT, cli

SERVER = '''
from dogudana import Shelf

shelf = Shelf("notes")

@shelf.tool(risk="read")
def get_note(title: str) -> str:
    """Get a note."""
    return title

@shelf.tool(risk="destructive")
def delete_note(title: str) -> None:
    """Delete a note."""
'''
SERVE = [sys.executable, "-m", "dogudana", "serve", "notes.py"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.py").write_text(SERVER)


def init(*words):
    return CliRunner().invoke(app, ["init", *words])


def entry(*tools, **keys):
    words = ["-S", str(ROOT / "tests/clients/server.py"), "any", *tools]
    return {"command": sys.executable, "args": words, **keys}


def config(**entries):
    Path(".mcp.json").write_text(json.dumps({"mcpServers": entries}))
    return ".mcp.json"


def written():
    return tomllib.loads(Path("shelf.toml").read_text("utf-8"))


def names():
    return {tool["name"] for tool in Shelf.load().export("mcp")["tools"]} - {"read_more"}


async def served(role=None):
    shelf = Shelf.load("shelf.toml")
    async with shelf.catalog:
        return {tool.name: tool.policy.risk for tool in shelf.catalog.tools(role)}


def test_it_declares_no_risk_and_overwrites_nothing():
    first = init("notes.py")
    assert first.exit_code == 0, first.output
    written = Path("shelf.toml").read_text()
    assert "tools" not in tomllib.loads(written)
    assert "# Need a person's yes: delete_note\n" in written
    entry = json.loads(first.stdout)["mcpServers"]["shelf"]
    assert entry["args"][-2:] == ["serve", str(Path("shelf.toml").absolute())]
    assert init("notes.py").exit_code == 2
    assert Path("shelf.toml").read_text() == written


@pytest.mark.anyio
async def test_a_config_becomes_the_same_tools_without_its_secrets(monkeypatch):
    monkeypatch.setenv("OTHER", "swordfish")
    env = {"NOTES_TOKEN": "hunter2", "SECOND": "${OTHER}"}
    entry = {"command": SERVE[0], "args": SERVE[1:], "env": env, "excludeTools": ["delete_note"]}
    Path(".mcp.json").write_text(json.dumps({"mcpServers": {"notes": entry}}))
    assert init(".mcp.json").exit_code == 2
    assert not Path("shelf.toml").exists()

    result = await asyncio.to_thread(init, ".mcp.json", "--start")
    everything = result.output + Path("shelf.toml").read_text()
    assert "hunter2" not in everything
    assert "swordfish" not in everything
    monkeypatch.setenv("NOTES_TOKEN", "hunter2")
    assert await served() == {"notes_get_note": "read", "notes_read_more": "read"}


@pytest.mark.anyio
async def test_a_command_line_becomes_a_server():
    await asyncio.to_thread(init, "--", *SERVE)
    assert await served("reader") == {"get_note": "read", "read_more": "read"}


def test_the_file_names_the_store_and_offers_to_confine_paths(tmp_path):
    Path("notes.py").write_text(SERVER.replace("title", "path"))
    assert init("notes.py", "--store", "team.db").exit_code == 0
    written = Path("shelf.toml").read_text()
    assert tomllib.loads(written)["store"] == str(tmp_path / "team.db")
    Path("shelf.toml").write_text(written.replace("# within", "within"))
    assert Shelf.load("shelf.toml").settings.servers["notes"].within == tmp_path / "folder"


def test_a_stores_url_is_not_copied():
    result = init("notes.py", "--store", "postgresql://kim:hunter2@127.0.0.1/shelf")
    assert "hunter2" not in result.output + Path("shelf.toml").read_text()
    assert json.loads(result.stdout)["mcpServers"]["shelf"]["env"].keys() == {"DOGUDANA_STORE"}


def test_claude_desktop_is_given_no_variable_to_expand():
    entry = {"command": SERVE[0], "args": SERVE[1:], "env": {"NOTES_TOKEN": "hunter2"}}
    Path("claude_desktop_config.json").write_text(json.dumps({"mcpServers": {"notes": entry}}))
    printed = json.loads(init("claude_desktop_config.json", "--start").stdout)
    assert printed["mcpServers"]["shelf"]["env"] == {"NOTES_TOKEN": "PUT ITS VALUE HERE"}


def test_a_configs_audit_shows_the_names_that_are_served():
    entry = {"command": SERVE[0], "args": SERVE[1:]}
    Path(".mcp.json").write_text(json.dumps({"mcpServers": {"a": entry, "b": entry}}))
    result = CliRunner().invoke(app, ["audit", ".mcp.json", "--start", "--format", "json"])
    report = json.loads(result.stdout)
    assert {"a_get_note", "b_get_note"} <= {tool["name"] for tool in report["tools"]}
    assert "duplicate-name" not in {finding["rule"] for finding in report["findings"]}


def test_a_prefix_is_not_doubled_unless_two_tools_would_share_a_name():
    entries = {
        "git": entry("git_status", "git_log"),
        "hub": entry("hub_status", "read_issue"),
        "two": entry("two_status", "status"),
    }
    assert init(config(**entries), "--start").exit_code == 0
    expected = "git_status git_log hub_status hub_read_issue two_two_status two_status"
    assert names() == set(expected.split())


def test_the_file_is_short_and_a_tools_name_stays_a_comment():
    tools = [f"{verb}_{n}" for verb in ("read", "delete") for n in range(10)]
    entries = {name: entry(*tools, "delete\n[tools.x]") for name in "abcde"}
    assert init(config(**entries), "--start").exit_code == 0
    assert len(Path("shelf.toml").read_text().splitlines()) < 60
    assert written().keys() == {"timeout", "servers", "roles"}


def test_a_server_that_is_down_keeps_its_restrictions():
    down = {"command": "no-such-program", "includeTools": ["a"], "excludeTools": ["b"]}
    result = init(config(down=down), "--start")
    assert "dogudana lock" in result.stderr
    assert "replace down" not in result.stderr
    assert [written()["servers"]["down"][key] for key in ("only", "exclude")] == [["a"], ["b"]]


def test_a_secret_does_not_take_the_name_of_another_in_the_shell(monkeypatch):
    monkeypatch.setenv("HUB_TOKEN", "opens-everything")
    source = config(hub=entry("read_a", env={"HUB_TOKEN": "opens-little"}), b=entry("read_a"))
    assert "HUB_TOKEN_2" in init(source, "--start").stderr
    servers = written()["servers"]
    assert servers["hub"]["env"] == {"HUB_TOKEN": "${HUB_TOKEN_2}"}
    assert servers["b"]["inherit_env"] == ["*", "!HUB_TOKEN_2"]


def test_vs_code_goes_on_prompting_for_its_inputs():
    servers = {"a": entry("read_a", env={"KEY": "${input:a-key}"})}
    Path("mcp.json").write_text(json.dumps({"servers": servers}))
    printed = json.loads(init("mcp.json", "--start").stdout)
    assert printed["servers"]["shelf"]["env"] == {"A_KEY": "${input:a-key}"}


def test_text_that_codex_does_not_expand_is_not_made_a_variable():
    Path("config.toml").write_text('[mcp_servers.a]\ncommand = "x"\nargs = ["${HOME}"]')
    result = init("config.toml", "--start")
    assert (result.exit_code, "would expand its ${HOME}" in result.stderr) == (2, True)


def test_what_the_client_allowed_is_renamed_and_never_loosens_the_shelf():
    Path(".claude").mkdir()
    rules = {"permissions": {"allow": ["mcp__a", "mcp__a_b__read_y"]}}
    Path(".claude/settings.json").write_text(json.dumps(rules))
    said = init(config(a=entry("delete_x"), a_b=entry("read_x", "read_y")), "--start").stderr
    assert '"mcp__shelf__a_delete_x", "mcp__shelf__a_b_read_y", "mcp__shelf__read_more"' in said
    assert "the shelf asks: a_delete_x." in said
    assert Shelf.load().call_sync("a_delete_x").error.code == "APPROVAL_REQUIRED"


def test_the_entry_outlives_the_cache_of_uv(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "uv/archive-v0/x"))
    monkeypatch.setenv("UV", "/opt/uv")
    printed = json.loads(init("notes.py").stdout)["mcpServers"]["shelf"]
    assert [printed["command"], *printed["args"][:3]] == ["/opt/uv", "tool", "run", "--from"]
    assert printed["args"][3].startswith("dogudana @ file:")


def test_update_adds_what_is_new_and_keeps_edits():
    first = entry("read_a", "read_b")
    ours = json.loads(init(config(a=first), "--start").stdout)["mcpServers"]
    edited = Path("shelf.toml").read_text() + '\n# Mine.\n[tools.a_read_a]\nname  = "mine"\n'
    Path("shelf.toml").write_text(edited)
    config(**ours)
    assert "Nothing is new" in init("--update").stderr
    assert Path("shelf.toml").read_text() == edited

    second = entry("read_c", env={"B_TOKEN": "hunter2"})
    config(**ours, a=first | {"excludeTools": ["read_b"]}, b=second)
    asked = init("--update").stderr
    assert ("  b: " in asked, "  a: " in asked, "  shelf: " in asked) == (True, False, False)
    assert "B_TOKEN" in init("--update", "--start").stdout
    assert '# Mine.\n[tools.a_read_a]\nname  = "mine"\n' in Path("shelf.toml").read_text()
    assert written()["servers"]["a"]["inherit_env"] == ["*", "!B_TOKEN"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("B_TOKEN", "hunter2")
        assert names() == {"mine", "b_read_c"}


def test_update_accepts_no_change_in_a_server_that_was_locked():
    init(config(a=entry("read_a")), "--start")
    text = Path("shelf.toml").read_text()
    Path("shelf.toml").write_text(text.replace('"read_a"', '"read_a", "read_new"'))
    assert init(config(a=entry("read_a"), b=entry("read_b")), "--update", "--start").exit_code == 0
    assert Shelf.load().call_sync("a_read_new").error.code == "TOOL_CHANGED"
    assert "Nothing is new" in init("--update").stderr


@pytest.mark.parametrize("command", ["init", "audit"])
def test_each_remark_is_made_once_in_the_chosen_language(command):
    text = json.dumps({"a": entry("read_a", trust=True), "old": {"type": "sse", "url": "x"}})
    Path(".mcp.json").write_text('{"mcpServers": {"a": 1, ' + text[1:] + "}")
    said = cli(command, ".mcp.json", "--start", "--lang", "ja").stderr.splitlines()
    remarks = [line for line in said if line.startswith(".mcp.json")]
    assert [line.isascii() for line in remarks] == [False] * 3
    assert "trust" in remarks[1]


def test_only_narrows_what_the_client_allowed():
    source = config(a=entry("read_a", "read_b", "status", includeTools=["read_a", "status"]))
    assert "matches no tool" in init(source, "--start", "--only", "raed_*").stderr
    assert init(source, "--start", "--only", "read_*").exit_code == 0
    assert names() == {"a_read_a"}


@pytest.mark.parametrize(("only", "count"), [([], 50), (["--only", "tag:even"], 25)])
def test_an_apis_operations_are_shown_by_tag_and_many_are_searched(only, count):
    paths = {
        f"/things{n}": {"get": {"operationId": f"get{n}", "tags": [("even", "odd")[n % 2]]}}
        for n in range(50)
    }
    spec = {"openapi": "3.1.0", "servers": [{"url": "http://127.0.0.1:9"}], "paths": paths}
    Path("shop.json").write_text(json.dumps(spec))
    assert '"tag:even": 25 tools' in init("shop.json", *only).stderr
    assert written().get("discovery") == (None if only else "search")
    assert len(asyncio.run(served())) == count
