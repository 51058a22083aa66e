"""What each client forbids holds when its config is served, and in the file that `init` writes."""

import json
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import tomlkit
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from dogudana import Shelf
from dogudana.cli.app import app
from dogudana.config.clients.restrictions import after
from tests.support import ROOT

TOOLS = {"read_a", "read_b", "read.c"}
SERVER = ROOT / "tests/clients/server.py"
ENTRY = {"command": sys.executable, "args": ["-S", str(SERVER), "notes", *sorted(TOOLS)]}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(variable, raising=False)


def write(files):
    """Returns the first, which is the config."""
    for name, content in files.items():
        file = Path(name).expanduser()
        file.parent.mkdir(parents=True, exist_ok=True)
        dumps = {".toml": tomlkit.dumps, ".md": str}.get(file.suffix, json.dumps)
        file.write_text(dumps(content).replace("HERE", Path.cwd().as_posix()), encoding="utf-8")
    return next(iter(files))


def config(root="mcpServers", **keys):
    return {root: {"notes": ENTRY | keys}}


def claude(file, settings):
    return {".mcp.json": config(), file: settings}


def permissions(**rules):
    return claude(".claude/settings.json", {"permissions": rules})


def codex(**keys):
    return {".codex/config.toml": config("mcp_servers", **keys)}


def gemini(*rules, **settings):
    return {
        ".gemini/settings.json": config(),
        "~/.gemini/settings.json": settings,
        "~/.gemini/policies/own.toml": {"rule": list(rules)},
    }


def hook(matcher):
    return claude(".claude/settings.json", {"hooks": {"PreToolUse": [{"matcher": matcher}]}})


def zed(**agent):
    return {".zed/settings.json": config("context_servers") | {"agent": agent}}


def outcomes(source):
    """A letter a tool: it Runs, it Asks, or it is not there."""
    shelf = Shelf.load(source)
    codes = (shelf.call_sync(f"notes_read{end}").error for end in ("_a", "_b", ".c"))
    letters = {"APPROVAL_REQUIRED": "A", "UNKNOWN_TOOL": "-"}
    return "".join(letters[problem.code] if problem else "R" for problem in codes)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (permissions(deny=["mcp__notes__read_c", "mcp__other", "Bash(rm *)"]), "RR-"),
        (permissions(deny=["mcp__*__read_a"], ask=["mcp__notes"], allow=["mcp__notes"]), "-AA"),
        (claude("~/.claude/settings.json", {"permissions": {"ask": ["*_b"]}}), "RAR"),
        (hook("Bash|mcp__.*|mcp__other__.*"), "RRR"),
        (codex(enabled_tools=[]), "---"),
        (codex(enabled_tools=["read_a", "read_b"], disabled_tools=["read_b"]), "R--"),
        (
            codex(
                default_tools_approval_mode="prompt", tools={"read_b": {"approval_mode": "approve"}}
            ),
            "ARA",
        ),
        (
            {
                "~/.codex/config.toml": config("mcp_servers", enabled_tools=["read_a", "read_b"]),
                ".codex/config.toml": {"mcp_servers": {"notes": {"disabled_tools": ["read_a"]}}},
            },
            "-R-",
        ),
        ({".gemini/settings.json": config(includeTools=[])}, "---"),
        (gemini(tools={"exclude": ["read_a", "mcp_notes_read_b", "other__read.c"]}), "--R"),
        (
            gemini(
                {"mcpName": "notes", "toolName": "read_a", "decision": "allow", "priority": 9},
                {"mcpName": "notes", "decision": "deny", "priority": 1},
                {"toolName": "mcp_notes_read_b", "decision": "ask_user", "priority": 5},
            ),
            "RA-",
        ),
        ({"~/.copilot/mcp-config.json": config(tools=["read_b"])}, "-R-"),
        ({"cline_mcp_settings.json": config(disabledTools=["read_b"])}, "R-R"),
        (
            {
                "opencode.json": config("mcp")
                | {"tools": {"notes*": False, "notes_read_a": True}}
                | {"permission": {"bash": {"*": "ask"}, "notes_read_b": "ask"}}
            },
            "RA-",
        ),
        (zed(tool_permissions={"tools": {"mcp:notes:read_a": {"default": "deny"}}}), "-RR"),
        (
            {
                ".cursor/mcp.json": config(),
                ".cursor/cli.json": {"permissions": {"deny": ["Mcp(notes:read_a)"]}},
            },
            "-RR",
        ),
        (
            {
                "plugin/.mcp.json": {"notes": ENTRY},
                "plugin/.claude-plugin/plugin.json": {"name": "kit"},
                ".claude/settings.json": {"permissions": {"deny": ["mcp__plugin_kit_notes__*_a"]}},
            },
            "-RR",
        ),
    ],
)
def test_restrictions_hold(files, expected):
    source = write(files)
    assert outcomes(source) == expected
    assert CliRunner().invoke(app, ["init", source, "--start"]).exit_code == 0
    assert outcomes("shelf.toml") == expected


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({".vscode/mcp.json": config("servers", sandboxEnabled=True)}, "`sandboxEnabled`"),
        ({".mcp.json": config(headersHelper="print-headers")}, "`headersHelper`"),
        (hook("Edit|mcp__notes__read_.*"), "`hooks`"),
        (hook("mcp__.*__read_a"), "`hooks`"),
        (claude(".claude/agents/a.md", "---\ndisallowedTools: mcp__notes\n---\n"), "a.md"),
        (permissions(deny=["mcp__notes__read_a(x:1)"]), "`permissions.deny`"),
        (permissions(deny="mcp__notes"), "`permissions.deny`"),
        (claude(".claude/settings.local.json", {"disabledMcpjsonServers": ["notes"]}), "local"),
        (
            claude("~/.claude.json", {"projects": {"HERE": {"disabledMcpServers": ["notes"]}}}),
            "off",
        ),
        (claude("~/.claude.json", {"projects": {"HERE": config(args=[])}}), "instead"),
        (claude(".claude/settings.json", {"deniedMcpServers": [{"serverName": "notes"}]}), "off"),
        (claude(".claude/settings.json", {"allowedMcpServers": []}), "off"),
        (gemini(mcp={"allowed": ["other"]}), "off"),
        (gemini() | {"~/.gemini/mcp-server-enablement.json": {"notes": {"enabled": False}}}, "off"),
        (gemini({"mcpName": "notes", "argsPattern": "x", "decision": "deny"}), "`argsPattern`"),
        (
            {"opencode.json": config("mcp") | {"agent": {"plan": {"tools": {"notes_*": False}}}}},
            "`agent.plan`",
        ),
        (
            zed(profiles={"a": {"context_servers": {"notes": {"tools": {"x": False}}}}}),
            "profiles.a",
        ),
    ],
)
def test_a_server_that_is_off_or_would_lose_a_protection_is_left_out(files, named, caplog):
    result = CliRunner().invoke(app, ["init", write(files), "--start"])
    assert (result.exit_code, Path("shelf.toml").exists()) == (2, False)
    [remark] = caplog.messages
    assert "the server notes is left out" in remark
    assert named in remark


def test_settings_that_cannot_be_read_forbid_everything(caplog):
    source = write(permissions())
    Path(".claude/settings.json").write_text('{"permissions": {"deny": [')
    assert CliRunner().invoke(app, ["init", source, "--start"]).exit_code == 2
    assert "settings.json" in caplog.text


@pytest.mark.parametrize(
    ("files", "seconds"),
    [
        ({".mcp.json": config()}, 1800),
        ({".mcp.json": config(timeout=90_000)}, 90),
        (claude(".claude/settings.json", {"env": {"MCP_TOOL_TIMEOUT": "5000"}}), 5),
        (codex(tool_timeout_sec=7), 7),
        ({".gemini/settings.json": config(timeout=500)}, 0.5),
        ({"cline_mcp_settings.json": config(timeout=3600)}, 3600),
    ],
)
def test_a_call_gets_the_time_that_the_client_gave_it(files, seconds):
    source = write(files)
    assert CliRunner().invoke(app, ["init", source, "--start"]).exit_code == 0
    for settings in (Shelf.load(each).settings for each in (source, "shelf.toml")):
        assert (settings.servers["notes"].timeout or settings.timeout) == seconds


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({".mcp.json": config()}, {"SEEN_PROFILE", "SEEN_TOKEN"}),
        ({".gemini/settings.json": config()}, {"SEEN_PROFILE"}),
        (codex(env_vars=["SEEN_TOKEN", "SEEN_UNSET"]), {"SEEN_TOKEN"}),
        ({"claude_desktop_config.json": config()}, set()),
    ],
)
def test_a_server_inherits_what_its_client_passed_on(files, names, monkeypatch):
    monkeypatch.setenv("SEEN_PROFILE", "readonly")
    monkeypatch.setenv("SEEN_TOKEN", "hunter2")
    source = write(files)
    assert CliRunner().invoke(app, ["init", source, "--start"]).exit_code == 0
    assert "hunter2" not in Path("shelf.toml").read_text() + Path("shelf.lock").read_text()
    for each in (source, "shelf.toml"):
        Shelf.load(each).call_sync("notes_read_a")
    assert [{*json.loads(line)[2]} for line in Path("ran.txt").read_text().splitlines()] == [
        names
    ] * 2


@pytest.mark.parametrize(
    "files",
    [
        {"kit/.mcp.json": {"s": {"command": "${CLAUDE_PLUGIN_ROOT}/run"}}},
        {"kit/.mcp.json": {"mcpServers": {"s": {"command": "${CLAUDE_PLUGIN_ROOT}/run"}}}},
        {
            "kit/.claude-plugin/plugin.json": {"name": "kit", "mcpServers": "./servers.json"},
            "kit/servers.json": {"s": {"command": "${CLAUDE_PLUGIN_ROOT}/run"}},
        },
        {
            "kit/gemini-extension.json": {
                "mcpServers": {"s": {"command": "${extensionPath}${/}run"}}
            }
        },
        {
            "kit/manifest.json": {
                "name": "s",
                "server": {"mcp_config": {"command": "${__dirname}/run"}},
            }
        },
    ],
)
def test_a_plugins_server_is_found_in_its_folder_and_runs_in_the_project(files):
    server = Shelf.load(write(files)).settings.servers["s"]
    assert (Path(server.command), server.cwd) == (Path.cwd() / "kit/run", Path.cwd())


@given(
    st.text("ab_", max_size=4), st.text("ab_", min_size=1, max_size=4), st.text("ab_*?", max_size=7)
)
def test_a_rule_covers_the_same_tools_without_its_prefix(prefix, name, pattern):
    for rule in (pattern, prefix + pattern, f"*{pattern}"):
        is_covered = any(fnmatchcase(name, rest) for rest in after(prefix, rule))
        assert is_covered == fnmatchcase(prefix + name, rule)


def test_a_variable_may_come_from_the_clients_settings():
    files = {
        ".mcp.json": config(args=["${STAGE}"]),
        ".claude/settings.json": {"env": {"STAGE": "a"}},
    }
    server = Shelf.load(write(files)).settings.servers["notes"]
    assert (server.args, server.env) == (["a"], {"STAGE": "a"})


KEYS = st.sampled_from(
    """notes args env env_vars cwd url timeout startup_timeout_ms tools includeTools permissions
    deny allow hooks matcher allowedMcpServers deniedMcpServers serverCommand enabledPlugins mcp
    projects permission agent profiles exclude default_tools_approval_mode approval_mode""".split()  # noqa: SIM905
)
VALUES = st.recursive(
    st.sampled_from([True, 0, -1, 2.5, "", "*", "mcp__notes", "${"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)
TABLES = st.dictionaries(KEYS, VALUES, max_size=2)


@pytest.mark.parametrize(
    ("file", "root"),
    [
        (".mcp.json", "mcpServers"),
        (".gemini/settings.json", "mcpServers"),
        (".codex/config.toml", "mcp_servers"),
        (".zed/settings.json", "context_servers"),
        ("opencode.json", "mcp"),
    ],
)
@given(keys=TABLES, settings=TABLES)
def test_any_config_is_read_or_refused_in_words(file, root, keys, settings):
    result = CliRunner().invoke(app, ["init", write({file: settings | config(root, **keys)})])
    assert result.exit_code == 2, result.exception
