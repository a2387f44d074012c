"""The code that runs inside a generated package. It needs only msgspec and jsonschema-rs."""
