"""Canonical schemas: their nodes, field types, patterns, unions and descriptions."""
