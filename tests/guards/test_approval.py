import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dogudana import Approval, SetupError
from dogudana.core import Client
from dogudana.guards.writes.question import question
from dogudana.store import approvals, outcomes
from dogudana.store.database import Store, StoreError

pytestmark = pytest.mark.anyio


async def test_one_approval_runs_one_call(till):
    asked, again = await till.refund(), await till.refund()
    assert asked.error.code == "APPROVAL_REQUIRED"
    assert again.error.approval_id == asked.error.approval_id
    assert till.effects == []
    till.decide(asked)
    till.configure()
    assert (await till.refund()).ok
    resent = await till.refund()
    assert "already ran" in resent.error.message
    assert len(till.effects) == 1
    spent, fresh = till.requests
    assert (spent.state, spent.decided_by, fresh.state) == ("spent", "hanako", "pending")
    assert fresh.already_ran_at >= spent.decided_at
    assert [row["approval_id"] for row in till.log if row["ok"]] == [spent.id]


async def test_racing_resends_share_one_request_and_one_run(till):
    asked = await asyncio.gather(*(till.refund() for _ in range(6)))
    assert len(till.requests) == 1
    till.decide(asked[0])
    results = await asyncio.gather(*(till.refund() for _ in range(6)))
    assert sum(result.ok for result in results) == len(till.effects) == 1
    assert len(till.requests) == 2


async def test_it_is_bound_to_arguments_caller_role_and_shelf(till):
    class Taro(Client):
        caller = "taro"

    till.configure(roles={"all": {}})
    till.decide(await till.refund())
    others = [
        await till.refund(amount=101),
        await till.refund(options={"client": Taro()}),
        await till.refund(options={"role": "all"}),
    ]
    till.configure()
    till.shelf.name = "another"
    others.append(await till.refund())
    assert {result.error.code for result in others} == {"APPROVAL_REQUIRED"}
    assert till.effects == []


async def test_nobody_is_asked_about_invalid_arguments(till):
    assert (await till.refund(amount="lots")).error.code == "INVALID_ARGUMENTS"
    assert till.requests == []


async def test_the_person_sees_the_final_arguments(till):
    rules = {"amount": {"fixed": 5}, "order_id": {"name": "order"}}
    till.configure(tools={"refund_order": {"parameters": rules}})
    await till.call("refund_order", order=81)
    assert till.requests[0].arguments == {"book": str(till.book), "order_id": "81", "amount": 5}


async def test_a_rejection_gives_its_reason_and_stands_against_nagging(till):
    till.decide(await till.refund(), False, "高すぎます")
    for _ in range(2):
        problem = (await till.refund()).error
        assert problem.code == "REJECTED_BY_HUMAN" and "高すぎます" in problem.message
    assert len(till.requests) == 1
    with pytest.raises(SetupError, match="rejected"):
        approvals.decide(till.shelf.store, problem.approval_id, True, "taro")


@pytest.mark.parametrize("approved", [False, True])
async def test_it_expires_visibly(till, approved):
    asked = await till.refund()
    if approved:
        till.decide(asked)
    with till.shelf.store.writing() as connection:
        connection.execute(approvals.approvals.update().values(expires_at=1))
    assert "expired" in (await till.refund()).error.message
    assert [request.state for request in till.requests] == ["expired", "pending"]
    assert till.effects == []


async def test_a_callback_approves_rejects_or_leaves_it(till):
    answers = iter([None, "not today", "yes", 1, True])

    async def approver(approval):
        return next(answers)

    till.shelf.approver = approver
    codes = [(await till.refund()).error.code for _ in range(4)]
    assert codes == ["APPROVAL_REQUIRED", *["REJECTED_BY_HUMAN"] * 2, "APPROVAL_REQUIRED"]
    assert (await till.refund()).ok
    assert len(till.effects) == 1


async def test_a_callback_that_crashes_approves_nothing(till):
    till.shelf.approver = lambda approval: 1 / 0
    assert (await till.refund()).error.code == "INTERNAL_ERROR"
    assert till.effects == []


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ({"action": "accept", "content": {}}, "APPROVAL_REQUIRED"),
        ({"action": "accept", "content": {"approve": "false"}}, "APPROVAL_REQUIRED"),
        ({"action": "cancel"}, "APPROVAL_REQUIRED"),
        ({"action": "decline"}, "REJECTED_BY_HUMAN"),
    ],
)
async def test_only_a_ticked_box_approves(till, reply, code):
    class Dialog(Client):
        may_approve = True

        async def ask(self, method, params, key=None):
            assert "ord_1" in params["message"]
            return reply

    assert (await till.refund(options={"client": Dialog()})).error.code == code


@pytest.mark.parametrize("order", ["missing", "crash"])
async def test_a_call_that_failed_is_not_said_to_have_run(till, order):
    till.decide(await till.refund(order))
    assert (await till.refund(order)).error.code != "APPROVAL_REQUIRED"
    again = (await till.refund(order)).error
    assert again.code == "APPROVAL_REQUIRED" and "This very call" not in again.message


@pytest.mark.parametrize(("happened", "said"), [(True, "already ran"), (False, None)])
async def test_a_call_that_was_cut_off_may_have_run_until_it_is_settled(till, happened, said):
    till.configure(tools={"refund_order": {"timeout": 0.5}})
    till.decide(await till.refund(seconds=60))
    assert (await till.refund(seconds=60)).error.code == "OUTCOME_UNKNOWN"
    doubted = await till.refund(seconds=60)
    assert "may have taken effect" in doubted.error.message
    assert "may have taken effect" in question(till.requests[-1], "en")
    assert "already ran" not in doubted.error.message
    till.decide(doubted)
    approvals.revoke(till.shelf.store, doubted.error.approval_id, "hanako")
    assert outcomes.settle(till.shelf.store, till.requests[0].call_id, happened=happened, by="kim")
    message = (await till.refund(seconds=60)).error.message
    assert "may have" not in message and (said in message if said else "This very" not in message)


async def test_whoever_decides_second_is_told_who_did_and_why(till, caplog):
    def too_slow(approval):
        approvals.decide(till.shelf.store, approval.id, False, "taro", "高すぎます")
        return True

    till.shelf.approver = too_slow
    problem = (await till.refund()).error
    assert problem.code == "REJECTED_BY_HUMAN" and "taro rejected it" in caplog.text
    with pytest.raises(SetupError, match=r"taro rejected it .* 高すぎます"):
        await till.shelf.decide(problem.approval_id, approve=True)


async def test_a_yes_is_withdrawn_until_it_is_spent(till):
    store, first = till.shelf.store, await till.refund()
    with pytest.raises(SetupError, match="pending"):
        approvals.revoke(store, first.error.approval_id, "taro")
    till.decide(first)
    assert approvals.revoke(store, first.error.approval_id, "taro").state == "withdrawn"
    second = await till.refund()
    assert "took back" in second.error.message and till.effects == []
    till.decide(second)
    assert (await till.refund()).ok
    with pytest.raises(SetupError, match="spent"):
        approvals.revoke(store, second.error.approval_id, "taro")


def shown(arguments, caller="kim", preview=None):
    request = Approval("apr_1", "s", "write", arguments, preview, caller, None, "pending", 0, 0)
    return question(request, "en")


def test_the_question_shows_text_as_text():
    edits = [{"old": 'say("棚")\n\treturn', "new": ""}]
    assert shown({"path": "C:\\a.py", "edits": edits, "n": [2, "2"], "more": {}}).splitlines() == [
        "kim asks to run write with:",
        '  path: "C:\\a.py"',
        "  edits:",
        "    -",
        "      old:",
        '        | say("棚")',
        "        | \treturn",
        '      new: ""',
        "  n:",
        "    - 2",
        '    - "2"',
        "  more: {}",
    ]


texts = st.lists(st.sampled_from(["Preview:", "x: 1", " ", '"', *"\n\r\v\x1b\x85\u2028"])).map(
    "".join
)


@given(key=texts, value=texts, caller=texts, preview=texts)
def test_no_text_passes_for_a_line_of_ours_or_another_argument(key, value, caller, preview):
    first, *rest = shown({key: value}, caller, f"{preview}.").splitlines()
    assert first.endswith("asks to run write with:")
    name, heading = (line for line in rest if not line.lstrip(" ").startswith("| "))
    assert name.startswith("  ") and heading == "Preview:"


async def test_a_tool_with_no_preview_is_described(till):
    await till.refund()
    assert question(till.requests[0], "en").endswith("description:\n  | Pay an order back.")


async def test_the_gate_is_set_per_shelf_server_tool_and_arguments(till):
    async def is_gated(tool="update_note", **arguments):
        result = await till.call(tool, **arguments or {"text": "x"})
        return not result.ok and result.error.code == "APPROVAL_REQUIRED"

    assert not await is_gated()
    till.configure(approval="write")
    assert await is_gated()
    till.configure({"approval": "off"}, approval="write")
    assert not await is_gated()
    till.configure({"approval": "off"}, tools={"update_note": {"approval": "write"}})
    assert await is_gated()
    till.configure(tools={"refund_order": {"approval_if": {"amount": {"minimum": 100}}}})
    assert not await is_gated("refund_order", order_id="a", amount=99)
    assert await is_gated("refund_order", order_id="a", amount="100")
    assert await is_gated("refund_order", order_id="a")


async def test_a_rate_limit_uses_up_no_approval_and_asking_uses_up_no_rate(till):
    till.configure(tools={"refund_order": {"rate": "1/hour"}})
    for order in ("a", "b"):
        till.decide(await till.refund(order))
    assert (await till.refund("a")).ok
    limited = (await till.refund("b")).error
    assert (limited.code, limited.retryable) == ("RATE_LIMITED", True)
    assert 3500 < limited.retry_after <= 3600
    assert [request.state for request in till.requests] == ["spent", "approved"]


async def test_with_the_store_down_writes_fail_closed_and_reads_go_on(till, monkeypatch, caplog):
    till.decide(await till.refund())

    def down(self):
        raise StoreError(approvals.UNKNOWN(place="x", id="y"))

    with monkeypatch.context() as patch:
        patch.setattr(Store, "writing", down)
        assert (await till.refund()).error.code == "STORE_UNAVAILABLE"
        assert (await till.call("update_note", text="x")).error.code == "STORE_UNAVAILABLE"
        assert (await till.call("get_order", order_id="a")).ok
    assert till.effects == [{"read": "a"}]
    assert caplog.text.count("not being logged") == 1
    assert (await till.refund()).ok
    assert len(till.log) == 5


async def test_a_dry_run_checks_everything_and_does_nothing(till):
    till.configure(tools={"refund_order": {"parameters": {"amount": {"maximum": 500}}}})
    for dry in (await till.refund(dry_run=True), await till.refund(options={"dry_run": True})):
        assert dry.data["dry_run"] and dry.data["needs_approval"]
        assert dry.data["arguments"]["order_id"] == "ord_1"
    assert (await till.refund(dry_run=True, amount=501)).error.code == "INVALID_ARGUMENTS"
    assert (till.effects, till.requests) == ([], [])
    assert [row["dry_run"] for row in till.log] == [True, True, False]
