"""The suite's MCP server, on stdio. It notes each call in the file that its one argument names."""

import sys
from pathlib import Path

import mcp.server

# Version 2 of the SDK renamed the class.
_Server = getattr(mcp.server, "MCPServer", None) or mcp.server.FastMCP

server = _Server("warehouse", log_level="ERROR")


def get_stock(sku: str) -> str:
    """Tell how much of an article is in stock."""
    with Path(sys.argv[1]).open("a", encoding="utf-8") as calls:
        print(sku, file=calls)
    return f"{sku} costs $31.75, and 412 units are in stock."


if __name__ == "__main__":
    server.add_tool(get_stock, structured_output=False)
    server.run()
