"""Dogudana, the tool shelf for AI agents.

The names here are the public Python interface. They load on first use, so that importing the
package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Agent",
    "Approval",
    "Call",
    "Context",
    "File",
    "Page",
    "Problem",
    "Proceed",
    "Result",
    "Run",
    "SetupError",
    "Shelf",
    "ToolError",
]

if TYPE_CHECKING:
    from dogudana.agent import Agent, Run
    from dogudana.core import Approval, Problem, Result, ToolError
    from dogudana.core.custom_guard import Call, Proceed
    from dogudana.shelf import Shelf
    from dogudana.sources.functions import Context, File, Page
    from dogudana.text import SetupError
else:
    # Out of the type checker's sight, or it would accept any misspelt name.
    _HOMES = {
        "agent": ("Agent", "Run"),
        "core": ("Approval", "Problem", "Result", "ToolError"),
        "core.custom_guard": ("Call", "Proceed"),
        "shelf": ("Shelf",),
        "sources.functions": ("Context", "File", "Page"),
        "text": ("SetupError",),
    }

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"dogudana.{home}"), name)
        raise AttributeError(f"module 'dogudana' has no attribute {name!r}")

    def __dir__():
        return __all__
