"""One model behind a reply cache, so that an interrupted run resumes."""

import asyncio
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dogudana.agent import parsed
from dogudana.core import Definition, JsonObject, compact, digest
from dogudana.masking import Masker
from dogudana.models import (
    Chain,
    ModelsFailedError,
    Prompt,
    Reply,
    Turn,
    Usage,
    dump_history,
    load_history,
)
from dogudana.store import tables
from dogudana.text import count_tokens

if TYPE_CHECKING:
    from dogudana.store.database import Store

GIVE_UP_AFTER = 8
"""Consecutive failures that open the circuit breaker."""
TYPICAL_REPLY_TOKENS = 100


@dataclass(frozen=True, slots=True)
class Request:
    history: Sequence[Turn]
    tools: Sequence[Definition] = ()
    instructions: str = ""
    tool_choice: str = "auto"
    repeat: int = 0
    """Part of the cache key, so that each repeat of a request gets its own reply."""

    def seen(self) -> JsonObject:
        """All that the model reads."""
        unread = ("usage", "model", "notes", "native", "flaw")
        turns = dump_history(self.history)
        return {
            "turns": [{k: v for k, v in turn.items() if k not in unread} for turn in turns],
            # As text, since the order of a schema's keys is part of what the model sees.
            "tools": compact([[t.name, t.description, t.input_schema] for t in self.tools]),
            "instructions": self.instructions,
            "tool_choice": self.tool_choice,
        }


class CachedModel:
    """`fresh` bypasses the cache."""

    def __init__(self, chain: Chain, store: "Store", *, fresh: bool = False) -> None:
        self.chain = chain
        self.store = store
        self.fresh = fresh
        self.secret: set[str] = set()
        """Parameters declared secret. A reply that may hold any secret is not cached."""
        self._repeat = 0
        self._failures: list[ModelsFailedError] = []
        model = chain.endpoints[0]
        self.settings: JsonObject = {
            "provider": model.provider,
            "model": model.model,
            "temperature": model.temperature,
            "max_output_tokens": model.max_output_tokens,
        }
        self._identity = [self.settings, model.base_url]

    @property
    def name(self) -> str:
        return f"{self.settings['provider']}:{self.settings['model']}"

    async def ask(
        self,
        history: str | Sequence[Turn],
        *,
        instructions: str = "",
        tools: Sequence[Definition] = (),
        tool_choice: str = "auto",
    ) -> Reply:
        """As `Chain.ask`."""
        turns = [Prompt(history)] if isinstance(history, str) else history
        return await self.send(Request(turns, tools, instructions, tool_choice, self._repeat))

    def for_repeat(self, repeat: int) -> "CachedModel":
        """A copy whose `ask` has cache keys of its own."""
        again = copy(self)
        again._repeat = repeat
        return again

    async def send(self, request: Request) -> Reply:
        """Raises `ModelsFailedError` if the provider fails, which is never cached."""
        key = self._key(request)
        if kept := (await self._cached([key])).get(key):
            (reply,) = load_history([kept])
            assert isinstance(reply, Reply)
            return reply
        if len(self._failures) >= GIVE_UP_AFTER:
            raise ModelsFailedError(self._failures[-1].message)
        try:
            reply = await self.chain.ask(
                request.history,
                instructions=request.instructions,
                tools=request.tools,
                tool_choice=request.tool_choice,
            )
        except ModelsFailedError as error:
            self._failures.append(error)
            raise
        self._failures.clear()
        if not self._may_hold_secret([*request.history, reply]):
            await asyncio.to_thread(
                tables.evals.keep_reply, self.store, key, dump_history([reply])[0]
            )
        return reply

    async def estimate(self, requests: Sequence[Request]) -> tuple[int, Usage]:
        """How many of the requests have no cached reply, and roughly what they will use."""
        by_key = {self._key(request): request for request in requests}
        kept = await self._cached(list(by_key))
        unanswered = [request for key, request in by_key.items() if key not in kept]
        texts = [
            text
            for request in unanswered
            for text in (
                request.seen()["tools"],
                request.instructions,
                *(turn.text for turn in request.history if isinstance(turn, Prompt)),
            )
        ]
        tokens = {text: count_tokens(text) for text in set(texts)}
        read = sum(tokens[text] for text in texts)
        return len(unanswered), Usage(input=read, output=TYPICAL_REPLY_TOKENS * len(unanswered))

    def _may_hold_secret(self, history: Sequence[Turn]) -> bool:
        sent = [c.arguments for turn in history if isinstance(turn, Reply) for c in turn.calls]
        masker = Masker(())
        for arguments in sent:
            masker.copy(parsed(arguments))
        return bool(masker.found) or any(name in str(one) for name in self.secret for one in sent)

    def _key(self, request: Request) -> str:
        return digest([self._identity, request.seen(), request.repeat])

    async def _cached(self, keys: list[str]) -> JsonObject:
        return (
            {}
            if self.fresh
            else await asyncio.to_thread(tables.evals.kept_replies, self.store, keys)
        )
