"""Forward calls to tools that already exist: MCP servers and REST APIs."""
