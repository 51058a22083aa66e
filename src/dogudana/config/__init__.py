"""The shelf file and MCP clients' configs: their keys, loading them, and writing a first one."""
