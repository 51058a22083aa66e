"""MCP clients: where each keeps its restrictions, and the entry that makes it serve a shelf."""

from pathlib import Path

from dogudana.config.clients.base import Client
from dogudana.config.clients.claude_code import ClaudeCode
from dogudana.config.clients.codex import Codex
from dogudana.config.clients.gemini import Gemini
from dogudana.config.clients.opencode import OpenCode
from dogudana.config.clients.others import ClaudeDesktop, Cline, Copilot, Cursor, VsCode, Zed

_BY_ROOT: dict[str, type[Client]] = {
    "mcp_servers": Codex,
    "servers": VsCode,
    "mcp": OpenCode,
    "context_servers": Zed,
}
_BY_NAME: dict[str, type[Client]] = {
    ".cursor": Cursor,
    ".copilot": Copilot,
    ".roo": Cline,
    ".claude": ClaudeCode,
    "settings.json": Gemini,
    "gemini-extension.json": Gemini,
    "claude_desktop_config.json": ClaudeDesktop,
    "manifest.json": ClaudeDesktop,
    "cline_mcp_settings.json": Cline,
    "mcp_settings.json": Cline,
    "mcp-config.json": Copilot,
    "mcp_config.json": VsCode,  # Windsurf, which writes variables alike.
}


def client_of(path: Path, root: str) -> type[Client]:
    """Told by the key that holds the servers, or else by the name of the folder or the file."""
    by_name = _BY_NAME.get(path.absolute().parent.name) or _BY_NAME.get(path.name)
    return _BY_ROOT.get(root) or by_name or ClaudeCode
