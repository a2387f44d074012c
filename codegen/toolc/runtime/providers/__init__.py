"""Each provider's formats: its tool definitions, its responses and the results it takes.

A provider is one module, named after it, with an `ENVELOPE` and a `RESPONSE` class.
"""
