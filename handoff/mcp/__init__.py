"""`handoff mcp`: the notes and transfer as tools for any MCP host."""
