"""The one way to a tool: every guard, outermost first."""

from collections.abc import Awaitable
from functools import partial, reduce

from dogudana.core import Call, Guard, Proceed, Result
from dogudana.guards import (
    argument_rules,
    authorize,
    dry_run,
    errors,
    log,
    run,
    shape,
    short_ids,
    validate,
)
from dogudana.guards.storage import Storage
from dogudana.guards.writes import approve, commit, once, rate


def call_path(
    storage: Storage, directory: authorize.Directory, gate: approve.Gate, *, shortens_ids: bool
) -> Proceed:
    guards: list[Guard | None] = [
        partial(log.record, storage=storage),
        errors.contain,
        partial(authorize.authorize, directory=directory),
        partial(shape.shape, store=storage.store, shelf=storage.shelf),
        partial(short_ids.short_ids, store=storage.store, shelf=storage.shelf)
        if shortens_ids
        else None,
        validate.validate,
        argument_rules.argument_rules,
        partial(dry_run.dry_run, storage=storage),
        partial(once.once, storage=storage),  # Before the rate, since a repeat runs nothing.
        partial(rate.rate, storage=storage),
        partial(approve.approve, storage=storage, gate=gate),
        partial(commit.commit, storage=storage),
    ]
    innermost: Proceed = run.run
    return reduce(_around, filter(None, reversed(guards)), innermost)


def _around(inner: Proceed, guard: Guard) -> Proceed:
    def guarded(call: Call) -> Awaitable[Result]:
        return guard(call, inner)

    return guarded
