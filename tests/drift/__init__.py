"""Random specs, near-miss calls and a second opinion on them. `__main__` is the long run."""
