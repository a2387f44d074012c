"""Read each provider's response, and write the messages that answer it."""
