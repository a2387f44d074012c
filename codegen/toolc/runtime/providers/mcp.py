"""The Model Context Protocol. It has definitions, and no model turns to read."""

from .envelopes import Envelope

ENVELOPE = Envelope(schema_keys=("inputSchema",))
RESPONSE = None
