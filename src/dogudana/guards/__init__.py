"""The one way to a tool: every guard, outermost first."""

from collections.abc import Awaitable
from functools import partial, reduce

from dogudana.core import Call, Guard, Proceed, Result
from dogudana.guards.argument_rules import argument_rules
from dogudana.guards.authorize import Directory, authorize
from dogudana.guards.dry_run import dry_run
from dogudana.guards.errors import contain
from dogudana.guards.log import record
from dogudana.guards.run import run
from dogudana.guards.shape import shape
from dogudana.guards.short_ids import short_ids
from dogudana.guards.storage import Storage
from dogudana.guards.validate import validate
from dogudana.guards.writes.approve import Gate, approve
from dogudana.guards.writes.commit import commit
from dogudana.guards.writes.once import once
from dogudana.guards.writes.rate import rate


def call_path(storage: Storage, directory: Directory, gate: Gate, *, shortens_ids: bool) -> Proceed:
    guards: list[Guard | None] = [
        partial(record, storage=storage),
        contain,
        partial(authorize, directory=directory),
        partial(shape, store=storage.store, shelf=storage.shelf),
        partial(short_ids, store=storage.store, shelf=storage.shelf) if shortens_ids else None,
        validate,
        argument_rules,
        partial(dry_run, storage=storage),
        partial(once, storage=storage),  # Before the rate, since a repeat runs nothing.
        partial(rate, storage=storage),
        partial(approve, storage=storage, gate=gate),
        partial(commit, storage=storage),
    ]
    innermost: Proceed = run
    return reduce(_around, filter(None, reversed(guards)), innermost)


def _around(inner: Proceed, guard: Guard) -> Proceed:
    def guarded(call: Call) -> Awaitable[Result]:
        return guard(call, inner)

    return guarded
