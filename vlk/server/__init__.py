"""The MCP server, with every timer and background task."""
