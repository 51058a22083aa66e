"""A parcel carrier's MCP server, standing in for one that we don't own."""

from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations

server = MCPServer("carrier", log_level="WARNING")

PARCELS = {
    "cus_1": [{"order_id": "ord_81", "where": "Tokyo depot"}],
    "cus_2": [{"order_id": "ord_83", "where": "Delivered"}],
}


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def list_parcels(customer_id: str) -> list[dict[str, str]]:
    """Say where each of a customer's parcels is now. Returns an empty list if none was sent."""
    return PARCELS.get(customer_id, [])


if __name__ == "__main__":
    server.run()
