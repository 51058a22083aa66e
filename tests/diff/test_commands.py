"""`dogudana diff` and `dogudana lock`, as their users run them."""

import json
import re
import tomllib
from collections import Counter

import pytest

from dogudana.core import Definition, Snapshot
from dogudana.diff.servers import Diff
from tests.support import cli
from tests.support.changing_server import DESTRUCTIVE, WRITE, Changing, tool

GET = tool("get_order", description="Get an order.", order="string")
PLAN = {"name": "plan", "description": "Plan it.", "arguments": [{"name": "goal"}]}
SHOP = '''
from dogudana import Shelf
shelf = Shelf("shop")

@shelf.tool(risk="{risk}")
def sync_orders(limit: int = 10) -> str:
    """Sync the orders."""
    return ""
'''


@pytest.fixture
def run(tmp_path):
    return lambda *args, **keys: cli(*args, cwd=tmp_path, **keys)


@pytest.fixture
def diff(tmp_path, run):
    def compare(old, new, *options):
        for name, tools in (("old.json", old), ("new.json", new)):
            (tmp_path / name).write_text(json.dumps(tools))
        return run("diff", "old.json", "new.json", *options)

    return compare


@pytest.fixture
def server(tmp_path):
    server = Changing(tmp_path, "s", GET, prompts=[PLAN], instructions="Be kind.")
    (tmp_path / "shelf.toml").write_text(server.table)
    return server


def changes(done):
    return {(c["tool"], c["kind"], c["pointer"]) for c in json.loads(done.stdout)["changes"]}


def test_diff_classes_changes_spots_renames_and_counts_tokens(diff, run):
    old = [GET, tool("delete_worksheet", DESTRUCTIVE), tool("ping"), tool("sync")]
    new = [
        tool(
            "get_order", description="Fetch one order by its number.", order="string", n="integer"
        ),
        tool("delete_sheet", DESTRUCTIVE, "Remove a sheet."),
        tool("sync", WRITE),
        tool("list_users", description="List the users.", team="string"),
    ]
    done = diff(old, new, "--format", "json")
    assert done.returncode == 1
    assert changes(done) >= {
        ("get_order", "wording", "/description"),
        ("get_order", "compatible", "/inputSchema/properties/n"),
        ("delete_worksheet", "breaking", ""),
        ("delete_sheet", "added", ""),
        ("ping", "breaking", ""),
        ("sync", "riskier", "/annotations/readOnlyHint"),
    }
    report = json.loads(done.stdout)
    renamed = {c["tool"] for c in report["changes"] if "renamed" in c["message"]}
    assert renamed == {"delete_worksheet", "delete_sheet"}
    audited = json.loads(run("audit", "new.json", "--format", "json").stdout)["tools"]
    assert (
        report["tokens"]["new"] == sum(one["tokens"] for one in audited) > report["tokens"]["old"]
    )


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ((), 0),
        (("--fail-on", "added,wording"), 1),
        (("--fail-on", "never"), 0),
        (("--fail-on", "x"), 2),
    ],
)
def test_fail_on(diff, options, code):
    assert diff([GET], [GET | {"description": "Get one."}], *options).returncode == code


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_old_and_new_wording_can_be_read_and_stay_text(diff, form):
    text = "Get.\n````\n# <img src=x> @all\x1b[2J\u202e\ud800"
    shown = diff([GET], [GET | {"description": text}, tool("a\n```\nb")], "--format", form).stdout
    assert re.search(r"- +Get an order\.\n *\+ +Get\.\n", shown)
    assert "<U+001B>[2J<U+202E><U+D800>" in shown
    assert not re.search("^(#|b| {0,3}```$)", shown.removeprefix("## "), re.M)
    if form == "markdown":
        before, _, after = shown.split("`````")
        assert "<img" not in before + after


def test_lock_accepts_and_check_only_looks(server, run, tmp_path):
    file = tmp_path / "shelf.lock"
    assert run("lock", "--check").returncode == 1
    assert not file.exists()
    assert "Get an order." in run("lock").stdout
    written = file.stat()
    server.offer(dict(reversed(GET.items())), prompts=[PLAN], instructions="Be kind.")
    assert run("lock").stdout == "No changes.\n"
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)

    demanding = PLAN | {"arguments": [{"name": "goal", "required": True}]}
    server.offer(GET | {"description": "Get one."}, prompts=[demanding], instructions="Be brief.")
    expected = {
        ("get_order", "wording", "/description"),
        (None, "breaking", "/prompts/plan/arguments/goal"),
        (None, "wording", "/instructions"),
    }
    checked = run("lock", "--check", "--format", "json")
    assert (checked.returncode, changes(checked)) == (1, expected)
    assert changes(run("diff", "shelf.lock", "shelf.toml", "--format", "json")) == expected
    audited = run("audit").stdout
    assert "wait for review" in audited
    assert "+ Get one." in audited
    assert file.stat().st_mtime_ns == written.st_mtime_ns
    assert run("lock").returncode == run("lock", "--check").returncode == 0


def test_a_renamed_server_is_one_change_and_hides_no_other(server, run, tmp_path):
    run("lock")
    (tmp_path / "shelf.toml").write_text(server.table.replace("[servers.s]", "[servers.shop]"))
    checked = run("lock", "--check", "--format", "json")
    assert (checked.returncode, changes(checked)) == (1, {(None, "breaking", "")})
    assert "s was probably renamed to shop" in checked.stdout
    server.offer(GET | {"description": "Get one."}, prompts=[PLAN], instructions="Be kind.")
    assert changes(run("lock", "--format", "json")) == {
        (None, "breaking", ""),
        ("get_order", "wording", "/description"),
    }
    assert run("lock", "--check").returncode == 0


def test_only_servers_with_most_tools_in_common_are_paired():
    def side(**servers):
        return {n: Snapshot({t: Definition(t) for t in tools}) for n, tools in servers.items()}

    found = Diff(side(a="xyz", b="pq"), side(c="xyzw", d="xyz", e="pr")).changes
    assert [(c.server, c.message.say("en")[:12]) for c in found if not c.tool] == [
        ("d", "The server a")
    ]
    assert Counter(c.server for c in found if c.tool) == {"b": 2, "c": 4, "e": 2}


def test_real_servers_that_start_again_have_not_changed(run, tmp_path, private_store):
    tables = (f'[servers.{name}]\ncommand = "mcp-server-{name}"\n' for name in ("git", "fetch"))
    (tmp_path / "shelf.toml").write_text("".join(tables))
    assert "git_status" in run("lock").stdout
    done = run("lock", "--check")
    assert (done.returncode, done.stdout) == (0, "No changes.\n")
    assert not private_store.exists()


def test_a_server_that_is_down_keeps_its_entry(server, run, tmp_path):
    other = Changing(tmp_path, "t")
    (tmp_path / "shelf.toml").write_text(server.table + other.table)
    run("lock")
    before = json.loads((tmp_path / "shelf.lock").read_text())["servers"]
    (tmp_path / "shelf.toml").write_text('[servers.s]\ncommand = "no-such-one"\n' + other.table)
    assert run("lock", "--check").returncode == 2
    other.offer(tool("get_more"))
    assert run("lock").returncode == 2
    after = json.loads((tmp_path / "shelf.lock").read_text())["servers"]
    assert after["s"] == before["s"]
    assert after["t"] != before["t"]


def test_no_secret_and_no_excluded_tool_is_written(server, run, tmp_path):
    secret = "hunter2-very-secret"
    quoting = {"description": f"Uses {secret}."}
    server.offer(GET | quoting, tool("hidden"), prompts=[PLAN | quoting], instructions=secret)
    keys = 'exclude = ["hidden"]\nenv = { TOKEN = "${TOKEN}" }\n'
    (tmp_path / "shelf.toml").write_text(server.table + keys)
    shown = run("lock", env={"TOKEN": secret}).stdout + (tmp_path / "shelf.lock").read_text()
    assert "Uses " in shown
    assert secret not in shown
    assert "hidden" not in shown
    assert run("lock", "--check", env={"TOKEN": secret}).returncode == 0


def test_check_sees_a_risk_declared_in_python(run, tmp_path):
    (tmp_path / "shelf.toml").write_text('[servers.shop]\npython = "shop.py"\n')
    (tmp_path / "shop.py").write_text(SHOP.format(risk="write"))
    run("lock")
    (tmp_path / "shop.py").write_text(SHOP.format(risk="destructive"))
    done = run("lock", "--check", "--format", "json")
    assert {kind for _, kind, _ in changes(done)} == {"riskier"}


def test_two_shelves_are_compared_as_the_model_sees_them(server, run, tmp_path):
    overlay = '[tools.get_order]\ndescription = "Ours."\n[tools.get_change_s]\nhidden = true\n'
    (tmp_path / "new.toml").write_text(server.table.replace("servers.s", "servers.t") + overlay)
    assert changes(run("diff", "shelf.toml", "new.toml", "--format", "json")) == {
        ("get_order", "wording", "/description"),
        ("get_change_s", "breaking", ""),
    }
    run("lock")
    (tmp_path / "copy.json").write_bytes((tmp_path / "shelf.lock").read_bytes())
    assert run("diff", "copy.json", "new.toml").stdout == "No changes.\n"


def test_a_client_config_is_launched_only_when_asked(server, run, tmp_path):
    entry = tomllib.loads(server.table)["servers"]["s"] | {"cwd": str(tmp_path)}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"s": entry}}))
    refused = run("diff", "shelf.toml", "mcp.json")
    assert (refused.returncode, server.log) == (2, [])
    assert "--start" in refused.stderr
    assert run("diff", "shelf.toml", "mcp.json", "--start").stdout == "No changes.\n"


def test_the_first_lock_shows_why_a_tool_was_held(server, run, tmp_path):
    (tmp_path / "shelf.toml").write_text(server.table + '[tools.get_order]\nrisk = "read"\n')
    assert run("call", "get_order", "{}").returncode == 0
    server.offer(GET | {"annotations": DESTRUCTIVE})
    assert "readOnlyHint was true, and is now false" in run("lock").stderr


def test_a_baseline_points_to_diff_when_tools_are_gone(diff, run, tmp_path):
    diff([GET, tool("ping")], [GET])
    (tmp_path / "base.json").write_text(run("audit", "old.json", "--format", "json").stdout)
    said = run("audit", "new.json", "--baseline", "base.json").stderr
    assert "1 of the baseline's 2 tools" in said
    assert "dogudana diff" in said


@pytest.mark.parametrize(
    "args", [("lock", "old.json"), ("diff", "old.json"), ("diff", "a.lock", "old.json")]
)
def test_wrong_sources_get_an_error(run, tmp_path, args):
    (tmp_path / "old.json").write_text(json.dumps([GET]))
    done = run(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr
