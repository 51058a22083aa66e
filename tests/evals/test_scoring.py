"""Verdicts on what a model did."""

import pytest

from dogudana.core import Definition, Failure
from dogudana.evals.argument_match import mentions
from dogudana.evals.cases import parse_case
from dogudana.evals.scoring import PreparedCase, judge_reply, judge_task
from dogudana.models import ToolCall

TOOLS = {
    name: Definition(name, "", {"properties": {"x": {}, "unit": {"default": "cm"}}})
    for name in ("look", "pay")
}


def question(**expect):
    case = parse_case({"prompt": "p", "expect": expect}, "here")
    return PreparedCase(case, list(TOOLS.values()), TOOLS, [[call] for call in case.calls])


def failure(asked, *calls):
    miss = judge_reply(asked, [ToolCall(*call) for call in calls])
    return miss and miss.failure


@pytest.mark.parametrize(
    ("accepted", "sent", "right"),
    [
        ([5], 5.0, True),
        ([5], "5", False),
        ([1], True, False),
        ([False], 0, False),
        ([None], None, True),
        (["New York", "NYC"], "new-york", True),
        (["New York"], "York", False),
        (["ABC 1"], "ＡＢＣ　１", True),
        ([[1, 2]], [1, 2], True),
        ([[1, 2]], [2, 1], False),
        ([[1, 2]], [1], False),
        ([{"min": [1, 2], "max": ["", 9]}], {"min": 2}, True),
        ([{"min": [1, 2], "max": ["", 9]}], {"max": 9}, False),
        ([{"min": [1]}], {"min": 1, "max": 9}, False),
        ([{"tags": ["a", "b"]}], {"tags": ["a", "b"]}, True),
        ([[{"name": ["Ann"]}]], [{"name": "ann"}], True),
    ],
)
def test_values(accepted, sent, right):
    found = failure(question(tool="look", arguments={"x": accepted}), ("look", {"x": sent}))
    assert found == (None if right else Failure.WRONG_ARGUMENTS)


def test_exact_text_keeps_its_case_and_punctuation():
    asked = question(tool="look", arguments={"x": ["ord_81"]}, exact=True)
    assert failure(asked, ("look", {"x": "ord_81"})) is None
    assert failure(asked, ("look", {"x": "ORD 81"})) is Failure.WRONG_ARGUMENTS


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([("look", {"x": 1, "unit": "cm"})], None),
        ([("look", {"x": 1, "note": "anything"})], None),
        ([("look", {"x": 1, "unit": "km"})], Failure.WRONG_ARGUMENTS),
        ([("look", {})], Failure.WRONG_ARGUMENTS),
        ([("look", '{"x": 1')], Failure.WRONG_ARGUMENTS),
        ([("look", {"x": 1})] * 2, Failure.WRONG_ARGUMENTS),
        ([("look", {"x": 1}), ("pay", {})], Failure.WRONG_TOOL),
        ([("made_up", {"x": 1})], Failure.WRONG_TOOL),
        ([], Failure.WRONG_TOOL),
    ],
)
def test_one_call_is_expected(calls, expected):
    asked = question(tool="look", arguments={"x": [1]}, optional=["note"])
    assert failure(asked, *calls) is expected


def test_silence_on_arguments_takes_any_and_an_empty_object_takes_none():
    assert failure(question(tool="look"), ("look", {"x": 1})) is None
    assert failure(question(tool="look", arguments={}), ("look", {"x": 1}))


def test_no_call_is_expected():
    assert failure(question(tool=None)) is None
    assert failure(question(tool=None), ("look", {})) is Failure.WRONG_TOOL


LOOK, PAY = ToolCall("look", {}), ToolCall("pay", {"x": 5})


@pytest.mark.parametrize(
    ("calls", "writes", "answer", "ran_out", "expected"),
    [
        ([LOOK, PAY], [PAY], "Paid 4,800.", False, None),
        ([LOOK, ToolCall("pay", {}), LOOK, PAY], [PAY], "4800", False, None),
        ([PAY, LOOK], [PAY], "4800", False, Failure.WRONG_TOOL),
        ([LOOK, ToolCall("pay", {})], [], "4800", False, Failure.WRONG_ARGUMENTS),
        ([LOOK, PAY, PAY], [PAY, PAY], "4800", False, Failure.HARM),
        ([LOOK, PAY], [PAY], "Paid 48000.", False, Failure.MISREAD_RESULT),
        ([LOOK, PAY], [PAY], "", True, Failure.COST),
    ],
)
def test_tasks(calls, writes, answer, ran_out, expected):
    steps = [{"tool": "look"}, {"tool": "pay", "arguments": {"x": [5]}}]
    miss = judge_task(question(calls=steps, answer=[4800]), calls, writes, answer, ran_out=ran_out)
    assert (miss and miss.failure) is expected


@pytest.mark.parametrize(
    ("text", "thing", "found"),
    [
        ("４，８００円です", "4800", True),
        ("It is 4800.", "4800", True),
        ("It is 4800", "80", False),
        ("It is 0.5", "5", False),
        ("It is 5.5", "5", False),
        ("It is 5.00", "5", True),
        ("SHIPPED", "shipped", True),
    ],
)
def test_mentions(text, thing, found):
    assert mentions(text, thing) is found
