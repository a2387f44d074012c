"""A canonical schema as plain JSON Schema, which a stock validator loads in strict mode."""

from __future__ import annotations

from typing import Any

from ..runtime.schema.nodes import map_subschemas
from ..spec.portable_patterns import portable

# Ajv refuses a format that it does not know, and ajv-formats lacks these.
_RARE_FORMATS = ("iri", "iri-reference", "idn-email", "idn-hostname")
# Ajv also refuses a keyword that has no effect without one of these beside it.
_NEEDS = {
    "if": ("then", "else"),
    "then": ("if",),
    "else": ("if",),
    "minContains": ("contains",),
    "maxContains": ("contains",),
}


def standard(schema: Any) -> Any:
    """A copy without what only the gate enforces."""
    if isinstance(schema, bool):
        return schema
    kept = {key: item for key, item in schema.items() if not key.startswith("x-")}
    if kept.get("format") in _RARE_FORMATS:
        del kept["format"]
    if "pattern" in kept and portable(kept["pattern"]) is None:
        del kept["pattern"]
    if None in map(portable, kept.get("patternProperties", ())):
        del kept["patternProperties"]
        kept["additionalProperties"] = True
    for key in kept.keys() & _NEEDS.keys():
        if schema.keys().isdisjoint(_NEEDS[key]):
            del kept[key]
    return map_subschemas(kept, standard)
