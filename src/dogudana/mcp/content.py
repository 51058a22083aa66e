"""The MCP SDK's and FastMCP's objects, as a user's Python code may hand them to us.

Neither library is imported here: whoever holds such an object has imported it already.
"""

from typing import Any

from dogudana.core import Category, Code, JsonObject, Problem, Result

_PACKAGES = ("mcp_types", "mcp", "fastmcp")
_BLOCKS = {"TextContent", "ImageContent", "AudioContent", "EmbeddedResource", "ResourceLink"}
_HELPERS = {"Image": "to_image_content", "Audio": "to_audio_content", "File": "to_resource_content"}
_RESULTS = {"CallToolResult", "ToolResult"}


def is_sdk_server(value: Any) -> bool:
    return not _sdk_names(type(value)).isdisjoint(["Server", "MCPServer", "FastMCP"])


def is_sdk_content(kind: type) -> bool:
    return not _sdk_names(kind).isdisjoint([*_BLOCKS, *_HELPERS, *_RESULTS])


def sdk_block(value: Any) -> JsonObject | None:
    """The content block that a value is, if it is one."""
    names = _sdk_names(type(value))
    for name in names & _HELPERS.keys():
        return _raw(getattr(value, _HELPERS[name])())
    return _raw(value) if names & _BLOCKS else None


def sdk_result(value: Any) -> Result | None:
    """The whole result that a value is, if it is one."""
    if _sdk_names(type(value)).isdisjoint(_RESULTS):
        return None
    blocks = tuple(map(_raw, value.content))
    extra = {"_meta": value.meta} if value.meta else {}
    if not value.is_error:
        return Result(blocks, value.structured_content, extra=extra)
    said = "\n".join(block["text"] for block in blocks if block["type"] == "text")
    others = tuple(block for block in blocks if block["type"] != "text")
    problem = Problem(Code.TOOL_FAILED, Category.BUSINESS, said)
    return Result(others, value.structured_content, problem, extra)


def _sdk_names(kind: type) -> set[str]:
    return {c.__name__ for c in kind.__mro__ if c.__module__.partition(".")[0] in _PACKAGES}


def _raw(block: Any) -> JsonObject:
    return dict(block.model_dump(mode="json", by_alias=True, exclude_none=True))
