"""An answer over the limit may be one result twice, as content and as structured content.

That is how the SDKs send it, so the limit holds for each of the two.
"""

from dogudana.core import MAX_RESULT_BYTES, Json
from dogudana.mcp.client.parsing import parse


def parse_repeating(message: bytearray) -> Json:
    """None if either is too large. Otherwise the buffer is used up."""
    divide = message.find(b'"structuredContent"')
    if divide < 0 or max(divide, len(message) - divide) > MAX_RESULT_BYTES:
        return None
    return parse(message)
