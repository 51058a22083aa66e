"""A model at work on a shelf."""

from dogudana.agent.agent import Agent
from dogudana.agent.fallback_models import chain_for
from dogudana.agent.loop import Loop, tools_for
from dogudana.agent.run import Run, parsed

__all__ = ["Agent", "Loop", "Run", "chain_for", "parsed", "tools_for"]
