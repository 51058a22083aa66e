"""MCP in both directions. Every use of the SDK is in this package."""
