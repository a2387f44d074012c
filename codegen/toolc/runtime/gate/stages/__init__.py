"""The stages of one call. `pipeline` runs them in order."""
