"""Functions as resources and prompts."""

import base64
import logging
import re
import traceback
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from pydantic import ValidationError
from pydantic_core import to_json

from dogudana.core import JsonObject, ProtocolError, ToolError, text_block
from dogudana.masking import scrub_text
from dogudana.sources.functions.function import Function
from dogudana.sources.functions.tools import faults_in
from dogudana.text import Phrase

INVALID_PARAMS = -32602
_INTERNAL_ERROR = -32603
_VARIABLE = re.compile(r"\{(\+?)(\w+)\}")

TOOLS_ONLY = Phrase("only a tool can take a Context.", "Context を受け取れるのはツールだけです。")
BAD_URI = Phrase(
    "{uri} must have a scheme, as in notes://{{name}}, and a {{variable}} for each required "
    "parameter and for nothing else.",
    "{uri} には notes://{{name}} のようなスキームと、必須の引数ごとの {{変数}} が必要です。"
    "引数にない変数は書けません。",
)


class Entry:
    """What resources and prompts share: a listing, and arguments that arrive as text."""

    def __init__(self, target: Callable[..., Any], name: str | None) -> None:
        self.function = function = Function(target)
        if function.takes_context:
            raise function.unusable(TOOLS_ONLY())
        self.name = name or function.name
        self.listing: JsonObject = {"name": self.name}
        if function.description:
            self.listing["description"] = function.description
        self.parameters: JsonObject = function.schema["properties"]
        self.required: list[str] = function.schema.get("required", [])

    def completions(self, parameter: str, start: str) -> list[str]:
        choices = map(str, self.parameters.get(parameter, {}).get("enum", ()))
        return [choice for choice in choices if choice.casefold().startswith(start.casefold())]

    async def _value(self, arguments: JsonObject) -> Any:
        try:
            values = self.function.bind(arguments)
        except ValidationError as error:
            faults = "; ".join(f"{path}: {reason}" for path, reason in faults_in(error))
            raise ProtocolError(INVALID_PARAMS, f"{self.name}: {faults}.") from None
        try:
            return await self.function.run(values)
        except ToolError as error:
            problem = error.problem
            raise ProtocolError(INVALID_PARAMS, problem.message, problem.envelope()) from None
        except Exception as error:
            # As with a tool, what a crash says is for the operator alone.
            cause = scrub_text("".join(traceback.format_exception(error)))
            logging.getLogger("dogudana").warning("%s: %s", self.name, cause)
            raise ProtocolError(_INTERNAL_ERROR, f"{self.name} failed.") from None


class Resource(Entry):
    def __init__(
        self, target: Callable[..., Any], uri: str, name: str | None, mime_type: str | None
    ) -> None:
        super().__init__(target, name)
        variables = [variable for _, variable in _VARIABLE.findall(uri)]
        if not (
            re.fullmatch(r"[A-Za-z][\w+.-]*:[^{}]*", _VARIABLE.sub("", uri))
            and set(self.required) <= set(variables) <= self.parameters.keys()
        ):
            raise self.function.unusable(BAD_URI(uri=uri))
        self.uri, self._variables, self._mime_type = uri, variables, mime_type
        self.is_template = bool(variables)
        self.listing["uriTemplate" if variables else "uri"] = uri
        if mime_type:
            self.listing["mimeType"] = mime_type
        segment, path = r"([^/?#]+)", r"(.+)"
        pieces = _VARIABLE.split(uri)
        self._pattern = re.compile(
            "".join(
                re.escape(text) + (path if spans_slashes else segment)
                for text, spans_slashes in zip(pieces[::3], pieces[1::3], strict=False)
            )
            + re.escape(pieces[-1])
        )

    def match(self, uri: str) -> dict[str, str] | None:
        """The variables' values, if `uri` is this resource's."""
        if not self.is_template:
            return {} if unquote(uri) == unquote(self.uri) else None
        if not (match := self._pattern.fullmatch(uri)):
            return None
        values = [unquote(value) for value in match.groups()]
        # A value is often joined to a folder, which it must not lead out of.
        if any(re.search(r"^([A-Za-z]:)?[/\\]|(^|[/\\])\.\.([/\\]|$)", value) for value in values):
            return None
        return dict(zip(self._variables, values, strict=True))

    async def read(self, uri: str, arguments: JsonObject) -> JsonObject:
        value = await self._value(arguments)
        if isinstance(value, bytes):
            body, kind = {"blob": base64.b64encode(value).decode()}, "application/octet-stream"
        elif isinstance(value, str):
            body, kind = {"text": value}, "text/plain"
        else:
            body, kind = {"text": to_json(value).decode()}, "application/json"
        return {"contents": [{"uri": uri, "mimeType": self._mime_type or kind} | body]}


class Prompt(Entry):
    def __init__(self, target: Callable[..., Any], name: str | None) -> None:
        super().__init__(target, name)
        self.listing["arguments"] = [
            {"name": key, "required": key in self.required}
            | ({"description": schema["description"]} if "description" in schema else {})
            for key, schema in self.parameters.items()
        ]

    async def get(self, arguments: JsonObject) -> JsonObject:
        # A client's form sends an empty string for a field that was left alone.
        given = {key: text for key, text in arguments.items() if text != "" or key in self.required}
        value = await self._value(given)
        messages = value if isinstance(value, list | tuple) else [value]
        return {"messages": [_message(message) for message in messages]}


def _message(message: Any) -> JsonObject:
    if not isinstance(message, dict):
        message = {"content": str(message)}
    content = message["content"]
    block = text_block(content) if isinstance(content, str) else content
    return {"role": message.get("role", "user"), "content": block}
