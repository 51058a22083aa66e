"""Asks a model for JSON that fits a schema, and validates the answer."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from dogudana.agent import parsed
from dogudana.arguments.messages import first_fault
from dogudana.core import Definition, Json, JsonObject, Language, compact
from dogudana.evals.cached_model import CachedModel
from dogudana.models import Chain, Reply
from dogudana.schema.validator import validator_for
from dogudana.text import Phrase, SetupError, count_tokens

SUBMIT = "submit_answer"
ATTEMPTS = 2

SUBMITS = Phrase("Hands in your answer.", "回答を提出します。")
AS_JSON = Phrase(
    "{prompt}\n\nAnswer with JSON that fits this schema:\n{schema}",
    "{prompt}\n\n次のスキーマに合う JSON で答えてください:\n{schema}",
)
TRY_AGAIN = Phrase(
    "{prompt}\n\nAn earlier answer did not fit the schema of {tool}: {fault}",
    "{prompt}\n\n前回の回答は {tool} のスキーマに合いませんでした: {fault}",
)
MALFORMED = Phrase(
    "The answer of {model} did not have the form asked for: {fault}",
    "{model} の回答は、指定した形式になっていませんでした: {fault}",
)
CUT_SHORT = Phrase(
    "it was cut short; raise the model's max_output_tokens.",
    "途中で切れています。モデルの max_output_tokens を増やしてください。",
)

TEXT: JsonObject = {"type": "string"}


class MalformedAnswerError(SetupError):
    """The model answered, but not in the form asked for."""


@dataclass(frozen=True, slots=True)
class StructuredRequest:
    prompt: str
    schema: JsonObject
    language: Language

    def for_pasting(self) -> str:
        return AS_JSON.say(self.language, prompt=self.prompt, schema=compact(self.schema))

    async def send_to(self, chain: Chain | CachedModel) -> JsonObject:
        """Raises `MalformedAnswerError`, or `ModelsFailedError` if the provider fails."""
        validator = validator_for(self.schema)
        submit = Definition(SUBMIT, SUBMITS.say(self.language), self.schema)
        prompt = self.prompt
        for _ in range(ATTEMPTS):
            reply = await chain.ask(prompt, tools=[submit], tool_choice=SUBMIT)
            answer = _answer_in(reply)
            if (fault := first_fault(answer, validator, self.language)) is None:
                return dict(answer)
            if reply.cut_short:
                raise MalformedAnswerError(MALFORMED(model=reply.model, fault=CUT_SHORT))
            prompt = TRY_AGAIN.say(self.language, prompt=self.prompt, tool=SUBMIT, fault=fault)
        raise MalformedAnswerError(MALFORMED(model=reply.model, fault=fault))


def record(**fields: JsonObject) -> JsonObject:
    """The schema of an object that has all of these fields."""
    return {"type": "object", "properties": fields, "required": list(fields)}


def list_of(item: JsonObject) -> JsonObject:
    return {"type": "array", "items": item}


def as_shown(definition: Definition) -> str:
    """What a model is told of a tool."""
    told = ("name", "description", "inputSchema")
    return compact({key: value for key, value in definition.to_mcp().items() if key in told})


def definition_tokens(definitions: Iterable[Definition]) -> int:
    return sum(count_tokens(as_shown(definition)) for definition in definitions)


def _answer_in(reply: Reply) -> Json:
    """Some servers ignore a forced tool, and their model writes the JSON as text."""
    if reply.calls:
        return parsed(reply.calls[0].arguments)
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder().raw_decode(reply.text, reply.text.index("{"))[0]
    return reply.text
