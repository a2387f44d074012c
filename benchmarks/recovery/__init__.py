"""How often a model repairs a wrong call after reading its refusal."""
