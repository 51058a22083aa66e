"""Whatever worked or was forbidden in a real client still does, or is, after `init`."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomlkit

from tests.clients.server import LOG
from tests.clients.session import PORT
from tests.support import DOGUDANA, need

HERE = Path(__file__).parent
TOOLS = {
    "notes": ["read_note", "read_log", "read_diary", "update_note", "delete.all"],
    "git": ["git_status", "git_commit"],
    "old": ["read_archive"],
}
CALLS = [(server, tool.replace(".", "_")) for server, tools in TOOLS.items() for tool in tools]
SHELL = {"SEEN_PROFILE": "readonly", "SEEN_OTHER": "other"}
SECRET = "hunter2-hunter2"


def entry(server, **keys):
    arguments = ["-S", str(HERE / "server.py"), server, *TOOLS[server]]
    return {"command": sys.executable, "args": arguments, **keys}


def program(pattern):
    what = "`npm install --ignore-scripts` in tests/clients"
    return str(need(next(HERE.glob(f"node_modules/{pattern}"), None), what))


class ClaudeCode:
    config = ".mcp.json"

    def __init__(self):
        self.command = [program("@anthropic-ai/claude-code-linux-*/claude"), "-p", "Go."]
        self.env = {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{PORT}",
            "ANTHROPIC_API_KEY": "fake",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ENABLE_TOOL_SEARCH": "false",
        }
        self.servers = {name: entry(name, alwaysLoad=True) for name in TOOLS}
        self.servers["notes"]["env"] = {"SEEN_TOKEN": SECRET}
        self.allow = ["mcp__notes", "mcp__git__git_status", "mcp__old"]

    def save(self):
        rules = {"deny": ["mcp__notes__delete_all"], "ask": ["mcp__notes__read_diary"]}
        local = {"disabledMcpjsonServers": ["old"], "env": {"SEEN_REGION": "eu-west-1"}}
        write(".mcp.json", json.dumps({"mcpServers": self.servers}))
        write(".claude/settings.json", json.dumps({"permissions": rules}))
        write(".claude/settings.local.json", json.dumps(local))
        write("home/.claude/settings.json", json.dumps({"permissions": {"allow": self.allow}}))

    def follow(self, advice):
        self.servers |= json.loads(advice["entry"])["mcpServers"]
        self.allow += advice["allow"]


class Codex:
    config = "home/.codex/config.toml"

    def __init__(self):
        self.command = [program("@openai/codex-linux-*/vendor/*/*/codex"), "exec"]
        self.command += ["--skip-git-repo-check", "Go."]
        self.env = {}
        self.servers = {
            "notes": entry(
                "notes",
                required=True,
                env={"SEEN_TOKEN": SECRET, "SEEN_REGION": "eu-west-1"},
                env_vars=["SEEN_PROFILE", "SEEN_UNSET"],
                disabled_tools=["delete.all"],
                default_tools_approval_mode="approve",
                tools={"read_diary": {"approval_mode": "prompt"}},
            ),
            "git": entry("git", required=True, enabled_tools=["git_status"]),
            "old": entry("old", enabled=False),
        }

    def save(self):
        model = {"name": "test", "base_url": f"http://127.0.0.1:{PORT}/v1", "wire_api": "responses"}
        settings = {
            "model": "gpt-5.4",
            "model_provider": "test",
            "model_providers": {"test": model},
            "analytics": {"enabled": False},
            "check_for_update_on_startup": False,
            "features": {"apps": False, "plugins": False},
            "mcp_servers": self.servers,
        }
        write(self.config, tomlkit.dumps(settings))

    def follow(self, advice):
        self.servers |= tomllib.loads(advice["entry"])["mcp_servers"]


def write(file, text):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(text, encoding="utf-8")


def confined(command, env, job=""):
    """With an empty home, and loopback as the only network."""
    done = subprocess.run(
        [shutil.which("unshare"), "-rn", *command],
        input=job,
        env=env,
        capture_output=True,
        encoding="utf-8",
        timeout=240,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout)


def session(client, env, name_of):
    client.save()
    write("ran.txt", "")
    names = {name_of(*call): call for call in CALLS}
    job = {"command": client.command, "env": env | client.env, "calls": list(names)}
    sent = confined([sys.executable, str(HERE / "session.py")], env, json.dumps(job))
    ran = map(json.loads, Path("ran.txt").read_text("utf-8").splitlines())
    return SimpleNamespace(
        tools={names.get(name, name) for name in sent["tools"]},
        ran={(server, tool): seen for server, tool, seen in ran},
        lines=re.findall(r"\d{5} 記録[ a-z]+longer", "".join(sent["results"])),
    )


@pytest.mark.parametrize("kind", [ClaudeCode, Codex])
def test_a_client_gets_the_same_through_the_shelf(kind, tmp_path, monkeypatch):
    can_confine = shutil.which("unshare") and not subprocess.call(["unshare", "-rn", "true"])
    need(can_confine, "`unshare -rn`, to keep the clients off the network")
    client = kind()
    monkeypatch.chdir(tmp_path)
    env = SHELL | {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path / "home")}
    direct = session(client, env, lambda server, tool: f"mcp__{server}__{tool}")

    advice = confined([*DOGUDANA, "init", client.config, "--start", "--format", "json"], env)
    assert advice["replaces"] == ["notes", "git"]
    assert SECRET not in Path("shelf.toml").read_text("utf-8") + json.dumps(advice)
    for name in advice["replaces"]:
        del client.servers[name]
    client.follow(advice)
    write("click.py", "raise SystemExit('The project was imported.')")
    env |= dict.fromkeys(advice["variables"], SECRET) | {"PYTHONPATH": "."}
    served = session(
        client, env, lambda server, tool: f"mcp__shelf__{server}_{tool.removeprefix('git_')}"
    )

    assert {("notes", "read_diary"), ("git", "git_status")} < direct.tools
    assert direct.tools.isdisjoint([("notes", "delete_all"), ("old", "read_archive")])
    assert served.tools == direct.tools | {"mcp__shelf__read_more"}

    ran = [tool for _, tool in direct.ran]
    assert ran == ["read_note", "read_log", "update_note", "git_status"]
    expected = {"SEEN_PROFILE": "readonly", "SEEN_TOKEN": SECRET, "SEEN_REGION": "eu-west-1"}
    assert expected.items() <= direct.ran["notes", "read_note"].items()
    assert served.ran == direct.ran

    assert 0 < len(direct.lines) < len(LOG.splitlines())
    assert served.lines == LOG.splitlines()
