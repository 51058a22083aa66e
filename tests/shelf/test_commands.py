import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support import DOGUDANA, ROOT, cli, node

TILL = ROOT / "tests" / "support" / "till.py"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "shelf.toml").write_text(
        f"[servers.till]\npython = {json.dumps(str(TILL))}\n"
        '[tools.refund_order]\nonce = ["order_id"]\n'
    )

    def run(*args, status=0, **options):
        done = cli(*args, cwd=tmp_path, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


def refund(order="ord_1"):
    return "call", "refund_order", json.dumps({"book": "book", "order_id": order})


def test_the_approval_journey(run, tmp_path):
    id = json.loads(run(*refund("\x1b[2J注文"), status=1).stdout)["approval_id"]
    listed = run("approvals", "list").stdout
    assert id in listed and "注文" in listed and "\x1b" not in listed
    run("approvals", "approve", id)
    assert "approved" in run("approvals", "reject", id, status=2).stderr
    assert json.loads(run(*refund("\x1b[2J注文"), "--format", "json").stdout) == {
        "ok": True,
        "text": '{"number":1}',
        "data": {"number": 1},
    }
    (spent,) = json.loads(run("approvals", "list", "--all", "--format", "json").stdout)
    assert (spent["id"], spent["state"]) == (id, "spent")
    rows = list(map(json.loads, run("log", "--format", "json").stdout.splitlines()))
    assert [(row["ok"], row["error"]) for row in rows] == [
        (False, "APPROVAL_REQUIRED"),
        (True, None),
    ]
    assert "実行済み" in run("log", "--lang", "ja").stdout
    assert "Deleted 2 " in run("prune", "--older-than", "0.001s").stdout


def test_a_write_cut_off_by_a_kill_is_settled_by_a_person(run, tmp_path):
    run("approvals", "approve", json.loads(run(*refund("die"), status=1).stdout)["approval_id"])
    assert run(*refund("die"), status=1).stdout == ""
    assert "OUTCOME_UNKNOWN" in run(*refund("die"), status=1).stdout
    (doubt,) = json.loads(run("settle", "--format", "json").stdout)
    run("settle", doubt["id"], status=2)
    run("settle", doubt["id"], "--happened")
    assert "already ran" in run(*refund("die")).stdout
    assert len((tmp_path / "book").read_text().splitlines()) == 1
    assert "confirmed" in run("log", doubt["id"]).stdout


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "said"), [("ｙ\n", "number"), ("n\ntoo much\n", "too much")])
def test_a_person_at_the_terminal_is_asked(run, tmp_path, typed, said):
    ours, theirs = os.openpty()
    os.write(ours, typed.encode())
    done = subprocess.run(
        [*DOGUDANA, *refund()], stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, cwd=tmp_path
    )
    assert said in done.stdout.decode() and b"ord_1" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_ctrl_c_at_the_prompt_ends_it_and_approves_nothing(run, tmp_path):
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [*DOGUDANA, *refund()], stdin=theirs, stderr=theirs, cwd=tmp_path
    ) as asking:
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 4096)
        asking.send_signal(signal.SIGINT)
        assert asking.wait(60) == 1
    assert "pending" in run("approvals", "list").stdout
    os.close(ours)
    os.close(theirs)


def test_arguments_may_be_piped_and_a_tools_prints_stay_out_of_the_result(tmp_path):
    (tmp_path / "loud.py").write_text(
        "from dogudana import Shelf\nshelf = Shelf('loud')\nprint('loading')\n"
        "@shelf.tool\ndef echo(text: str) -> str:\n    print('noise')\n    return text\n"
    )
    done = cli("call", "echo", "-", "--shelf", "loud.py", cwd=tmp_path, stdin='{"text": "棚"}')
    assert (done.stdout, done.stderr) == ("棚\n", "loading\nnoise\n")


def test_a_store_that_cannot_be_used_is_named_with_the_cure(run, private_store, tmp_path):
    run("call", "read_files")
    with closing(sqlite3.connect(private_store, isolation_level=None)) as rival:
        rival.execute("UPDATE dogudana_version SET version = version + 1")
        assert "Upgrade Dogudana" in run("call", "read_files", status=2).stderr
    (tmp_path / "notes.db").write_text("not a database" * 100)
    assert "notes.db" in run("log", "--store", "notes.db", status=2).stderr


def test_the_real_filesystem_server_is_confined_and_gated_by_a_shelf_file(tmp_path):
    command, script = node.program("server-filesystem")
    (tmp_path / "work").mkdir()
    (tmp_path / "private.txt").write_text("private")
    (tmp_path / "work" / "link").symlink_to(tmp_path / "private.txt")
    (tmp_path / "shelf.toml").write_text(
        f"[servers.files]\ncommand = {json.dumps(command)}\nargs = {json.dumps([script, '.'])}\n"
        'within = "work"\n'
    )

    def call(tool, **arguments):
        done = cli("call", tool, json.dumps(arguments), "--format", "json", cwd=tmp_path)
        return json.loads(done.stdout)

    assert call("read_multiple_files", paths=["link"])["error"] == "NOT_ALLOWED"
    assert call("move_file", source="../private.txt", destination="a")["error"] == "NOT_ALLOWED"
    asked = call("write_file", path="a.txt", content="棚")
    assert not (tmp_path / "work" / "a.txt").exists()
    cli("approvals", "approve", asked["approval_id"], cwd=tmp_path)
    assert call("write_file", path="a.txt", content="棚")["ok"]
    assert (tmp_path / "work" / "a.txt").read_text("utf-8") == "棚"
