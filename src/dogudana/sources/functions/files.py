"""Images, sounds and files in a tool's result, as content blocks."""

import mimetypes
import os
from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from dogudana.core import JsonObject
from dogudana.mcp.content import is_sdk_content, sdk_block


@dataclass(frozen=True, slots=True)
class File:
    """An image, a sound or any other file, for a tool to return.

    `data` is the content. With no `mime_type`, the type is that of the name's extension.
    """

    data: bytes | str = field(repr=False)
    name: str = "result"
    mime_type: str | None = None

    @classmethod
    def read(cls, path: str | os.PathLike[str], mime_type: str | None = None) -> Self:
        """The file at a path."""
        return cls(Path(path).read_bytes(), Path(path).name, mime_type)


def is_content(kind: type) -> bool:
    """Whether the values of a type are content blocks, and no JSON."""
    # `_repr_png_` is how Pillow's images, among others, show themselves in a notebook.
    is_picture = hasattr(kind, "_repr_png_")
    return issubclass(kind, File) or is_picture or _is_binary_content(kind) or is_sdk_content(kind)


def block_of(value: Any) -> JsonObject | None:
    if isinstance(value, File):
        return _file_block(value)
    if _is_binary_content(type(value)):
        return _file_block(File(value.data, mime_type=value.media_type))
    if hasattr(type(value), "_repr_png_") and isinstance(png := value._repr_png_(), bytes):
        return _file_block(File(png, mime_type="image/png"))
    return sdk_block(value)


def _is_binary_content(kind: type) -> bool:
    names = ((base.__module__, base.__name__) for base in kind.__mro__)
    return ("pydantic_ai.messages", "BinaryContent") in names


def _file_block(file: File) -> JsonObject:
    mime_type = file.mime_type or mimetypes.guess_type(file.name)[0]
    if isinstance(file.data, str):
        body = {"mimeType": mime_type or "text/plain", "text": file.data}
    else:
        encoded = b64encode(file.data).decode()
        if mime_type and (kind := mime_type.partition("/")[0]) in ("image", "audio"):
            return {"type": kind, "data": encoded, "mimeType": mime_type}
        body = {"mimeType": mime_type or "application/octet-stream", "blob": encoded}
    return {"type": "resource", "resource": {"uri": f"attachment:{quote(file.name)}"} | body}
