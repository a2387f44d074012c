"""Checks against a live llama.cpp server. `tests/live/run` runs them."""
