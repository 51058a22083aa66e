"""One request to one model. It goes through pydantic-ai and the providers' SDKs."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import genai_prices
import pydantic_ai
from pydantic_ai import exceptions, messages, models
from pydantic_ai.direct import model_request
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from dogudana.core import Definition, Language, compact
from dogudana.models.endpoints import NO_VERTEX_LOGIN, PROVIDERS, Endpoint
from dogudana.models.errors import Fault, RequestError
from dogudana.models.history import Flaw, Prompt, Reply, Turn, Usage
from dogudana.models.markup import without_calls
from dogudana.models.messages import MessageWriter
from dogudana.models.tools import ExportedTools
from dogudana.text import SetupError, shorten, visible

# The check for a new version is started by the banner alone, so this turns off both.
pydantic_ai.BANNER_ENABLED = False

TIMEOUT_SECONDS = 300
ANTHROPIC_OUTPUT_TOKENS = 16_000
"""Anthropic demands a limit."""
LONGEST_DETAIL = 400

_PRICE_LISTS = {
    "gemini": "google",
    "vertex": "google",
    "anthropic": "anthropic",
    "openai": "openai",
}
_FAULTS: dict[type[Exception], Fault] = {
    exceptions.ModelAuthenticationError: Fault.KEY,
    exceptions.ModelRequestTimeout: Fault.TIMEOUT,
    exceptions.ModelRateLimitError: Fault.TRANSIENT,
    exceptions.ModelUnavailableError: Fault.TRANSIENT,
    exceptions.ModelServerError: Fault.TRANSIENT,
    exceptions.ModelConnectionError: Fault.TRANSIENT,
    exceptions.ModelEmptyResponseError: Fault.TRANSIENT,
}
_ENDINGS = {
    **dict.fromkeys(("max_tokens", "model_length"), "length"),
    **dict.fromkeys(("other", "error", "abort", "incomplete", "pause_turn"), "error"),
}
"""Providers' finish reasons that pydantic-ai leaves unmapped, and that end a reply early."""
_REASON_KEYS = (
    "finish_reason",
    "block_reason",
    "block_reason_message",
    "refusal_category",
    "refusal",
)
_REASONING_MODEL = re.compile(r"(.*/)?(o\d|gpt-[5-9])")
"""OpenAI's models that refuse `max_tokens`. Ollama, though, reads no other name for the limit."""


class Model:
    def __init__(self, endpoint: Endpoint, language: Language) -> None:
        self.endpoint = endpoint
        self.name = endpoint.name
        self._newer_limit_name = bool(_REASONING_MODEL.match(endpoint.model))
        self._model = _connect(endpoint, self._newer_limit_name)
        self._export = partial(
            ExportedTools, dialect=PROVIDERS[endpoint.provider].dialect, language=language
        )
        self._exported = self._export([])

    def cost(self, usage: Usage) -> float | None:
        """From the price list that ships with genai-prices; nothing is fetched."""
        price_list = _PRICE_LISTS.get(self.endpoint.provider)
        counts = genai_prices.Usage(
            input_tokens=usage.total - usage.output,
            cache_read_tokens=usage.cached,
            cache_write_tokens=usage.cache_write,
            output_tokens=usage.output,
        )
        try:
            if price_list:
                price = genai_prices.calc_price(counts, self.endpoint.model, provider_id=price_list)
            else:
                url = self.endpoint.base_url
                price = genai_prices.calc_price(counts, self.endpoint.model, provider_api_url=url)
        except LookupError:
            return None
        return float(price.total_price)

    async def ask(
        self,
        history: Sequence[Turn],
        instructions: str,
        tools: Sequence[Definition],
        choice: str,
        preface: str,
    ) -> Reply:
        """Makes a single attempt, and raises `RequestError` however that fails."""
        if self._exported.definitions != list(tools):
            self._exported = self._export(tools)
        exported = self._exported
        parameters = models.ModelRequestParameters(
            function_tools=[
                ToolDefinition(
                    name=tool.name,
                    description=tool.description,
                    parameters_json_schema=tool.input_schema,
                    strict=False,
                )
                for tool in exported.offered
            ],
            instruction_parts=[messages.InstructionPart(instructions)] if instructions else None,
        )
        turns = [*history, Prompt(preface)] if preface else history
        try:
            sent = MessageWriter(self.endpoint, exported).write(turns)
            response = await self._request(sent, self._settings(choice, exported), parameters)
            native = messages.ModelMessagesTypeAdapter.dump_python([response], mode="json")[0]
        except Exception as error:
            # Whatever an SDK raises, the next model in the chain may still answer.
            raise self._classify(error) from error
        used = response.usage
        cached, written = used.cache_read_tokens, used.cache_write_tokens
        reply = Reply(
            response.text or "",
            tuple(exported.read(call.tool_name, call.args) for call in response.tool_calls),
            Usage(used.input_tokens - cached - written, cached, written, used.output_tokens),
            self.name,
            preface=preface,
            cut_short=_ending(response) in ("length", "content_filter"),
            native=native,
        )
        prose = without_calls(reply.text, tools, history)
        return replace(reply, flaw=self._flaw(response, prose, may_call=choice != "none"))

    async def _request(
        self,
        sent: list[messages.ModelMessage],
        settings: ModelSettings,
        parameters: models.ModelRequestParameters,
    ) -> messages.ModelResponse:
        """Sent again if the server wants the output limit under its other name."""
        newer = self._newer_limit_name
        send = partial(
            model_request,
            messages=sent,
            model_settings=settings,
            model_request_parameters=parameters,
            instrument=False,
        )
        try:
            async with self._model as model:
                return await send(model)
        except exceptions.ModelHTTPError as error:
            has_two_names = (
                self.endpoint.provider == "openai-compatible" and "max_tokens" in settings
            )
            is_about_it = error.status_code in (400, 422) and "max_completion_tokens" in str(error)
            if not (has_two_names and is_about_it):
                raise
        async with _connect(self.endpoint, not newer) as model:
            response = await send(model)
        self._model, self._newer_limit_name = model, not newer
        return response

    def _flaw(self, response: messages.ModelResponse, prose: str, *, may_call: bool) -> Flaw | None:
        """`prose` is the text without any calls that were left in it."""
        details = response.provider_details or {}
        reason = self._shown(
            ": ".join(str(details[key]) for key in _REASON_KEYS if details.get(key))
        )
        ending, has_markup = _ending(response), prose != (response.text or "")
        has_calls = may_call and bool(response.tool_calls)
        if ending == "content_filter":
            return Flaw("refused", reason)
        if ending == "length" and (response.tool_calls or has_markup or not prose.strip()):
            return Flaw("cut_off", reason)
        if ending == "error" or (
            ending == "tool_call" and may_call and not has_calls and not has_markup
        ):
            return Flaw("malformed", reason)
        if has_markup and may_call and not has_calls:
            return Flaw("markup", reason)
        return None if has_calls or prose.strip() else Flaw("empty", reason)

    def _settings(self, choice: str, exported: ExportedTools) -> ModelSettings:
        endpoint = self.endpoint
        settings: dict[str, Any] = {
            "max_retries": 0,
            "request_timeout": endpoint.timeout or TIMEOUT_SECONDS,
            "temperature": endpoint.temperature,
            "max_tokens": endpoint.max_output_tokens,
        }
        if exported.offered:
            modes = {"auto": "auto", "none": "none", "any": "required"}
            settings["tool_choice"] = modes.get(choice) or [exported.name_for(choice)]
        if endpoint.provider == "anthropic":
            # The others cache a repeated prefix unasked.
            settings["cache"] = True
            settings["max_tokens"] = endpoint.max_output_tokens or ANTHROPIC_OUTPUT_TOKENS
            # With its default limit, the SDK would turn to streaming for a long reply.
            settings["timeout"] = settings["request_timeout"] + 1
            headers = settings["extra_headers"] = {}
            if endpoint.has_bearer_token:
                headers["Authorization"] = f"Bearer {endpoint.api_key}"
            if endpoint.temperature is not None:
                # Later versions of the API take no temperature.
                headers["anthropic-version"] = "2023-06-01"
        elif endpoint.provider == "openai":
            settings["openai_store"] = False
        return {k: v for k, v in settings.items() if v is not None}  # type: ignore[return-value]

    def _classify(self, error: Exception) -> RequestError:
        body = getattr(error, "body", None)
        detail = _detail(error, body)
        if isinstance(error, exceptions.ModelQuotaExceededError):
            fault = Fault.DAILY_QUOTA if "PerDay" in compact(body) else Fault.QUOTA
        elif any(words in detail.lower() for words in ("tool_choice", "tool choice")):
            fault = Fault.TOOL_CHOICE
        else:
            known = (fault for kind, fault in _FAULTS.items() if isinstance(error, kind))
            fault = next(known, Fault.REQUEST)
        return RequestError(fault, self._shown(detail), getattr(error, "retry_after", None))

    def _shown(self, detail: str) -> str:
        """A provider's words on one line, without the key."""
        if self.endpoint.api_key and len(self.endpoint.api_key) >= 8:
            detail = detail.replace(self.endpoint.api_key, "***")
        return shorten(visible(" ".join(detail.split())), LONGEST_DETAIL)


def _ending(response: messages.ModelResponse) -> str | None:
    if response.state != "complete":
        return "error"
    given = str((response.provider_details or {}).get("finish_reason"))
    return _ENDINGS.get(given.lower(), response.finish_reason)


def _detail(error: Exception, body: Any) -> str:
    """The provider's own words, where its body has them."""
    if not isinstance(error, exceptions.ModelHTTPError):
        return getattr(error, "message", None) or f"{type(error).__name__}: {error}"
    for key in ("error", "message"):
        if isinstance(body, dict):
            body = body.get(key, body)
    return f"HTTP {error.status_code}: {body or ''}"


def _connect(endpoint: Endpoint, newer_limit_name: bool) -> models.Model:
    """Each SDK takes about a second to import, so only the one in use is."""
    address: dict[str, Any] = {"api_key": endpoint.api_key, "base_url": endpoint.base_url}
    if endpoint.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(endpoint.model, provider=AnthropicProvider(**address))
    if endpoint.provider == "openai":
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        return OpenAIResponsesModel(endpoint.model, provider=OpenAIProvider(**address))
    if endpoint.provider == "openai-compatible":
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

        profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=newer_limit_name)
        compatible = OpenAICompatibleProvider(endpoint.provider, profile=profile, **address)
        return OpenAIChatModel(endpoint.model, provider=compatible)

    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    if endpoint.provider == "gemini":
        return GoogleModel(endpoint.model, provider=GoogleProvider(**address))
    if not endpoint.api_key:
        address |= _google_login(endpoint)
    return GoogleModel(endpoint.model, provider=GoogleCloudProvider(**address))


def _google_login(endpoint: Endpoint) -> dict[str, Any]:
    """Looked up now, as the SDK would not miss it until the chain had fallen back this far."""
    import google.auth

    try:
        credentials, project = google.auth.default()
    except google.auth.exceptions.DefaultCredentialsError:
        raise SetupError(NO_VERTEX_LOGIN(name=endpoint.name)) from None
    if not (project := endpoint.project or project):
        raise SetupError(NO_VERTEX_LOGIN(name=endpoint.name))
    return {"credentials": credentials, "project": project, "location": endpoint.location}
