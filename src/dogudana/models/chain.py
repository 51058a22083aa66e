"""A fallback chain of models, with retries, exponential backoff and cooldowns."""

from __future__ import annotations

import asyncio
import logging
import random
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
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
PATIENCE_SECONDS = 300
"""With no model left, how long a persistent chain waits for those that named a time."""
MAX_WAITS = 10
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
FLAWS = {
    "empty": Phrase("its reply held no answer", "応答に回答がありませんでした"),
    "malformed": Phrase(
        "its reply or its call was malformed", "応答またはツール呼び出しの形式が不正でした"
    ),
    "markup": Phrase(
        "it wrote a call as text, which was not run; check the server's tool-call parser",
        "ツール呼び出しが本文に書かれていたため、実行していません。"
        "サーバーのツール呼び出しの解析設定を確認してください",
    ),
    "cut_off": Phrase(
        "its reply was cut off, and no call in it was run; raise max_output_tokens",
        "応答が途中で切れたため、その中の呼び出しは実行していません。"
        "max_output_tokens を増やしてください",
    ),
    "refused": Phrase(
        "it refused, or its content filter blocked the request",
        "モデルが拒否したか、コンテンツフィルターに遮断されました",
    ),
}
WORTH_RETRYING = ("empty", "malformed", "markup")
"""The flaws that another sample may lack."""
REFUSED = Phrase("the request failed", "リクエストが失敗しました")
REASON = Phrase("{model}: {reason} ({detail})", "{model}: {reason}（{detail}）")
MOVING_ON = Phrase("{reason}. Trying {model}.", "{reason}。{model} を試します。")
ASKING_AGAIN = Phrase("{reason}. Asking again.", "{reason}。もう一度試します。")
WAITING = Phrase(
    "No other model is left. Waiting {seconds:.0f} s for {model}, as its server asks.",
    "ほかに使えるモデルがありません。サーバーの指示どおり {model} を {seconds:.0f} 秒待ちます。",
)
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


@dataclass(slots=True)
class _Request:
    """One `ask`, and what its attempts have come to."""

    history: Sequence[Turn]
    instructions: str
    tools: Sequence[Definition]
    choice: str
    notes: list[str] = field(default_factory=list)
    wasted: Usage = field(default_factory=Usage)
    """By replies with a flaw."""
    reasons: dict[Model, Message] = field(default_factory=dict)
    ready_at: dict[Model, float] = field(default_factory=dict)
    """When each throttled model asked to be tried again, on the monotonic clock."""


class Chain:
    """Needs no opening or closing, and takes any number of requests at once.

    A `persistent` chain, as a run has, takes a reply with a flaw for a failure, and waits out a
    throttle when no model is left. Any other returns such a reply, for an eval to score.

    Raises `SetupError`, before any request, if a model lacks its key or its library.
    """

    def __init__(
        self,
        endpoints: Sequence[Endpoint],
        *,
        store: Callable[[], Store] | None = None,
        language: Language = "en",
        persistent: bool = False,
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
        self._persistent = persistent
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
        request = _Request(turns, instructions, tools, tool_choice)
        for model in await self._in_order(turns, request.notes):
            if request.reasons:
                *_, reason = request.reasons.values()
                self._note(request.notes, MOVING_ON(reason=reason, model=model.name))
            if reply := await self._try(model, request):
                return reply
        if self._persistent and (reply := await self._wait_out(request)):
            return reply
        lines = "\n".join(f"  {one.say(self._language)}" for one in request.reasons.values())
        raise ModelsFailedError(ALL_FAILED(reasons=lines))

    async def _wait_out(self, request: _Request) -> Reply | None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        for _ in range(MAX_WAITS):
            model = min(request.ready_at, key=request.ready_at.__getitem__, default=None)
            if model is None or request.ready_at[model] > deadline:
                break
            seconds = max(0, request.ready_at.pop(model) - time.monotonic())
            self._note(request.notes, WAITING(model=model.name, seconds=seconds))
            await asyncio.sleep(seconds)
            if reply := await self._try(model, request):
                return reply
        return None

    async def _try(self, model: Model, request: _Request) -> Reply | None:
        try:
            reply = await self._ask_one(model, request)
        except RequestError as error:
            request.reasons[model] = _reason(model, error)
            if error.fault is Fault.TRANSIENT and error.retry_after is not None:
                request.ready_at[model] = time.monotonic() + error.retry_after
            # A flaw may come of this conversation alone, so others still ask the model first.
            if not error.flaw:
                await self._cool_down(model, error.fault)
            return None
        self._cooldown_until.pop(model.name, None)
        if reply.preface:
            self._note(request.notes, CHOICE_REFUSED(model=model.name, choice=request.choice))
        return replace(reply, notes=tuple(request.notes), usage=reply.usage + request.wasted)

    async def _ask_one(self, model: Model, request: _Request) -> Reply:
        choice, preface = request.choice, ""
        failures = 0
        waited = 0.0
        while True:
            try:
                reply = await model.ask(
                    request.history, request.instructions, request.tools, choice, preface
                )
                if not (reply.flaw and self._persistent):
                    return reply
                request.wasted += reply.usage
                raise RequestError(Fault.REPLY, reply.flaw.detail, flaw=reply.flaw)
            except RequestError as error:
                if error.fault is Fault.TOOL_CHOICE and choice != "auto":
                    words = CHOICES_IN_WORDS.get(choice, TOOL_IN_WORDS)
                    preface, choice = words.say(self._language, tool=choice), "auto"
                    continue
                backoff = FIRST_DELAY_SECONDS * 2**failures * random.uniform(0.75, 1.25)
                delay = backoff if error.retry_after is None else error.retry_after
                failures += 1
                waited += delay
                if failures >= ATTEMPTS or waited > MAX_BACKOFF_SECONDS:
                    raise
                if error.flaw and error.flaw.kind in WORTH_RETRYING:
                    self._note(request.notes, ASKING_AGAIN(reason=_reason(model, error)))
                elif error.fault is not Fault.TRANSIENT:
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


def _reason(model: Model, error: RequestError) -> Message:
    reason = FLAWS[error.flaw.kind] if error.flaw else REASONS.get(error.fault, REFUSED)
    return REASON(model=model.name, reason=reason, detail=error.detail or "-")


def _pacific_midnight() -> float:
    """When Google's daily quotas next start again."""
    tomorrow = datetime.now(ZoneInfo("America/Los_Angeles")) + timedelta(days=1)
    return tomorrow.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
