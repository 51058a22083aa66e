"""Calls, decisions, faults and restarts in any order, against a model of the promise."""

import asyncio
import itertools
from collections import Counter

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from dogudana import Context, Result, Shelf, ToolError
from dogudana.core import UnreachableError
from dogudana.store import approvals, calls, keys, outcomes
from tests.support.scripted_source import DESTRUCTIVE, Scripted

FATES = st.sampled_from(["ok", "ok", "ok", "refused", "crash", "unsent", "lost"])
CALLERS = st.sampled_from(["alice", "bob"])
_numbers = itertools.count()


def meet(fate):
    if fate == "refused":
        raise ToolError("NO", "Not now.")
    if fate != "ok":
        raise UnreachableError("gone", sent=True) if fate == "lost" else RuntimeError


class Machine(RuleBasedStateMachine):
    """Each example is a shelf of its own, in one store."""

    def __init__(self, location):
        super().__init__()
        self.location, self.name = location, f"desk{next(_numbers)}"
        self.loop = asyncio.new_event_loop()

    def open(self, source, **keys):
        self.shelf = Shelf(self.name, store=self.location, **keys)
        self.shelf.catalog.sources["scripted"] = source
        self.store = self.shelf.store

    def send(self, *arguments, **options):
        async def calling():
            async with self.shelf:
                return await self.shelf.call(*arguments, **options)

        return self.loop.run_until_complete(calling())

    def requests(self, *states):
        return approvals.find(self.store, shelf=self.name, states=states)

    def teardown(self):
        self.loop.close()


def action_of(approval):
    return approval.caller, approval.tool, *approval.arguments.values()


class Desk(Machine):
    """`refund` is once for everybody, and `send` has each caller's idempotency keys."""

    def __init__(self, location):
        super().__init__(location)
        self.runs = []
        self.approved = Counter()
        self.done, self.doubted = {}, {}
        self.restart()

    @rule()
    def restart(self):
        source = Scripted()
        schema = {"type": "object", "properties": {"order": {}, "amount": {}}}
        for name in ("refund", "send"):
            source.tool(DESTRUCTIVE, name=name, inputSchema=schema)(self.tool)
        self.open(source, tools={"refund": {"once": ["order"]}})

    async def tool(self, call):
        if self.fate == "unsent":
            raise UnreachableError("down", sent=False)
        assert calls.get(self.store, call.id)
        self.runs.append((call.caller.name, call.tool.name, *call.arguments.values()))
        meet(self.fate)
        return Result.of({"run": len(self.runs)})

    @rule(
        caller=CALLERS,
        tool=st.sampled_from(["refund", "send"]),
        order=st.integers(1, 2),
        amount=st.integers(1, 2),
        fate=FATES,
        key=st.sampled_from([None, "k"]),
        is_approved_at_once=st.booleans(),
    )
    def call(self, caller, tool, order, amount, fate, key, is_approved_at_once):
        self.fate, action = fate, (caller, tool, order, amount)
        self.shelf.approver = self.say_yes if is_approved_at_once else None
        key = key if tool == "send" else None
        name = order if tool == "refund" else key and (caller, key)
        before, had_approval = len(self.runs), self.approved[action] > self.runs.count(action)
        arguments = {"order": order, "amount": amount}
        result = self.send(tool, arguments, caller=caller, idempotency_key=key)
        ran = self.runs[before:]
        if name in self.doubted:
            assert (result.error.code, ran) == ("OUTCOME_UNKNOWN", [])
        elif name in self.done:
            first, data = self.done[name]
            assert ran == [] and result.ok == (first == action)
            assert not result.ok or data in (None, result.data)
        elif had_approval and fate != "unsent":
            assert ran == [action]
        assert ran in ([], [action])
        if ran and name and fate == "ok":
            self.done[name] = action, result.data
        elif ran and name and fate != "refused":
            self.doubted[name] = action

    def say_yes(self, approval):
        self.approved[action_of(approval)] += 1
        return True

    @precondition(lambda self: self.requests("pending"))
    @rule(yes=st.booleans())
    def decide(self, yes):
        approval = self.requests("pending")[-1]
        approvals.decide(self.store, approval.id, yes and self.say_yes(approval), "hanako")

    @precondition(lambda self: self.doubted)
    @rule(happened=st.booleans())
    def settle(self, happened):
        name = next(iter(self.doubted))
        held, action = keys.in_doubt(self.store, self.name)[0], self.doubted.pop(name)
        assert action_of(held) == action
        assert outcomes.settle(self.store, held.call_id, happened=happened, by="hanako")
        if happened:
            self.done[name] = action, None

    @invariant()
    def each_run_spent_one_approval_of_its_own(self):
        assert Counter(self.runs) == Counter(map(action_of, self.requests("spent")))
        assert Counter(self.runs) <= self.approved

    @invariant()
    def no_call_has_two_open_requests(self):
        waiting = self.requests("pending", "approved")
        assert len(set(map(action_of, waiting))) == len(waiting)


class Tasks(Machine):
    """A task of three nested writes, any of which may fail before or after its effect."""

    def __init__(self, location):
        super().__init__(location)
        self.effects, self.approved = [], set()
        self.restart()

    @rule()
    def restart(self):
        source = Scripted()
        schema = {"type": "object", "properties": {"step": {}}}
        source.tool(DESTRUCTIVE, name="write", inputSchema=schema)(self.write)
        self.open(source, tools={"write": {"internal": True}}, approver=self.say_yes)

        @self.shelf.tool(uses=["write"])
        async def task(context: Context) -> str:
            """Write three times."""
            for step in range(3):
                (await context.call("write", {"step": step})).unwrap()
            return context.caller

    def say_yes(self, approval):
        assert approval.tool == "task"
        self.approved.add(approval.caller)
        return True

    async def write(self, call):
        step = call.arguments["step"]
        if self.fates[step] == "unsent":
            raise UnreachableError("down", sent=False)
        if self.fates[step] != "refused":
            assert call.caller.name in self.approved
            self.effects.append((call.caller.name, step))
        meet(self.fates[step])
        return Result.of("written")

    def steps_of(self, caller):
        return [step for who, step in self.effects if who == caller]

    @rule(caller=CALLERS, fates=st.tuples(FATES, FATES, FATES))
    def call(self, caller, fates):
        self.fates = fates
        is_stuck = any(held.caller == caller for held in self.steps_in_doubt())
        result = self.send("task", caller=caller, idempotency_key="k")
        if result.ok:
            assert (result.content[0]["text"], self.steps_of(caller)) == (caller, [0, 1, 2])
        else:
            assert is_stuck or set(fates) != {"ok"}
            told = result.error.partial_results or {}
            assert sum(map(len, told.values())) == len(self.steps_of(caller))

    def steps_in_doubt(self):
        return [held for held in keys.in_doubt(self.store, self.name) if held.tool == "write"]

    @precondition(steps_in_doubt)
    @rule()
    def settle(self):
        held = self.steps_in_doubt()[0]
        assert outcomes.settle(self.store, held.call_id, happened=True, by="hanako")

    @invariant()
    def each_step_is_made_once_and_in_order(self):
        for caller in self.approved:
            assert self.steps_of(caller) == [0, 1, 2][: len(self.steps_of(caller))]


@pytest.mark.parametrize(("machine", "steps"), [(Desk, 25), (Tasks, 10)])
def test_the_promise_holds_in_any_order(machine, steps, store_location):
    quick = settings(max_examples=20, stateful_step_count=steps)
    run_state_machine_as_test(lambda: machine(store_location), settings=quick)
