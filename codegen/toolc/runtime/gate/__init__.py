"""One call's way through the stages, from its name to its record."""
