"""Sentences in both languages. Each phrase is a constant beside the code that says it."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from dogudana.core import Language


@dataclass(frozen=True, slots=True)
class Phrase:
    """Two `str.format` templates with the same fields."""

    en: str
    ja: str

    def __call__(self, /, **values: object) -> "Message":
        """Fill in the fields now and choose the language later."""
        return Message(self, values)

    def say(self, language: Language, /, **values: object) -> str:
        """A value that is itself a phrase or a message is said in the same language."""
        template = self.ja if language == "ja" else self.en
        return template.format_map(
            {
                field: value.say(language) if isinstance(value, Phrase | Message) else value
                for field, value in values.items()
            }
        )


@dataclass(frozen=True, slots=True)
class Message:
    phrase: Phrase
    values: Mapping[str, object]

    def say(self, language: Language) -> str:
        return self.phrase.say(language, **self.values)


def lines(messages: Iterable[Message]) -> Message:
    """One message of several, a line each."""
    values = {f"line{number}": message for number, message in enumerate(messages)}
    template = "\n".join(f"{{{field}}}" for field in values)
    return Message(Phrase(template, template), values)


def remark(message: Message) -> None:
    """Log a warning before any shelf's language is known. A command says it in its own."""
    logging.getLogger("dogudana").warning("%s", message.say("en"), extra={"remark": message})


_AS_GIVEN = Phrase("{text}", "{text}")


class SetupError(Exception):
    """A fault that a person must mend. Its message names the place and the cure."""

    def __init__(self, message: Message | str) -> None:
        super().__init__(message)
        self.message = message if isinstance(message, Message) else _AS_GIVEN(text=message)

    def __str__(self) -> str:
        return self.message.say("en")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"
