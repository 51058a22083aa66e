"""`dogudana run` and `dogudana runs`, each in a process of its own."""

import json
import os
import subprocess

import pytest

from tests.support import DOGUDANA, cli
from tests.support import model_errors as errors
from tests.support.agents import effects, write_shelf
from tests.support.model_server import ModelServer, calls

LOOK = ("get_order", {"order_id": "ord_1"})
PAY = ("pay", {"amount": 5, "pin": "swordfish"})


def test_pause_decide_resume_and_read_the_transcript(tmp_path):
    with ModelServer(calls(LOOK, PAY), "Paid \x1b[2Jin full.") as server:
        write_shelf(tmp_path, server)
        first = cli("run", "Pay for ord_1.", "--format", "json", cwd=tmp_path)
        paused = json.loads(first.stdout)
        assert (first.returncode, paused["stopped"], paused["rounds"]) == (0, "approval", 1)
        assert [(call["tool"], call["ok"]) for call in paused["calls"]] == [
            ("get_order", True),
            ("pay", False),
        ]
        assert "Round 1 (scripted)" in first.stderr
        assert f"dogudana run --resume {paused['id']}" in first.stderr

        cli("approvals", "approve", paused["approval_id"], cwd=tmp_path)
        second = cli("run", "--resume", paused["id"], cwd=tmp_path)
    assert (second.returncode, second.stdout) == (0, "Paid <U+001B>[2Jin full.\n")
    assert "model: scripted; rounds: 1; tokens: 140 in, 60 cached, 10 out" in second.stderr
    assert effects(tmp_path) == ["pay 5 swordfish"]

    listed = cli("runs", cwd=tmp_path).stdout.splitlines()
    assert listed[1].split()[2:6] == ["clerk", "done", "1", "210"]
    transcript = cli("runs", paused["id"]).stdout
    assert "The tool ran, and succeeded." in transcript
    assert [line for line in transcript.splitlines() if not line.startswith("    ")][:4] == [
        "> Pay for ord_1.",
        "Round 1 (scripted)",
        '  → get_order {"order_id":"ord_1"}',
        '  → pay {"amount":5,"pin":"***"}',
    ]
    assert "swordfish" not in first.stdout + first.stderr + second.stderr + transcript


def test_a_chat_takes_a_message_a_line_and_outlives_a_failure(tmp_path):
    with ModelServer(
        "はい。", errors.OPENAI_NO_QUOTA, "Still here.", errors.OPENAI_NO_QUOTA
    ) as server:
        write_shelf(tmp_path, server)
        typed = "\ufeffこんにちは\r\n\nTwo\nThree\nFour"
        done = cli("run", "--format", "json", cwd=tmp_path, stdin=typed)
    turns = [json.loads(line) for line in done.stdout.splitlines()]
    assert [turn["answer"] for turn in turns] == ["はい。", "", "Still here.", ""]
    assert (done.returncode, turns[-1]["stopped"]) == (1, "error")
    said = [turn["content"] for turn in server.requests[-1].turns]
    assert said == [
        "You are a clerk.",
        "こんにちは",
        "はい。",
        "Two",
        "Three",
        "Still here.",
        "Four",
    ]


def test_at_a_terminal_approval_is_asked_at_the_prompt(tmp_path):
    pty = pytest.importorskip("pty")
    keyboard, terminal = pty.openpty()
    with ModelServer(calls(PAY), "Paid.") as server:
        write_shelf(tmp_path, server)
        pipes = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": terminal}
        with subprocess.Popen([*DOGUDANA, "run", "Pay."], cwd=tmp_path, **pipes) as process:
            os.close(terminal)
            screen = b""
            while b"[y" not in screen.lower():
                screen += os.read(keyboard, 4096)
            os.write(keyboard, b"y\n")
            answer, _ = process.communicate()
    os.close(keyboard)
    assert (answer, effects(tmp_path)) == (b"Paid.\n", ["pay 5 swordfish"])


@pytest.mark.parametrize(
    ("more", "arguments", "cure"),
    [
        ("", ["--model", "gemini:flash", "--lang", "ja"], "GEMINI_API_KEY を設定"),
        ("[agents.other]", [], "--agent: other, clerk"),
    ],
)
def test_what_is_missing_is_named(tmp_path, more, arguments, cure):
    with ModelServer() as server:
        write_shelf(tmp_path, server, top=more)
        done = cli("run", "Hi.", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, server.requests) == (2, "", [])
    assert cure in done.stderr
