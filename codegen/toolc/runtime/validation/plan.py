"""What the fast path needs to know about a tool."""

from msgspec import Struct


class FastPath(Struct, frozen=True, omit_defaults=True):
    """What the compiler found out about decoding a tool's arguments with msgspec."""

    recheck: bool = False
    """The Struct and its generated check do not cover the whole schema."""
    recheck_struct: bool = False
    """The generated check covers something that the schema cannot."""
    deep: bool = False
    floats: bool = False
    depth: int = 1
    size: int | None = None
    """The most bytes that the arguments can take, leaving `texts` aside."""
    texts: dict[str, str] = {}
    """The attribute of each parameter that may be a long string, by its key."""
    sourced: dict[str, tuple[str, ...]] = {}
    """The sources of each `from` field by attribute, if all of them are parameters."""
