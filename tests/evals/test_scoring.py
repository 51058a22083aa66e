"""Verdicts on what a model did."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana.core import Definition, Failure
from dogudana.evals.cases import parse_case
from dogudana.evals.scoring import PreparedCase, judge_reply, judge_task
from dogudana.evals.text_match import mentions
from dogudana.models import ToolCall
from tests.support.evals import case, prepare, report_of
from tests.support.model_server import ModelServer, calls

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
        (["New York", "NYC"], " new  york", True),
        (["New York"], "new-york", False),
        (["Call me back."], "call me back", True),
        (["-5.00"], "500", False),
        (["1.5"], "15", False),
        (["2027-1-12"], "2027-11-2", False),
        (["10.0.1.11"], "100.1.1.1", False),
        (["/tmp/a/*"], "/tmp/a", False),
        (["/tmp/a"], "/tmp/A", False),
        (["aB3x"], "ab3x", False),
        (["2*3"], "2^3", False),
        (["22"], "2²", False),
        (["1 2"], "12", False),
        (["", "x"], "-", False),
        (["if a:\n  b"], "if a:\nb", False),
        (["山田 太郎"], "山田太郎", True),
        (["ガス"], "ｶﾞｽ", True),
        (["渋谷1-23"], "渋谷１２－３", False),
        (["ビール"], "ビル", False),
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
        ("It is **paid**.", "paid", True),
        ("It is unpaid.", "paid", False),
        ("It hasn’t been paid.", "paid", False),
        ("Not paid then, but paid now.", "paid", True),
        ("It is non-refundable.", "refundable", False),
        ("I do not know.", "no", False),
        ("No, it is not.", "no", True),
        ("You can't.", "can", False),
        ("The balance is -4800.", "4800", False),
        ("The balance is −$4,800.", "4800", False),
        ("The balance is -$4,800.", "-4800", True),
        ("The balance is 4800.", "-4800", False),
        ("- 4800", "4800", True),
        ("USD4800.00", "4800", True),
        ("It is 4.50", "4.5", True),
        ("It is 4.5", "4.50", True),
        ("It is 4.505", "4.5", False),
        ("It is 5.05", "5", False),
        ("It is 5 million", "5", False),
        ("It weighs 5kg", "5", True),
        ("On 2027-01-12", "12", False),
        ("On 2027-01-12T09:00", "2027-01-12", True),
        ("See ord_812", "ord_81", False),
        ("See ord_3", "3", False),
        ("注文ord_81は発送済みです", "ord_81", True),
        ("本日発送しました", "発送", True),
        ("商品未発送です", "発送", False),
        ("まだ発送されていません", "発送", False),
        ("発送済みではありません", "発送済み", False),
        ("返金は不可能です", "可能", False),
        ("在庫ありません", "在庫あり", False),
        ("東京都です", "京都", False),
        ("東京都渋谷区です", "渋谷", True),
        ("パンダです", "パン", False),
        ("それはいけません", "はい", False),
        ("はい、できます", "はい", True),
        ("1万4800円です", "4800", False),
        ("48万円です", "48", False),
        ("残高は▲4,800円です", "4800", False),
        ("二十三件です", "三件", False),
    ],
)
def test_mentions(text, thing, found):
    assert mentions(text, thing) is found


@given(st.decimals(-(10**7), 10**7, places=2), st.decimals(-(10**7), 10**7, places=2))
def test_a_number_is_only_itself(said, wanted):
    said, wanted = said + 0, wanted + 0  # Without a negative zero.
    for text in (f"It is {said:,}.", f"残高は{said}円です"):
        assert mentions(text, str(said))
        assert mentions(text, str(wanted)) is (said == wanted)
    asked = question(tool="look", arguments={"x": [str(wanted)]})
    assert (failure(asked, ("look", {"x": str(said)})) is None) is (said == wanted)


def test_bfcl_matching_is_loose_unless_a_case_is_exact(tmp_path):
    loose, exact = (case(prompt, "get_order", order_id="New York") for prompt in "ab")
    exact["expect"]["exact"] = True
    with ModelServer(then=calls(("get_order", {"order_id": "new-york"}))) as server:
        prepare(tmp_path, server, [loose, exact])
        assert report_of("eval", "cases.jsonl")["accuracy"] == 0
        assert report_of("eval", "cases.jsonl", "--match", "bfcl")["accuracy"] == 0.5


def test_a_garbled_call_is_not_rightly_no_call(tmp_path):
    markup = '<tool_call>{"name": "pay", "arguments": {"amount": 5}}</tool_call>'
    with ModelServer(then=markup) as server:
        prepare(tmp_path, server, [case("Thanks.", None)])
        for _ in ("asked", "cached"):
            assert report_of("eval", "cases.jsonl")["failures"] == {"wrong_tool": 1}
