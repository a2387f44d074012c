"""From a tool's name and JSON arguments to its Struct, or to the reasons against it."""
