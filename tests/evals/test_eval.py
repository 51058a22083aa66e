"""`dogudana eval` on one shelf."""

import json
import subprocess
import threading

import pytest

from dogudana.store import evals
from dogudana.store.database import Store
from tests.support import DOGUDANA, cli
from tests.support import model_errors as errors
from tests.support.agents import effects
from tests.support.evals import case, prepare, prompt_of, report_of, run
from tests.support.model_server import MODELS, ModelServer, calls

CASES = [
    case("right", "add_note", text="hi"),
    case("bad value", "get_order", order_id="ord_1"),
    case("bad tool", "get_order", order_id="ord_1"),
    case("chat", None) | {"written_by": "some model"},
]
REPLIES = {
    "right": calls(("add_note", {"text": "hi"})),
    "bad value": calls(("get_order", {"order_id": "ord_2"})),
    "bad tool": calls(("pay", {"amount": 5})),
    "chat": "Hello.",
}
EVAL = ("eval", "cases.jsonl")


def answer(request):
    return REPLIES[prompt_of(request)]


def test_tools_and_arguments_are_scored_and_no_tool_runs(tmp_path):
    with ModelServer(then=answer) as server:
        prepare(tmp_path, server, CASES, top='name = "desk"')
        report = report_of(*EVAL, "--agent", "clerk")
    assert (report["cases"], report["tool_accuracy"], report["call_accuracy"]) == (4, 0.75, 0.5)
    assert report["intervals"]["call_accuracy"] == pytest.approx([0.15, 0.85], abs=0.001)
    assert report["failures"] == {"wrong_arguments": 1, "wrong_tool": 1}
    assert {"expected": "get_order", "called": "pay", "count": 1} in report["confusion"]
    assert (report["rounds"], report["tokens"]["output"]) == (1, 20)
    assert effects(tmp_path) == []
    assert list(server.requests[0].tools) == ["get_order", "add_note", "pay"]

    stored = evals.get(Store.at(), report["id"])
    assert (stored["shelf"], stored["model"]) == ("desk", "openai-compatible:smollm2")
    assert stored["report"]["settings"]["instructions"] == "You are a clerk."


def test_the_text_report_in_both_languages(tmp_path):
    with ModelServer(then=answer) as server:
        prepare(tmp_path, server, CASES)
        english, japanese = cli(*EVAL), run(*EVAL, "--lang", "ja")
    lines = [" ".join(line.split()) for line in english.stdout.splitlines()]
    assert 'bad value bad value get_order: order_id is "ord_2", not "ord_1"' in lines
    assert {"get_order pay 1", "Right tool 75.0% (30–95)", "Right call 50.0% (15–85)"} < {*lines}
    assert "Cases written by some model: 1." in lines
    assert "Requests to openai-compatible:smollm2: 4" in english.stderr
    assert "期待は get_order、実際は pay" in japanese.stdout


@pytest.mark.parametrize("provider", MODELS)
def test_cases_with_their_own_tools_need_no_shelf(tmp_path, provider):
    tools = [{"name": "math.area", "inputSchema": {"type": "object", "properties": {"r": {}}}}]
    (tmp_path / "cases.jsonl").write_text(
        json.dumps(case("p", "math.area", r=2) | {"tools": tools})
    )
    with ModelServer(then=lambda request: calls((*request.tools, {"r": 2}))) as server:
        (tmp_path / "shelf.toml").write_text(server.toml(provider=provider))
        assert report_of(*EVAL)["call_accuracy"] == 1


def test_bare_definitions_can_be_measured(tmp_path, monkeypatch):
    tool = {"name": "add_note", "input_schema": {"type": "object", "properties": {"text": {}}}}
    (tmp_path / "tools.json").write_text(json.dumps([tool]))
    (tmp_path / "cases.jsonl").write_text(json.dumps(CASES[0]))
    with ModelServer(then=answer) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.entry()["base_url"])
        report = report_of(*EVAL, "--shelf", "tools.json", "--model", "openai-compatible:m")
    assert report["call_accuracy"] == 1


def test_a_providers_failure_is_no_miss_and_only_it_is_asked_again(tmp_path):
    def failing(request):
        return errors.OPENAI_NO_QUOTA if prompt_of(request) == "bad tool" else answer(request)

    with ModelServer(then=failing) as server:
        prepare(tmp_path, server, CASES)
        first = report_of(*EVAL)
        assert (first["cases"], first["tool_accuracy"]) == (3, 1)
        assert [each["id"] for each in first["unscored"]] == ["bad tool"]
        run(*EVAL, "--min", "0.5")
        assert "depends on the cases" in run(*EVAL, "--min", "0.7", status=2).stderr
        run(*EVAL, "--min", "0.8", status=1)

        server.then, server.requests = answer, []
        assert report_of(*EVAL)["cases"] == 4
        assert [*map(prompt_of, server.requests)] == ["bad tool"]
        run(*EVAL, "--fresh")
        assert len(server.requests) == 5


def test_an_empty_reply_is_the_models_own(tmp_path):
    with ModelServer(then="") as server:
        prepare(tmp_path, server, [CASES[0], CASES[3]])
        report = report_of(*EVAL)
    assert (report["cases"], report["call_accuracy"]) == (2, 0.5)


def test_a_provider_that_is_down_is_given_up_on(tmp_path):
    with ModelServer(then=errors.OPENAI_NO_QUOTA) as server:
        prepare(tmp_path, server, [case(str(n), None) for n in range(50)])
        assert "No case could be scored" in run(*EVAL, status=2).stderr
    assert len(server.requests) < 15


def test_a_killed_run_resumes(tmp_path):
    stuck, free = threading.Event(), threading.Event()

    def hang(_):
        stuck.set()
        free.wait(200)

    with ModelServer(answer, answer, hang, then=answer) as server:
        prepare(tmp_path, server, CASES)
        with subprocess.Popen([*DOGUDANA, *EVAL, "--concurrency", "1"]) as process:
            stuck.wait(200)
            process.kill()
        free.set()
        assert report_of(*EVAL)["call_accuracy"] == 0.5
    assert sorted(map(prompt_of, server.requests[3:])) == ["bad tool", "chat"]


def test_each_repeat_is_a_request_and_cases_run_together(tmp_path):
    together = threading.Barrier(4, timeout=60)

    def after_the_others(reply):
        return lambda _: (together.wait(), reply)[1]

    with ModelServer(*map(after_the_others, [REPLIES["right"], "No.", "No.", "No."])) as server:
        prepare(tmp_path, server, CASES[:1])
        report = report_of(*EVAL, "--repeats", "4")
    assert (report["cases"], report["call_accuracy"]) == (1, 0.25)


def test_the_estimate_asks_nothing_and_knows_list_prices(tmp_path):
    with ModelServer() as server:
        prepare(tmp_path, server, CASES, more=server.toml("paid", "anthropic"))
        estimate = report_of(*EVAL, "--model", "paid", "--repeats", "2", "--estimate")
    assert (estimate["requests"], server.requests) == (8, [])
    assert 0 < estimate["cost"] < 0.1


@pytest.mark.parametrize(("minimum", "status"), [("0.5", 0), ("51%", 1), ("80", 2), ("", 2)])
def test_the_gate(tmp_path, minimum, status):
    with ModelServer(then=answer) as server:
        prepare(tmp_path, server, CASES)
        run(*EVAL, "--min", minimum, status=status)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--role", "reader"], 'cases.jsonl:1: it expects "add_note"'),
        (["--role", "nobody"], "nobody"),
        (["--agent", "nobody"], "The shelf has: clerk"),
        (["--model", "nothing"], "neither an entry"),
        (["--against", "prefx"], "prefix"),
    ],
)
def test_faults_are_named_before_any_request(tmp_path, options, words):
    with ModelServer() as server:
        prepare(tmp_path, server, CASES)
        assert words in run(*EVAL, *options, status=2).stderr
    assert server.requests == []


def test_a_misspelt_parameter_is_remarked_on(tmp_path, caplog):
    with ModelServer() as server:
        prepare(tmp_path, server, [case("p", "get_order", orderid="x")])
        run(*EVAL, "--estimate")
    assert "cases.jsonl:1 (orderid)" in caplog.text


def test_secret_values_reach_neither_the_report_nor_the_store(tmp_path, private_store):
    secret = "swordfish" * 40
    with ModelServer(then=calls(("pay", {"amount": 5, "pin": "marlin-pin"}))) as server:
        prepare(tmp_path, server, [case(f"Pay with {secret}", "pay", amount=5, pin=secret)])
        path = tmp_path / "cases.jsonl"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"id": "c1"}))
        (result,) = report_of(*EVAL)["results"]
    assert (result["prompt"], result["reason"]) == ("Pay with ***", 'pay: pin is "***", not "***"')
    stored = b"".join(path.read_bytes() for path in private_store.parent.glob("store.db*"))
    assert b"swordfish" not in stored
    assert b"marlin" not in stored


def test_a_reply_with_an_undeclared_secret_is_not_stored(tmp_path, private_store):
    with ModelServer(then=calls(("pay", {"amount": 5, "api_key": "marlin-1234"}))) as server:
        prepare(tmp_path, server, [case("Pay 5", "pay", amount=5)])
        assert report_of(*EVAL)["cases"] == 1
    stored = b"".join(path.read_bytes() for path in private_store.parent.glob("store.db*"))
    assert b"Pay 5" in stored
    assert b"marlin" not in stored
