import json
from pathlib import Path

import pytest

from dogudana.config.client_config import client_servers
from dogudana.config.credentials import Credentials


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_KEY", "k1")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("file", "root", "written", "meant"),
    [
        (".mcp.json", "mcpServers", "${SHOP_KEY} ${NO_SUCH:-b} $SHOP_KEY", "k1 b $SHOP_KEY"),
        (".mcp.json", "mcpServers", "${NO_SUCH}", "${NO_SUCH}"),
        (".cursor/mcp.json", "mcpServers", "${env:SHOP_KEY}${env:NO_SUCH}", "k1"),
        (".vscode/mcp.json", "servers", "${input:shop-key}", "k1"),
        (".gemini/settings.json", "mcpServers", "$SHOP_KEY", "k1"),
        (".codex/config.toml", "mcp_servers", "${SHOP_KEY}", "${SHOP_KEY}"),
        ("opencode.json", "mcp", "{env:SHOP_KEY}", "k1"),
    ],
)
def test_each_client_expands_in_its_own_way(file, root, written, meant, tmp_path):
    config = {root: {"my shop": {"command": "shop", "args": [written, 80]}}}
    server = client_servers(config, Path(file))["my shop"]
    assert (server.args, server.prefix, server.cwd) == ([meant, "80"], "my_shop_", tmp_path)


def test_an_env_file_is_read_beneath_the_entry(tmp_path):
    (tmp_path / ".env").write_bytes(b'# c\r\nexport A="x # y"\r\nB=1 # c\r\nC=\r\nD=old\r\n')
    entry = {"command": "shop", "envFile": "${workspaceFolder}/.env", "env": {"D": "new"}}
    server = client_servers({"servers": {"s": entry}}, Path(".vscode/mcp.json"))["s"]
    assert server.env == {"A": "x # y", "B": "1", "C": "", "D": "new"}


def test_a_missing_env_file_is_named(caplog):
    entry = {"command": "shop", "envFile": "missing.env"}
    assert client_servers({"servers": {"s": entry}}, Path("mcp.json"))["s"].env == {}
    assert "missing.env" in caplog.text


def test_codex_names_variables():
    entry = {"url": "http://127.0.0.1/mcp", "bearer_token_env_var": "SHOP_KEY"}
    server = client_servers({"mcp_servers": {"s": entry}}, Path("config.toml"))["s"]
    assert server.headers == {"Authorization": "Bearer k1"}


def test_a_bad_entry_is_named_and_costs_only_itself(caplog):
    bad = {
        "old": {"type": "sse", "url": "http://127.0.0.1/sse"},
        "bare": {},
        "odd": {"command": "x", "args": "-y"},
        "loop": {"command": "dogudana", "args": ["serve", ".mcp.json"]},
    }
    entries = bad | {"off": {"command": "x", "disabled": True}, "good": {"command": ["x", "y"]}}
    assert list(client_servers({"mcpServers": entries}, Path(".mcp.json"))) == ["good"]
    assert [name for name in entries if f"server {name} is" in caplog.text] == list(bad)


def test_a_server_may_be_switched_off_in_any_clients_way():
    entry = {"command": "x"}
    entries = {"a": entry | {"disabled": "true"}, "b": entry, "c": entry, "d": entry}
    config = {"mcpServers": entries, "mcp": {"excluded": ["b"], "allowed": ["a", "b", "c"]}}
    assert list(client_servers(config, Path("settings.json"))) == ["c"]


@pytest.mark.parametrize("file", [".claude.json", ".cursor/mcp.json", ".config/Code/User/mcp.json"])
def test_a_users_own_config_is_for_the_project_at_hand(file, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "home")
    config = {"mcpServers": {"s": {"command": "x", "args": ["${workspaceFolder}"]}}}
    server = client_servers(config, tmp_path / "home" / file)["s"]
    assert (server.args, server.cwd) == ([str(tmp_path)], tmp_path)


def test_only_this_project_joins_the_user_servers(tmp_path):
    entry = {"command": "x"}
    projects = {
        str(tmp_path): {"mcpServers": {"here": entry}, "disabledMcpServers": ["off"]},
        str(tmp_path / "other"): {"mcpServers": {"there": entry}},
    }
    config = {"mcpServers": {"user": entry, "off": entry}, "projects": projects}
    assert list(client_servers(config, Path(".claude.json"))) == ["user", "here"]


@pytest.mark.parametrize(
    ("value", "file"), [([], "a.json"), ({"tools": []}, "a.json"), ({"servers": {}}, "shelf.toml")]
)
def test_other_documents_are_no_config(value, file):
    assert client_servers(value, Path(file)) is None


@pytest.mark.parametrize(
    "table",
    [
        {"env": {"API_KEY": "hunter2"}},
        {"env": {"ANYTHING": "hunter2"}},
        {"env": {"TOKEN": "${TOKEN:-hunter2}"}},
        {"env": {"DATABASE": "postgresql://app:hunter2@db/shop"}},
        {"headers": {"X-Shop": "Bearer hunter2"}},
        {"args": ["--api-key", "hunter2"]},
        {"args": ["--password=hunter2"]},
        {"args": ["-e", "SHOP=hunter2"]},
        {"args": ["--header", "Authorization: Bearer hunter2"]},
        {"args": ["--config", '{"token": "hunter2"}']},
        {"args": ["sk-hunter2hunter2"]},
        {"args": ["--db=mysql://app:hunter2@db/shop"]},
        {"url": "https://example.com/mcp?k=hunter2"},
        {"url": "https://example.com/s/hunter2hunter2hunter2/mcp"},
    ],
)
def test_no_secret_is_kept(table):
    kept = json.dumps(Credentials().removed_from("shop", table))
    assert "hunter2" not in kept
    assert "${" in kept


def test_plain_settings_are_kept():
    table = {
        "args": [
            "-y",
            "@shop/server-auth@1.2.3",
            "--key-file",
            "./k.pem",
            "--port=80",
            "/srv/a b",
            "--proxy-bypass",
            "127.0.0.1",
        ],
        "env": {
            "LOG_LEVEL": "debug",
            "AWS_PROFILE": "prod-readonly",
            "DATA": "C:\\data",
            "TOKEN": "${TOKEN}",
        },
        "url": "https://example.com/v1/mcp?mode=fast",
    }
    assert Credentials().removed_from("shop", table) == table


def test_two_servers_keep_their_own_secrets():
    credentials = Credentials()
    tables = [credentials.removed_from(name, {"env": {"KEY": name}}) for name in "ab"]
    assert [table["env"]["KEY"] for table in tables] == ["${KEY}", "${KEY_2}"]
