"""Ways into the gate from MCP and from agent frameworks. Each imports its own library."""
