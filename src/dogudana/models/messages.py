"""A history as one model is sent it: valid, whatever tools and earlier models put in it."""

import base64
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from pydantic_ai import messages

from dogudana.core import compact
from dogudana.models.endpoints import PROVIDERS, Endpoint
from dogudana.models.history import Outcome, Prompt, Reply, Turn
from dogudana.models.tools import ExportedTools
from dogudana.providers.images import ImageBudget
from dogudana.providers.replies import never_blank


class MessageWriter:
    """For one request."""

    def __init__(self, endpoint: Endpoint, exported: ExportedTools) -> None:
        self._endpoint = endpoint
        self._exported = exported
        self._images = ImageBudget(PROVIDERS[endpoint.provider].images)
        self._call_ids: set[str] = set()

    def write(self, history: Sequence[Turn]) -> list[messages.ModelMessage]:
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
                response = self._response(turn, index)
                if response.parts:
                    end_request()
                    sent.append(response)
                    calls = response.tool_calls
        end_request()
        return sent

    def _response(self, reply: Reply, index: int) -> messages.ModelResponse:
        """Another model gets neither this one's signatures nor its call ids."""
        if reply.native and reply.model == self._endpoint.name:
            (response,) = messages.ModelMessagesTypeAdapter.validate_python([reply.native])
            assert isinstance(response, messages.ModelResponse)
        else:
            calls = (messages.ToolCallPart(call.name, call.arguments, "") for call in reply.calls)
            response = messages.ModelResponse([messages.TextPart(reply.text), *calls])
        for part, call in zip(response.tool_calls, reply.calls, strict=True):
            part.tool_name = self._exported.name_for(call.name)
            part.tool_call_id = self._unique(part.tool_call_id, index)
        return replace(response, parts=[part for part in response.parts if not _is_blank(part)])

    def _unique(self, call_id: str, index: int) -> str:
        """Some servers number each reply's calls from zero, or give them all one id."""
        pattern = r"[A-Za-z0-9_-]+" if self._endpoint.provider == "anthropic" else r".+"
        if call_id in self._call_ids or not re.fullmatch(pattern, call_id):
            # Nine letters and digits are an id that every provider takes.
            minted = (f"c{index:05}{number:03}" for number in count())
            call_id = next(one for one in minted if one not in self._call_ids)
        self._call_ids.add(call_id)
        return call_id

    def _result(self, outcome: Outcome, call: messages.ToolCallPart) -> messages.ToolReturnPart:
        # OpenAI has no flag for a failure, and would get the envelope quoted inside another.
        flagged = outcome.error and not self._endpoint.provider.startswith("openai")
        # A result that is flagged may hold only text.
        shown = [] if flagged else list(filter(None, map(self._images.admit, outcome.images)))
        text = outcome.text
        if left_out := len(outcome.images) - len(shown):
            text += "\n" + compact({"images": left_out, "shown": False})
        content: Any = never_blank(text)
        if shown:
            content = [text] if text.strip() else []
            content += [
                messages.BinaryContent(base64.b64decode(one["data"]), media_type=one["mimeType"])
                for one in shown
            ]
        return messages.ToolReturnPart(
            call.tool_name, content, call.tool_call_id, outcome="failed" if flagged else "success"
        )


def _is_blank(part: messages.ModelResponsePart) -> bool:
    """Gemini may put a thought signature on an empty text, and wants it back there."""
    if not isinstance(part, messages.TextPart) or part.content.strip():
        return False
    return "thought_signature" not in (part.provider_details or {})
