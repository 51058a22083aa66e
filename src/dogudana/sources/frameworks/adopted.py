"""A framework's tool on a shelf: what the adapters have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic import ValidationError

from dogudana.core import (
    Call,
    Code,
    Definition,
    JsonObject,
    Offer,
    Origin,
    Proceed,
    Result,
    Risk,
    ToolError,
)
from dogudana.inference.risk import assess
from dogudana.sources.functions.hints import origin_of
from dogudana.sources.functions.output import Output
from dogudana.sources.functions.tools import offer_of, refusal_of
from dogudana.text import Message, Phrase, SetupError

T = TypeVar("T")

UNUSABLE = Phrase("{place}: {name}: {reason}", "{place}: {name}: {reason}")
NOT_A_FUNCTION = Phrase(
    "it holds no function tools that a shelf could run. Give it to the agent directly.",
    "シェルフで実行できる関数ツールを含んでいません。エージェントに直接渡してください。",
)
DECIDES_PER_RUN = Phrase(
    "its `{setting}` would not hold on a shelf. Write that rule as a role or a @shelf.guard, or "
    "give the tool to the agent directly.",
    "`{setting}` はシェルフ上では働きません。その規則をロールか @shelf.guard で書くか、"
    "ツールをエージェントに直接渡してください。",
)
NEEDS_ITS_RUN = Phrase(
    '{tool} takes the context of a run of {framework}. Call it through tools_for("{framework}").',
    "{tool} は {framework} の実行コンテキストを必要とします。"
    'tools_for("{framework}") を通して呼び出してください。',
)
NOTHING_RAN = Phrase(
    "Nothing was run. Tell the user.", "何も実行していません。ユーザーに伝えてください。"
)

_LIBRARIES = ("langchain", "langgraph", "agents", "pydantic_ai")
_OUTPUT = Output()


@dataclass(slots=True)
class Host:
    """The framework's run that a call comes from."""

    context: object
    artifact: object = None
    """What the tool left for the program, which the model never sees."""


host: ContextVar[Host] = ContextVar("host")


class Adopted(ABC):
    """An adapter sets these attributes, and says how to check and invoke its tool."""

    framework: str
    tool: Any
    definition: Definition
    function: Callable[..., Any] | None = None
    needs_approval: bool = False
    is_enabled: bool = True
    timeout: float | None = None
    refusal: Message | None = None
    """Why the tool can't be served. It can still be audited."""

    @abstractmethod
    def validate(self, call: Call) -> None:
        """Raises pydantic's `ValidationError`, or `ToolError`."""

    @abstractmethod
    async def invoke(self, call: Call) -> Any:
        """The tool's value, as a function on a shelf would return it."""

    @property
    def error(self) -> SetupError | None:
        return unusable(self._origin, self.definition.name, self.refusal) if self.refusal else None

    def offer(self, keys: JsonObject) -> Offer:
        """`keys` are those of `@shelf.tool`. They outrank the tool's own settings."""
        keys = {key: value for key, value in keys.items() if value is not None}
        texts = {key: keys.pop(key) for key in ("name", "description") if key in keys}
        definition = replace(self.definition, origin=self._origin, **texts)
        preview = _previewer(keys.pop("preview")) if "preview" in keys else None
        # A library's tool is somebody else's, so its risk is guessed as warily as a server's.
        module = getattr(self.function, "__module__", None) or ""
        function = None if module.startswith(_LIBRARIES) else self.function
        settings: JsonObject = {}
        if self.timeout:
            settings["timeout"] = self.timeout
        if not self.is_enabled:
            settings["hidden"] = True
        if self.needs_approval:
            settings["approval"] = "write"
            # A read never asks.
            risk = keys.get("risk") or assess(definition, is_own=function is not None)[0]
            if risk == Risk.READ:
                keys["risk"] = "write"
        return Offer(definition, self, preview, settings | keys, function, self._check)

    async def __call__(self, call: Call) -> Result:
        self._check(call)
        try:
            value = await self.invoke(call)
        except SystemExit as exit_:
            raise RuntimeError(f"{self.definition.name} tried to exit the process.") from exit_
        return _OUTPUT.result(value, call.language)

    def context(self, call: Call, kind: type[T]) -> T:
        """The framework's own, to pass on to a tool that can't run without it."""
        if (context := context_if_any(kind)) is None:
            said = NEEDS_ITS_RUN(tool=call.tool.name, framework=self.framework)
            raise _not_allowed(call, said)
        return context

    def _check(self, call: Call) -> None:
        if self.refusal:
            name = call.tool.name
            raise _not_allowed(call, UNUSABLE(place=self.framework, name=name, reason=self.refusal))
        try:
            self.validate(call)
        except ValidationError as error:
            raise refusal_of(call, error) from None

    @property
    def _origin(self) -> Origin | None:
        return origin_of(self.function) if self.function else None


def context_if_any(kind: type[T]) -> T | None:
    context = getattr(host.get(None), "context", None)
    return context if isinstance(context, kind) else None


def leave_artifact(artifact: object) -> None:
    if current := host.get(None):
        current.artifact = artifact


def failure(message: object) -> ToolError:
    """An error that the tool's author wrote for the model. It vouches for nothing."""
    return ToolError(Code.TOOL_FAILED, str(message))


def unusable(origin: Origin | None, name: str, reason: Message) -> SetupError:
    place = f"{origin.file}:{origin.line}" if origin else "Python"
    return SetupError(UNUSABLE(place=place, name=name, reason=reason))


def _previewer(preview: Callable[..., Any]) -> Proceed:
    """It types the arguments that it takes by its own annotations."""
    offer = offer_of(preview, {"name": "preview"})

    async def run(call: Call) -> Result:
        taken = {k: v for k, v in call.arguments.items() if k in offer.definition.parameters}
        return await offer.run(replace(call, arguments=taken))

    return run


def _not_allowed(call: Call, why: Message) -> ToolError:
    hint = NOTHING_RAN.say(call.language)
    return ToolError(Code.NOT_ALLOWED, why.say(call.language), hint=hint, category="permission")
