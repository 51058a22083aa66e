"""How much a result may hold: in tokens, and in the unit that the connected client cuts by."""

from typing import NamedTuple

from dogudana.core import Call
from dogudana.text.tokens import byte_length, count_tokens, fits

_RAISED_LIMIT = "anthropic/maxResultSizeChars"
_MOST_RAISED = 500_000


class Cap(NamedTuple):
    """Size is scaled to tokens, so that one number says how much of a page a text takes."""

    tokens: int
    size: int | None = None
    in_bytes: bool = False
    """Whether `size` counts UTF-8 bytes, or else characters as JavaScript does."""

    def size_of(self, text: str) -> int:
        if self.in_bytes or text.isascii():
            return byte_length(text)
        return len(text.encode("utf-16-le", "surrogatepass")) // 2

    def cost(self, text: str) -> int:
        scaled = self._scaled(text)
        return scaled if scaled >= byte_length(text) else max(scaled, count_tokens(text))

    def fits(self, text: str, room: int) -> bool:
        return self._scaled(text) <= room and fits(text, room)

    def _scaled(self, text: str) -> int:
        return -(-self.size_of(text) * self.tokens // self.size) if self.size else 0


class ClientLimits(NamedTuple):
    result: Cap | None = None
    error: Cap | None = None
    """Where that is less than for a result."""
    instructions: int | None = None
    """In characters."""


# By the name in `clientInfo`. Each size leaves a margin for what the client adds to a result.
_CLIENTS = {
    # 50,000 characters, and 25,000 of Claude's tokens, which are shorter than those that we count.
    "claude-code": ClientLimits(Cap(16_000, 49_000), Cap(9_700, 9_700), instructions=4_000),
    # 12,000 bytes is its least, which applies to a model that it has no figures for.
    "codex-mcp-client": ClientLimits(Cap(11_700, 11_700, in_bytes=True)),
    "gemini-cli-mcp-client": ClientLimits(Cap(25_000, 39_000)),
}


def client_limits(program: str) -> ClientLimits:
    return _CLIENTS.get(program, ClientLimits())


def page_cap(call: Call, *, ok: bool = True) -> Cap:
    """`max_tokens`, within what the client passes on.

    One that somebody wrote above the client's own says that they have raised that.
    """
    policy, limits = call.tool.policy, client_limits(call.client.program)
    if not limits.result or (policy.sets_max_tokens and policy.max_tokens > limits.result.tokens):
        return Cap(policy.max_tokens)
    cap = limits.result if ok else limits.error or limits.result
    return cap._replace(tokens=min(cap.tokens, policy.max_tokens))


def raised_cap(call: Call) -> Cap | None:
    """A tool may ask Claude Code to pass on more. That does not extend to `read_more`."""
    meta = call.tool.definition.extra.get("_meta")
    size = meta.get(_RAISED_LIMIT) if isinstance(meta, dict) else None
    if call.client.program != "claude-code" or call.tool.policy.sets_max_tokens:
        return None
    if not isinstance(size, int) or size <= 0:
        return None
    return Cap(min(size, _MOST_RAISED), min(size, _MOST_RAISED))
