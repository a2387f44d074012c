"""Rank tools by how well they fit a query."""
