"""Find the changes between two versions of the specs that break callers."""
