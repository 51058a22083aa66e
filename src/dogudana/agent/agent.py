"""The public face of the loop."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from dogudana.agent.fallback_models import ModelName, chain_for
from dogudana.agent.loop import tools_for
from dogudana.agent.run import Run
from dogudana.agent.runner import drive
from dogudana.agent.stored_runs import Journal, add_run, journal_of, run_of
from dogudana.config.settings import AgentSettings
from dogudana.core import JsonObject
from dogudana.models import Prompt
from dogudana.shelf import Shelf
from dogudana.text import Phrase, SetupError, os_user

Watcher: TypeAlias = Callable[[JsonObject], None]

UNKNOWN_AGENT = Phrase(
    "The shelf has no [agents.{name}]. Its agents: {known}.",
    "このシェルフに [agents.{name}] はありません。あるエージェント: {known}。",
)
EMPTY_MESSAGE = Phrase(
    "The message is empty. Say what the agent should do.",
    "メッセージが空です。エージェントにしてほしいことを書いてください。",
)
NOT_UNICODE = Phrase(
    "The message holds bytes that are not UTF-8. Set the terminal or the script to UTF-8.",
    "メッセージに UTF-8 でないバイトがあります。端末やスクリプトを UTF-8 にしてください。",
)
CALLS_WAITING = Phrase(
    "The run {id} has calls still to make. Resume it with no message first.",
    "実行 {id} には未実行の呼び出しがあります。まずメッセージなしで再開してください。",
)


class Agent:
    """A model at work on a shelf. `name` picks an `[agents]` entry, which the keywords override.

    Raises `SetupError`, before any request, if a model is unknown or lacks its key.
    """

    def __init__(
        self,
        shelf: Shelf,
        name: str | None = None,
        *,
        models: Sequence[ModelName] = (),
        role: str | None = None,
        instructions: str | None = None,
        max_rounds: int | None = None,
        tool_choice: str | None = None,
        token_budget: int | None = None,
    ) -> None:
        entries = shelf.settings.agents
        if name is not None and name not in entries:
            raise SetupError(UNKNOWN_AGENT(name=name, known=", ".join(entries) or "-"))
        entry = entries[name] if name is not None else AgentSettings()
        self._shelf = shelf
        self._name = name
        self._chain = chain_for(
            shelf, [models] if isinstance(models, str) else models or entry.models, persistent=True
        )
        given = {
            "models": self._chain.names,
            "role": role,
            "instructions": instructions,
            "max_rounds": max_rounds,
            "tool_choice": tool_choice,
            "token_budget": token_budget,
        }
        self._settings = AgentSettings.model_validate(
            entry.model_dump() | {key: value for key, value in given.items() if value is not None}
        )

    async def run(
        self,
        message: str,
        *,
        caller: str | None = None,
        claims: Mapping[str, Any] | None = None,
        watch: Watcher | None = None,
    ) -> Run:
        """`watch` gets each new entry of the transcript. A run that fails is returned, too."""
        async with self._shelf:
            tools_for(self._shelf, self._settings)
            run = new_run(self._shelf, self._name, self._settings, message)
            run.caller, run.claims = caller or run.caller, dict(claims or {})
            await asyncio.to_thread(add_run, self._shelf.store, run)
            async with journal_of(self._shelf, run.id) as journal:
                return await self._finish(journal, watch, seen=0)

    async def resume(
        self,
        run: Run | str,
        message: str | None = None,
        *,
        caller: str | None = None,
        claims: Mapping[str, Any] | None = None,
        watch: Watcher | None = None,
    ) -> Run:
        """Go on with a run that paused, failed or was interrupted; with a message, as a chat.

        The run keeps its own caller, role, instructions and limits, and uses this agent's models.
        With `caller`, only a run of theirs is found. `claims` replace the run's own.
        """
        run_id = run if isinstance(run, str) else run.id
        async with self._shelf:
            await asyncio.to_thread(run_of, self._shelf, run_id, caller)
            async with journal_of(self._shelf, run_id, wait=True) as journal:
                latest, seen = journal.run, len(journal.run.history)
                if claims is not None:
                    latest.claims = dict(claims)
                if isinstance(run, Run) and run.unmasked and len(run.unmasked) == seen:
                    # The store forgets a finished run's secrets, but the chat may need them.
                    latest.history = list(run.unmasked)
                if message is not None:
                    if latest.pending:
                        raise SetupError(CALLS_WAITING(id=run_id))
                    latest.history.append(_prompt(message))
                return await self._finish(journal, watch, seen)

    async def _finish(self, journal: Journal, watch: Watcher | None, seen: int) -> Run:
        async for shown in drive(self._shelf, self._chain, journal):
            if watch:
                for entry in shown.transcript()[seen:]:
                    watch(entry)
            seen = len(shown.history)
        return shown


def new_run(shelf: Shelf, agent: str | None, settings: AgentSettings, message: str) -> Run:
    """Neither stored nor started."""
    return Run(settings, [_prompt(message)], shelf=shelf.name, agent=agent, caller=os_user())


def _prompt(message: str) -> Prompt:
    if not message.strip():
        raise SetupError(EMPTY_MESSAGE())
    try:
        message.encode()
    except UnicodeEncodeError:
        raise SetupError(NOT_UNICODE()) from None
    return Prompt(message)
