"""One request to one model. The only module that imports pydantic-ai and the providers' SDKs."""

import base64
from collections.abc import Sequence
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
from dogudana.models.history import Outcome, Prompt, Reply, Turn, Usage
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


class Model:
    def __init__(self, endpoint: Endpoint, language: Language) -> None:
        self.endpoint = endpoint
        self.name = endpoint.name
        self._model = _connect(endpoint)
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
        sent = self._messages([*history, Prompt(preface)] if preface else history, exported)
        try:
            async with self._model:
                response = await model_request(
                    self._model,
                    sent,
                    model_settings=self._settings(choice, exported),
                    model_request_parameters=parameters,
                    instrument=False,
                )
        except Exception as error:
            # Whatever an SDK raises, the next model in the chain may still answer.
            raise self._classify(error) from error
        used = response.usage
        cached, written = used.cache_read_tokens, used.cache_write_tokens
        return Reply(
            response.text or "",
            tuple(exported.read(call.tool_name, call.args) for call in response.tool_calls),
            Usage(used.input_tokens - cached - written, cached, written, used.output_tokens),
            self.name,
            preface=preface,
            cut_short=response.finish_reason in ("length", "content_filter"),
            native=messages.ModelMessagesTypeAdapter.dump_python([response], mode="json")[0],
        )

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

    def _messages(
        self, history: Sequence[Turn], exported: ExportedTools
    ) -> list[messages.ModelMessage]:
        sent: list[messages.ModelMessage] = []
        calls: list[messages.ToolCallPart] = []
        results: dict[int, messages.ToolReturnPart] = {}
        prompts: list[messages.UserPromptPart] = []

        def end_request() -> None:
            # Providers want a reply's results together, in order, and before anything else.
            if parts := [*(results[position] for position in sorted(results)), *prompts]:
                sent.append(messages.ModelRequest(parts))  # type: ignore[arg-type]
            results.clear()
            prompts.clear()

        for index, turn in enumerate(history):
            if isinstance(turn, Prompt):
                prompts.append(messages.UserPromptPart(turn.text))
            elif isinstance(turn, Outcome):
                results[turn.position] = self._result(turn, calls[turn.position])
            else:
                if turn.preface:
                    prompts.append(messages.UserPromptPart(turn.preface))
                response = self._response(turn, index, exported)
                if response.parts:
                    end_request()
                    sent.append(response)
                    calls = response.tool_calls
        end_request()
        return sent

    def _response(
        self, reply: Reply, index: int, exported: ExportedTools
    ) -> messages.ModelResponse:
        """Another model gets neither this one's signatures nor its call ids."""
        if reply.native and reply.model == self.name:
            (native,) = messages.ModelMessagesTypeAdapter.validate_python([reply.native])
            assert isinstance(native, messages.ModelResponse)
            return native
        parts: list[messages.ModelResponsePart] = []
        if reply.text.strip():
            parts.append(messages.TextPart(reply.text))
        for position, call in enumerate(reply.calls):
            # Nine letters and digits are an id that every provider takes.
            call_id = f"c{index:05}{position:03}"
            parts.append(
                messages.ToolCallPart(exported.name_for(call.name), call.arguments, call_id)
            )
        return messages.ModelResponse(parts)

    def _result(self, outcome: Outcome, call: messages.ToolCallPart) -> messages.ToolReturnPart:
        provider = self.endpoint.provider
        content: Any = outcome.text
        if outcome.images and provider == "openai-compatible":
            # A local model that can't see would refuse the whole request.
            content += "\n" + compact({"images": len(outcome.images), "shown": False})
        elif outcome.images:
            content = [outcome.text] + [
                messages.BinaryContent(
                    base64.b64decode(block["data"]), media_type=block["mimeType"]
                )
                for block in outcome.images
            ]
        # OpenAI has no flag for a failure, and would get the envelope quoted inside another.
        flagged = outcome.error and not provider.startswith("openai")
        return messages.ToolReturnPart(
            call.tool_name, content, call.tool_call_id, outcome="failed" if flagged else "success"
        )

    def _classify(self, error: Exception) -> RequestError:
        body = getattr(error, "body", None)
        detail = _detail(error, body)
        if self.endpoint.api_key and len(self.endpoint.api_key) >= 8:
            detail = detail.replace(self.endpoint.api_key, "***")
        if isinstance(error, exceptions.ModelQuotaExceededError):
            fault = Fault.DAILY_QUOTA if "PerDay" in compact(body) else Fault.QUOTA
        elif any(words in detail.lower() for words in ("tool_choice", "tool choice")):
            fault = Fault.TOOL_CHOICE
        else:
            known = (fault for kind, fault in _FAULTS.items() if isinstance(error, kind))
            fault = next(known, Fault.REQUEST)
        delay = getattr(error, "retry_after", None)
        one_line = visible(" ".join(detail.split()))
        return RequestError(fault, shorten(one_line, LONGEST_DETAIL), delay)


def _detail(error: Exception, body: Any) -> str:
    """The provider's own words, where its body has them."""
    if not isinstance(error, exceptions.ModelHTTPError):
        return getattr(error, "message", None) or f"{type(error).__name__}: {error}"
    for key in ("error", "message"):
        if isinstance(body, dict):
            body = body.get(key, body)
    return f"HTTP {error.status_code}: {body or ''}"


def _connect(endpoint: Endpoint) -> models.Model:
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

        # Ollama reads only the older name of the limit, and all the others still take it.
        profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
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
