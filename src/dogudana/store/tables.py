"""The store's modules, each imported on first use: `tables.keys.held(...)`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dogudana.store import approvals as approvals
    from dogudana.store import call_search as call_search
    from dogudana.store import calls as calls
    from dogudana.store import database as database
    from dogudana.store import evals as evals
    from dogudana.store import keys as keys
    from dogudana.store import logins as logins
    from dogudana.store import outcomes as outcomes
    from dogudana.store import pages as pages
    from dogudana.store import quotas as quotas
    from dogudana.store import rates as rates
    from dogudana.store import retention as retention
    from dogudana.store import runs as runs
    from dogudana.store import sessions as sessions
    from dogudana.store import short_ids as short_ids
    from dogudana.store import snapshots as snapshots
    from dogudana.store import tokens as tokens
else:

    def __getattr__(name):
        if name.startswith("_"):
            raise AttributeError(name)
        module = globals()[name] = import_module(f"dogudana.store.{name}")
        return module
