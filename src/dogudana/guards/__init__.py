"""The one way to a tool: every guard, outermost first."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial, reduce

from dogudana.core import Call, Guard, Proceed, Result, Risk
from dogudana.core.custom_guard import CustomGuard
from dogudana.guards import (
    argument_rules,
    authorize,
    custom,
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
    storage: Storage,
    directory: authorize.Directory,
    gate: approve.Gate,
    users_own: Sequence[CustomGuard],
) -> Proceed:
    store, shelf = storage.store, storage.shelf
    guards: list[Guard] = [
        partial(log.record, storage=storage),
        errors.contain,
        partial(authorize.authorize, directory=directory),
        partial(shape.shape, store=store, shelf=shelf),
        _when(
            lambda _: directory.shortens_ids,
            partial(short_ids.short_ids, store=store, shelf=shelf),
        ),
        validate.validate,
        argument_rules.argument_rules,
        _when(lambda _: bool(users_own), partial(custom.run_all, guards=users_own)),
        _when(
            _is_more_than_a_read,
            partial(dry_run.dry_run, storage=storage),
            partial(once.once, storage=storage),  # Before the rate, since a repeat runs nothing.
            partial(rate.rate, storage=storage),
            partial(approve.approve, storage=storage, gate=gate),
            partial(commit.commit, storage=storage),
        ),
    ]
    return _chained(guards, run.run)


def _is_more_than_a_read(call: Call) -> bool:
    policy = call.tool.policy
    uses_up = policy.once or policy.rate or policy.needs_approval or call.idempotency_key
    return policy.risk is not Risk.READ or call.dry_run or bool(uses_up)


def _when(applies: Callable[[Call], bool], *guards: Guard) -> Guard:
    def guard(call: Call, proceed: Proceed) -> Awaitable[Result]:
        return _chained(guards, proceed)(call) if applies(call) else proceed(call)

    return guard


def _chained(guards: Sequence[Guard], innermost: Proceed) -> Proceed:
    def around(inner: Proceed, guard: Guard) -> Proceed:
        return lambda call: guard(call, inner)

    return reduce(around, reversed(guards), innermost)
