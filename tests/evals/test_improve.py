"""`dogudana improve`, with a model whose skill depends on what it is told."""

import json
import random
import re
import tomllib
from pathlib import Path

import pytest

from tests.support import model_errors as errors
from tests.support.evals import case, descriptions, prepare, prompt_of, report_of, run
from tests.support.model_server import ModelServer, calls

CASES = [case(f"parcel-{letter}", "get_order", number="1") for letter in "abcdefghijklmnop"]
MORE = '# Kept as it is.\n[tools.get_order]\nparameters.order_id = { name = "number" }\n'
IMPROVE = ("improve", "cases.jsonl", "--model", "scripted")
BY_MODEL = (*IMPROVE, "--rewriter", "writer")
GOOD = """[tools.get_order]
name = "track_parcel"
description = "Tracks any parcel."
parameters.order_id.description = "Its id."
"""


def reader(request):
    """Finds the tool whose description says "any parcel", or quotes this very request."""
    for name, told in descriptions(request).items():
        if "any parcel" in told or prompt_of(request) in told:
            return calls((name, {"number": "1"}))
    return "No idea."


def writes(toml):
    return calls(("submit_answer", {"toml": toml}))


def described(text):
    return f"[tools.get_order]\ndescription = {json.dumps(text)}\n"


def candidate(text, name="candidate.toml"):
    Path(name).write_text(text, encoding="utf-8")
    return "--candidate", name


def shelf_text():
    return Path("shelf.toml").read_text(encoding="utf-8")


def shown_in(text):
    return set(re.findall(r"parcel-\w+", text))


@pytest.fixture
def servers(tmp_path):
    with ModelServer(then=reader) as tested, ModelServer() as writer:
        prepare(tmp_path, tested, CASES, more=MORE + writer.toml("writer"))
        yield tested, writer


def test_a_proved_design_is_shown_and_written_only_when_asked(servers):
    tested, writer = servers
    writer.script = [writes(GOOD)]
    before = shelf_text()
    assert (report_of(*BY_MODEL, "--estimate")["requests"], tested.requests) == (16, [])
    done = run(*BY_MODEL)
    assert 'name = "track_parcel"' in done.stdout
    assert "+100.0 points" in done.stdout
    assert "The gain is proved" in done.stdout
    assert "can show no gain under" in done.stderr
    assert shelf_text() == before

    asked = len(tested.requests)
    assert report_of(*BY_MODEL, "--write")["try"] == 1
    assert (len(tested.requests), len(writer.requests)) == (asked, 1)
    assert tomllib.loads(shelf_text())["tools"]["get_order"] == {
        "name": "track_parcel",
        "description": "Tracks any parcel.",
        "parameters": {"order_id": {"name": "number", "description": "Its id."}},
    }
    assert "# Kept as it is." in shelf_text()
    assert report_of("eval", "cases.jsonl", "--model", "scripted")["call_accuracy"] == 1
    assert "nothing to mend" in run(*BY_MODEL).stdout


def test_the_brief_asks_the_training_cases_and_a_candidate_only_the_others(servers):
    tested, _ = servers
    brief = run(*IMPROVE, "--brief").stdout
    training = [prompt_of(request) for request in tested.requests]
    assert shown_in(brief) == set(training)
    assert 0 < len(training) < len(CASES) / 2
    assert "the key of `number` is `parameters.order_id`" in brief

    report = report_of(*IMPROVE, *candidate(f"```toml\n{GOOD}```\n"))
    later = tested.requests[len(training) :]
    held_out = {each["prompt"] for each in CASES} - set(training)
    assert sorted(map(prompt_of, later)) == sorted([*held_out] * 2)
    is_proposed = ["track_parcel" in descriptions(request) for request in later]
    assert is_proposed == sorted(is_proposed, reverse=True)
    assert report["kept"]
    assert f"take {report['definition_tokens']['before']:,} tokens" in brief


def test_the_brief_names_the_models_fallback_and_only_findings_that_a_design_can_mend(tmp_path):
    with ModelServer(then=lambda _: calls(("add_note", {}))) as tested:
        prepare(tmp_path, tested, CASES, more=MORE)
        brief = run(*IMPROVE, "--brief").stdout
        assert f"Called by mistake: add_note ({len(tested.requests)})\n" in brief
    findings = report_of("audit", "--fail-on", "never")["findings"]
    mendable = [f for f in findings if f["severity"] != "info" and f["failure"] != "harm"]
    assert len(mendable) < len(findings)
    assert [f for f in findings if f"- {f['tool']}: {f['message']}" in brief] == mendable


def test_no_case_changes_sides_as_cases_are_added(tmp_path, servers):
    few = shown_in(run(*IMPROVE, "--brief").stdout)
    more = [case(f"parcel-{number}", "get_order", number="1") for number in range(64)]
    prepare(tmp_path, servers[0], more + CASES[::-1], more=MORE)
    many = shown_in(run(*IMPROVE, "--brief").stdout)
    assert many & {each["prompt"] for each in CASES} == few
    assert 12 <= len(many) <= 28


def test_a_design_that_learns_the_training_cases_by_heart_is_dropped(servers):
    servers[1].then = lambda request: writes(described(" ".join(shown_in(prompt_of(request)))))
    before = shelf_text()
    report = report_of(*BY_MODEL, "--write")
    assert (report["comparison"]["gain"], report["kept"], shelf_text()) == (0, False, before)


def test_of_several_only_the_best_in_training_meets_the_held_out_cases(servers):
    files = *candidate(described("Lorem."), "a.toml"), *candidate(GOOD, "b.toml")
    report = report_of(*IMPROVE, *files)
    assert (report["source"], report["try"], report["kept"]) == ("b.toml", 1, True)
    poor = [r for r in servers[0].requests if "Lorem." in descriptions(r).values()]
    assert len(poor) == report["training"]


def test_a_brief_tells_how_earlier_designs_did_and_spends_no_try(servers):
    training = shown_in(run(*IMPROVE, "--brief").stdout)
    learnt, *others = sorted(training)
    poor = candidate(described("Lorem."), "poor.toml")
    brief = run(*IMPROVE, "--brief", *candidate(described(learnt)), *poor).stdout
    assert {prompt_of(request) for request in servers[0].requests} == training
    results, misses = brief.split("did best")
    assert results.index("Lorem.") < results.index(f'description = "{learnt}"')
    assert results.count(f"Right: 0 of {len(training)}") == 2
    assert f"needed: get_order 1/{len(training)}" in results
    assert shown_in(misses) == set(others)
    assert report_of(*IMPROVE, *poor)["try"] == 1


def test_each_proposal_of_a_model_follows_from_how_the_earlier_ones_did(servers):
    tested, writer = servers
    writer.script = [writes(described("Lorem.")), writes(GOOD), writes(described("Ipsum."))]
    report = report_of(*BY_MODEL, "--proposals", "3", "--fresh")
    assert (report["source"][-2:], report["try"], report["kept"]) == ("#2", 1, True)
    briefs = [prompt_of(request) for request in writer.requests]
    shown = [("Lorem." in brief, "track_parcel" in brief) for brief in briefs]
    assert shown == [(False, False), (True, False), (True, True)]
    assert len(shown_in("".join(briefs))) == report["training"]
    assert len(tested.requests) == 4 * report["training"] + 2 * report["held_out"]


def test_a_gain_that_could_be_chance_is_not_written(servers):
    def lucky(request):
        luck = random.Random(str([prompt_of(request), descriptions(request)])).random()
        return calls(("get_order", {"number": "1"})) if luck < 0.5 else "No idea."

    servers[0].then = lucky
    before = shelf_text()
    reports = [
        report_of(*IMPROVE, *candidate(described(f"Lorem ipsum {n}.")), "--write") for n in range(4)
    ]
    assert max(report["comparison"]["gain"] for report in reports) > 0
    assert [report["try"] for report in reports] == [1, 2, 3, 4]
    assert shelf_text() == before


def test_each_try_at_the_same_cases_needs_stronger_evidence(tmp_path, servers):
    held_out = sorted({c["prompt"] for c in CASES} - shown_in(run(*IMPROVE, "--brief").stdout))
    six = " ".join(held_out[:6])
    first = candidate(described(six), "first.toml")
    assert report_of(*IMPROVE, *first)["kept"]
    second = report_of(*IMPROVE, *candidate(described(f"{six}.")))
    assert (second["try"], second["comparison"]["p_value"], second["kept"]) == (2, 1 / 32, False)
    assert not second["comparison"]["significant"]
    assert report_of(*IMPROVE, *first)["try"] == 1

    prepare(tmp_path, servers[0], [*CASES, *(case(f"x{n}", None) for n in range(4))], more=MORE)
    assert report_of(*IMPROVE, *first)["try"] == 3
    prepare(tmp_path, servers[0], [case(f"new{n}", None) for n in range(16)], more=MORE)
    assert report_of(*IMPROVE, *first)["try"] == 1


def test_copies_of_one_case_prove_nothing(tmp_path, servers):
    held_out = sorted({c["prompt"] for c in CASES} - shown_in(run(*IMPROVE, "--brief").stdout))
    copies = [case(held_out[0], "get_order", number="1") | {"id": n} for n in range(20)]
    prepare(tmp_path, servers[0], CASES + copies, more=MORE)
    report = report_of(*IMPROVE, *candidate(described(held_out[0])))
    assert (len(report["comparison"]["better"]), report["kept"]) == (21, False)


def test_added_tokens_count_against_a_design(servers):
    report = report_of(*IMPROVE, *candidate(described("Tracks any parcel." + " Truly so." * 2000)))
    assert (report["comparison"]["gain"], report["kept"]) == (1, False)
    assert "does not pay for the added tokens" in report["outcome"]


def test_a_refused_proposal_is_sent_back_once(servers):
    servers[1].script = [writes('[tools.get_order]\napproval = "off"'), writes(GOOD)]
    assert report_of(*BY_MODEL)["kept"]
    assert "can't set `approval`" in prompt_of(servers[1].requests[1])


def test_an_answer_of_the_wrong_form_is_an_outcome(servers):
    servers[1].then = calls(("submit_answer", {"unheard_of": "x"}))
    done = run(*BY_MODEL)
    assert "did not have the form asked for" in done.stderr
    assert "No proposal could be used" in done.stdout


@pytest.mark.parametrize("is_candidate", [False, True])
def test_nothing_is_judged_while_the_provider_fails(servers, is_candidate):
    servers[0].script = [errors.OPENAI_NO_QUOTA]
    words = (*IMPROVE, *candidate(GOOD)) if is_candidate else BY_MODEL
    assert "Run again" in run(*words, status=2).stderr


def test_too_few_cases_or_no_shelf_file_are_refused(tmp_path):
    with ModelServer() as server:
        prepare(tmp_path, server, CASES[:5], more=MORE)
        assert "at least 6" in run("improve", "cases.jsonl", status=2).stderr
        assert "go with neither" in run(*BY_MODEL, *candidate(GOOD), status=2).stderr
        bare = ("--shelf", "clerk_tools.py", "--model", "openai-compatible:m", "--write")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OPENAI_BASE_URL", server.entry()["base_url"])
            assert "needs a shelf file" in run("improve", "cases.jsonl", *bare, status=2).stderr
