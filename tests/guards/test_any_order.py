"""Calls, decisions, faults and restarts in any order, against a model of the promise."""

import asyncio
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from dogudana import Result, ToolError
from dogudana.core import UnreachableError
from dogudana.store import approvals, calls, keys
from dogudana.store.database import Store
from tests.support.scripted_source import DESTRUCTIVE, Scripted, shelf_of

FATES = ["ok", "ok", "ok", "refused", "crash", "unsent", "lost"]


class Desk(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.store = Store.at(Path(self.folder.name) / "store.db")
        self.loop = asyncio.new_event_loop()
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
        self.shelf = shelf_of(source, tools={"refund": {"once": ["order"]}})
        self.shelf.store = self.store

    async def tool(self, call):
        if self.fate == "unsent":
            raise UnreachableError("down", sent=False)
        assert calls.get(self.store, call.id)
        self.runs.append((call.tool.name, *call.arguments.values()))
        if self.fate == "refused":
            raise ToolError("NO", "Not now.")
        if self.fate != "ok":
            raise UnreachableError("gone", sent=True) if self.fate == "lost" else RuntimeError
        return Result.of({"run": len(self.runs)})

    @rule(
        tool=st.sampled_from(["refund", "send"]),
        order=st.integers(1, 2),
        amount=st.integers(1, 2),
        fate=st.sampled_from(FATES),
        key=st.sampled_from([None, "k"]),
        is_approved_at_once=st.booleans(),
    )
    def call(self, tool, order, amount, fate, key, is_approved_at_once):
        self.fate, action = fate, (tool, order, amount)
        self.shelf.approver = self.say_yes if is_approved_at_once else None
        key = key if tool == "send" else None
        name = order if tool == "refund" else key
        before, had_approval = len(self.runs), self.approved[action] > self.runs.count(action)

        async def calling():
            async with self.shelf:
                arguments = {"order": order, "amount": amount}
                return await self.shelf.call(tool, arguments, idempotency_key=key)

        result = self.loop.run_until_complete(calling())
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
        self.approved[approval.tool, *approval.arguments.values()] += 1
        return True

    @precondition(lambda self: approvals.find(self.store, states=["pending"]))
    @rule(yes=st.booleans())
    def decide(self, yes):
        approval = approvals.find(self.store, states=["pending"])[-1]
        approvals.decide(self.store, approval.id, yes and self.say_yes(approval), "hanako")

    @precondition(lambda self: self.doubted)
    @rule(happened=st.booleans())
    def settle(self, happened):
        name = next(iter(self.doubted))
        held, action = keys.in_doubt(self.store)[0], self.doubted.pop(name)
        assert (held.tool, *held.arguments.values()) == action
        assert keys.settle(self.store, held.call_id, happened=happened, by="hanako", note="")
        if happened:
            self.done[name] = action, None

    @invariant()
    def each_run_spent_one_approval_of_its_own(self):
        spent = approvals.find(self.store, states=["spent"])
        assert Counter(self.runs) == Counter((a.tool, *a.arguments.values()) for a in spent)
        assert Counter(self.runs) <= self.approved

    @invariant()
    def no_call_has_two_open_requests(self):
        waiting = approvals.find(self.store, states=["pending", "approved"])
        assert len({(a.tool, *a.arguments.values()) for a in waiting}) == len(waiting)

    def teardown(self):
        self.loop.close()
        self.store.disconnect()
        self.folder.cleanup()


TestDesk = Desk.TestCase
TestDesk.settings = settings(max_examples=25, stateful_step_count=25)
