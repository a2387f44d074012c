"""Read call logs: summarise them, and replay them on the specs of today."""
