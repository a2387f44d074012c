"""The gate, the record of one call, and what its stages share."""
