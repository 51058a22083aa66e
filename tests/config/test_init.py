import asyncio
import json
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

from dogudana import Shelf
from dogudana.cli.app import app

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


async def served(role=None):
    shelf = Shelf.load("shelf.toml")
    async with shelf.catalog:
        return {tool.name: tool.policy.risk for tool in shelf.catalog.tools(role)}


def test_it_writes_risks_and_a_reader_and_overwrites_nothing():
    first = init("notes.py")
    assert first.exit_code == 0, first.output
    written = Path("shelf.toml").read_text()
    assert tomllib.loads(written)["tools"]["delete_note"] == {}
    confirmed = tomllib.loads(written.replace("# risk =", "risk ="))
    assert confirmed["tools"]["delete_note"] == {"risk": "destructive"}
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
