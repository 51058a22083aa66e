"""Where tools come from, besides MCP servers."""
