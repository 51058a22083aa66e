"""`dogudana review`."""

import json

from tests.support.evals import prepare, prompt_of, report_of, run
from tests.support.model_server import ModelServer, calls

STOCK = {"name": "pay", "jobs": ["pays"], "split_into": [], "risk": "destructive"}
INVENTORY = {"tools": [STOCK | {"permissions": "a person's yes"}], "overall": "Fine."}
PROBLEM = {"kind": "missing_hint", "explanation": "It says \x1b[2Jnothing."}
REVIEW = ("review", "--model", "scripted", "--tool", "pay")


def submits(answer):
    return calls(("submit_answer", answer))


def test_three_parts_marked_as_an_opinion(tmp_path):
    script = [
        submits(INVENTORY),
        # As a server that ignores a forced tool would answer.
        f"Here you are:\n```json\n{json.dumps({'description': 'Pays, for good.'})}\n```",
        submits({"problems": [PROBLEM], "patch": "-old\n+new"}),
    ]
    with ModelServer(*script) as server:
        prepare(tmp_path, server, [])
        shown = run(*REVIEW).stdout
    assert shown.startswith("This is the opinion of a model, smollm2.")
    for words in ("Permissions: a person's yes", "Pays, for good.", "<U+001B>", "-old\n+new"):
        assert words in shown
    assert "def pay(amount: int" in prompt_of(server.requests[2])


def test_an_answer_off_the_schema_is_asked_again_and_never_shown(tmp_path):
    wrong = submits({"tools": [STOCK | {"name": "made_up", "permissions": ""}], "overall": ""})
    with ModelServer(wrong, submits(INVENTORY), wrong, "No.") as server:
        prepare(tmp_path, server, [])
        mended = report_of(*REVIEW, "--part", "inventory")
        (failed,) = report_of(*REVIEW, "--part", "inventory", status=1)["review"]
    assert (mended["opinion_of"], mended["review"][0]["opinion"]) == ("smollm2", INVENTORY)
    assert '`tools.0.name` must be one of "pay"' in prompt_of(server.requests[1])
    assert failed.keys() == {"part", "tool", "error"}


def test_with_no_model_the_prompts_are_printed(tmp_path):
    with ModelServer() as server:
        prepare(tmp_path, server, [])
        entries = report_of("review", "--role", "reader")["review"]
        japanese = run("review", "--lang", "ja").stdout
        assert "get_order" in run("review", "--tool", "get_ordr", status=2).stderr
    assert [entry["part"] for entry in entries] == ["inventory", "descriptions", "errors"]
    assert all("Say where an order is." in entry["prompt"] for entry in entries)
    assert "## pay のエラー処理" in japanese
    assert server.requests == []


def test_definitions_have_no_source_to_review(tmp_path):
    (tmp_path / "tools.json").write_text('[{"name": "a", "inputSchema": {"type": "object"}}]')
    done = run("review", "--shelf", "tools.json", "--part", "errors")
    assert (done.stdout, "only in Python tools" in done.stderr) == ("", True)
