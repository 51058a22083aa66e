"""Other people's MCP servers as sources of tools, resources and prompts."""

from dogudana.mcp.client.upstream import Upstream

__all__ = ["Upstream"]
