"""A shelf as an MCP server, over stdio or HTTP, for clients of both protocol eras.

`gateway` answers requests, whatever carried them. It holds no policy: tools are what the catalog
lists for the caller's role, and every call goes through `Shelf.call`.
"""
