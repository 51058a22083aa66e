"""What a call gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from dogudana.core.errors import Problem, ToolError
from dogudana.core.values import Json, JsonObject, compact, load_json


def text_block(text: str) -> JsonObject:
    return {"type": "text", "text": text}


@dataclass(frozen=True, slots=True)
class Result:
    """A success or a failure. Read it through `ok`, `text`, `data` and `error`."""

    content: tuple[JsonObject, ...] = ()
    """Raw MCP content blocks. In a failure, the ones that follow the envelope."""
    structured: Json = None
    error: Problem | None = None
    extra: JsonObject = field(default_factory=dict)
    """An upstream result's other keys, such as `_meta`."""
    wrapped: bool = False
    """Whether `structured` is `{"result": value}` because the value is not an object."""
    notices: tuple[JsonObject, ...] = ()
    """Our own remarks on the result, such as that it is a repeat. They follow the content."""

    @classmethod
    def of(cls, value: Json) -> Self:
        """A success that holds text, or a JSON value both as text and as structured content."""
        if isinstance(value, str):
            return cls((text_block(value),))
        wrapped = not isinstance(value, dict)
        structured = {"result": value} if wrapped else value
        return cls((text_block(compact(value)),), structured, wrapped=wrapped)

    @classmethod
    def failed(cls, problem: Problem) -> Self:
        return cls(error=problem)

    def map_text(self, change: Callable[[str], str]) -> Self:
        """A copy with `change` applied to all the text in it: content, data and error alike."""

        def changed(value: Json) -> Json:
            if isinstance(value, dict):
                return {change(key): changed(inner) for key, inner in value.items()}
            if isinstance(value, list | tuple):
                return [*map(changed, value)]
            if isinstance(value, int) and not isinstance(value, bool):
                return value if (text := change(str(value))) == str(value) else text
            return change(value) if isinstance(value, str) else value

        def in_block(block: JsonObject) -> JsonObject:
            kept = ("type", "mimeType", "data", "blob")
            return {
                key: inner
                if key in kept
                else in_block(inner)
                if key == "resource"
                else changed(inner)
                for key, inner in block.items()
            }

        error = self.error
        if error:
            parts = ("message", "hint", "attempted", "example", "partial_results", "protocol_error")
            error = replace(error, **{part: changed(getattr(error, part)) for part in parts})
        return replace(
            self,
            content=tuple(map(in_block, self.content)),
            structured=changed(self.structured),
            error=error,
            extra=changed(self.extra),
        )

    def unwrap(self) -> Json:
        """The data, else the text. A failure is raised as a `ToolError`, and so fails a tool."""
        if self.error:
            failure = ToolError(self.error.code, self.error.message)
            # The example and the server's raw error are for whoever made that call.
            failure.problem = replace(self.error, example=None, protocol_error=None)
            raise failure
        return (
            replace(self, notices=()).text
            if (data := self.data) is None and self.structured is None
            else data
        )

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def blocks(self) -> list[JsonObject]:
        """Every block that a model is shown, in order."""
        envelope = [text_block(compact(self.error.envelope()))] if self.error else []
        return [*envelope, *self.content, *(text_block(compact(n)) for n in self.notices)]

    @property
    def text(self) -> str:
        """The text blocks, a line break between each two. For a failure, the envelope."""
        return "\n".join(block["text"] for block in self.blocks if block.get("type") == "text")

    @property
    def data(self) -> Json:
        """The structured content; else the JSON list or object in the text; else None."""
        if self.structured is not None:
            return self.structured.get("result") if self.wrapped else self.structured
        text = self.content[0].get("text") if self.ok and self.content else None
        if not isinstance(text, str) or not text.lstrip().startswith(("{", "[")):
            return None
        try:
            return load_json(text)
        except (ValueError, RecursionError):
            return None
