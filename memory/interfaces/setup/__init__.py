"""Connecting MCP clients to Quoth: `quoth setup` and `quoth bundle`."""
