"""A fallback chain of models, with retries, exponential backoff and cooldowns."""

from __future__ import annotations

import asyncio
import logging
import random
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Protocol
from zoneinfo import ZoneInfo

from dogudana.core import Definition, Language
from dogudana.models.endpoints import Endpoint
from dogudana.models.errors import Fault, RequestError
from dogudana.models.history import Prompt, Reply, Turn, Usage
from dogudana.store import quotas
from dogudana.store.database import Store, StoreError
from dogudana.text import Message, Phrase, SetupError, moment

if TYPE_CHECKING:
    from dogudana.models.client import Model

ATTEMPTS = 3
FIRST_DELAY_SECONDS = 0.5
MAX_BACKOFF_SECONDS = 20
"""The longest that one request waits, in all, for a throttled model."""
COOLDOWN_SECONDS = 300
"""How long a model that failed goes to the back of this chain."""
QUOTA_SECONDS = 3600
"""How long spent credit is remembered."""

NO_EXTRA = Phrase(
    "Models need the extra `agent`. Install `dogudana[agent]`.",
    "モデルを使うには extra の `agent` が必要です。`dogudana[agent]` をインストールしてください。",
)
REASONS = {
    Fault.DAILY_QUOTA: Phrase("today's quota is spent", "本日の割り当てを使い切りました"),
    Fault.QUOTA: Phrase("its quota or credit is spent", "割り当てまたは残高を使い切りました"),
    Fault.TRANSIENT: Phrase("it is throttled or unavailable", "流量制限中か、利用できません"),
    Fault.TIMEOUT: Phrase("it did not answer in time", "時間内に応答しませんでした"),
    Fault.KEY: Phrase("its key was refused; check it", "キーが拒否されました。確認してください"),
}
REFUSED = Phrase("the request failed", "リクエストが失敗しました")
REASON = Phrase("{model}: {reason} ({detail})", "{model}: {reason}（{detail}）")
MOVING_ON = Phrase("{reason}. Trying {model}.", "{reason}。{model} を試します。")
PASSED_OVER = Phrase(
    "{model} is passed over until {until}, as its quota is spent.",
    "{model} は割り当てを使い切ったため、{until} まで後回しにします。",
)
ALL_FAILED = Phrase("No model answered.\n{reasons}", "どのモデルも応答しませんでした。\n{reasons}")
CHOICE_REFUSED = Phrase(
    '{model} refuses tool_choice "{choice}", so it was asked in words instead.',
    '{model} は tool_choice "{choice}" を受け付けないため、代わりに文章で指示しました。',
)
CHOICES_IN_WORDS = {
    "any": Phrase(
        "Begin by calling one of the tools.", "まず、いずれかのツールを呼び出してください。"
    ),
    "none": Phrase("Answer without calling a tool.", "ツールを呼び出さずに答えてください。"),
}
TOOL_IN_WORDS = Phrase("Begin by calling {tool}.", "まず {tool} を呼び出してください。")

_log = logging.getLogger("dogudana")


class ModelsFailedError(SetupError):
    """No model of the chain answered. The message gives each one's reason."""


class Asks(Protocol):
    """What the agent loop needs of a `Chain`, so that a cache can stand in for one."""

    async def ask(
        self,
        history: Sequence[Turn],
        *,
        instructions: str,
        tools: Sequence[Definition],
        tool_choice: str,
    ) -> Reply: ...


class Chain:
    """Needs no opening or closing, and takes any number of requests at once.

    Raises `SetupError`, before any request, if a model lacks its key or its library.
    """

    def __init__(
        self,
        endpoints: Sequence[Endpoint],
        *,
        store: Callable[[], Store] | None = None,
        language: Language = "en",
    ) -> None:
        self.endpoints = [endpoint.completed() for endpoint in endpoints]
        try:
            # The model libraries take seconds to import, and are an extra.
            from dogudana.models.client import Model

            self._models = [Model(endpoint, language) for endpoint in self.endpoints]
        except ImportError:
            raise SetupError(NO_EXTRA()) from None
        self._store = store
        self._language = language
        self._cooldown_until: dict[str, float] = {}

    @property
    def names(self) -> list[str]:
        return [endpoint.name for endpoint in self.endpoints]

    def cost(self, usage: Usage, model: str | None = None) -> float | None:
        """US dollars at the list price of a model, by default the first. None if unknown."""
        by_name = {each.name: each for each in self._models}
        chosen = by_name.get(model or self.names[0])
        return chosen.cost(usage) if chosen else None

    async def ask(
        self,
        history: str | Sequence[Turn],
        *,
        instructions: str = "",
        tools: Sequence[Definition] = (),
        tool_choice: str = "auto",
    ) -> Reply:
        """The next reply, or `ModelsFailedError`. A string is a conversation's first prompt.

        `tool_choice` is "auto", "any", "none" or the name of one of the tools.
        """
        turns = [Prompt(history)] if isinstance(history, str) else history
        notes: list[str] = []
        reasons: list[Message] = []
        for model in await self._in_order(turns, notes):
            if reasons:
                self._note(notes, MOVING_ON(reason=reasons[-1], model=model.name))
            try:
                reply = await self._ask_one(model, turns, instructions, tools, tool_choice)
            except RequestError as error:
                reason = REASONS.get(error.fault, REFUSED)
                reasons.append(REASON(model=model.name, reason=reason, detail=error.detail))
                await self._cool_down(model, error.fault)
                continue
            self._cooldown_until.pop(model.name, None)
            if reply.preface:
                self._note(notes, CHOICE_REFUSED(model=model.name, choice=tool_choice))
            return replace(reply, notes=(*notes, *reply.notes))
        lines = "\n".join(f"  {reason.say(self._language)}" for reason in reasons)
        raise ModelsFailedError(ALL_FAILED(reasons=lines))

    async def _ask_one(
        self,
        model: Model,
        history: Sequence[Turn],
        instructions: str,
        tools: Sequence[Definition],
        choice: str,
    ) -> Reply:
        preface = ""
        failures = 0
        waited = 0.0
        while True:
            try:
                return await model.ask(history, instructions, tools, choice, preface)
            except RequestError as error:
                if error.fault is Fault.TOOL_CHOICE and choice != "auto":
                    words = CHOICES_IN_WORDS.get(choice, TOOL_IN_WORDS)
                    preface, choice = words.say(self._language, tool=choice), "auto"
                    continue
                backoff = FIRST_DELAY_SECONDS * 2**failures * random.uniform(0.75, 1.25)
                delay = backoff if error.retry_after is None else error.retry_after
                failures += 1
                waited += delay
                worth_waiting = failures < ATTEMPTS and waited <= MAX_BACKOFF_SECONDS
                if error.fault is not Fault.TRANSIENT or not worth_waiting:
                    raise
            await asyncio.sleep(delay)

    async def _in_order(self, history: Sequence[Turn], notes: list[str]) -> list[Model]:
        """The conversation's own model first. None is left out: a spent one is a last resort."""
        if len(self._models) == 1:
            return self._models
        current = next((turn.model for turn in reversed(history) if isinstance(turn, Reply)), None)
        spent: dict[str, float] = {}
        if self._store:
            with suppress(StoreError):
                spent = await asyncio.to_thread(quotas.spent, self._store())
        now = time.time()

        def rank(model: Model) -> tuple[bool, bool, bool]:
            in_cooldown = self._cooldown_until.get(model.name, 0) > now
            return model.name != current, model.endpoint.account in spent, in_cooldown

        ordered = sorted(self._models, key=rank)
        for model in self._models[: self._models.index(ordered[0])]:
            until = spent.get(model.endpoint.account)
            if until and self._cooldown_until.get(model.name, 0) <= now:
                self._cooldown_until[model.name] = until
                self._note(notes, PASSED_OVER(model=model.name, until=moment(until)))
        return ordered

    async def _cool_down(self, model: Model, fault: Fault) -> None:
        if fault not in (Fault.DAILY_QUOTA, Fault.QUOTA):
            self._cooldown_until[model.name] = time.time() + COOLDOWN_SECONDS
            return
        until = _pacific_midnight() if fault is Fault.DAILY_QUOTA else time.time() + QUOTA_SECONDS
        self._cooldown_until[model.name] = until
        if self._store:
            # Forgetting costs one refused request, which is no reason to fail this one.
            with suppress(StoreError):
                await asyncio.to_thread(quotas.spend, self._store(), model.endpoint.account, until)

    def _note(self, notes: list[str], message: Message) -> None:
        notes.append(message.say(self._language))
        _log.warning("%s", notes[-1])


def _pacific_midnight() -> float:
    """When Google's daily quotas next start again."""
    tomorrow = datetime.now(ZoneInfo("America/Los_Angeles")) + timedelta(days=1)
    return tomorrow.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
