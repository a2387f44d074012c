"""Read a whole description: its upstream, and the operations that were chosen."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from msgspec import Struct
from msgspec.structs import replace

from ...findings import CannotRun, Finding, Position, counted, suggestion
from ...names import snake
from ...runtime.upstreams.http_route import PLACEHOLDER
from ...spec.http_routes import METHODS, is_base_url
from ..source import Source
from . import swagger
from .document import Document, Object, Unreadable
from .model import Server, read
from .operations import Draft, Entry, draft, entries, stated_parameters
from .schemas import Schemas
from .security import Security

_FILLER = frozenset(
    {
        "api",
        "apis",
        "http",
        "official",
        "openapi",
        "rest",
        "s",
        "spec",
        "swagger",
        "the",
        "web",
    }
)


class Selection(Struct, frozen=True, omit_defaults=True):
    """The operations to import. An empty list chooses all."""

    tags: list[str] = []
    methods: list[str] = []


class Described(Struct, frozen=True):
    name: str
    """A name for the upstream and its specs."""
    upstream: Object
    source: Source
    notes: list[str]
    """What the user should know about the whole import."""


def is_description(document: Any) -> bool:
    return isinstance(document, dict) and (
        "openapi" in document or "swagger" in document
    )


def read_description(
    file: Path,
    selection: Selection,
    base_url: str | None,
    forward: bool,
    references: Path | None = None,
) -> Described:
    """`references` is the folder whose files may be referred to, if not the file's own."""
    document = Document(file, references)
    try:
        return _Reader(document, file, selection).read(base_url, forward)
    except Unreadable as error:
        raise CannotRun(f"Cannot import {file}: {error}.") from None


class _Reader:
    def __init__(self, document: Document, file: Path, selection: Selection) -> None:
        root = document.root
        if not is_description(root):
            raise Unreadable("it has no `openapi` or `swagger` key")
        version = str(root.get("openapi", root.get("swagger")))
        if version.split(".")[0] != ("2" if "swagger" in root else "3"):
            raise Unreadable(f"its version is {version}, and not 2.0, 3.0 or 3.1")
        self._document = document
        self._at = Position(file.name)
        self._name = _api_name(root, file)
        self._broken: dict[str, str] = {}
        self._all = entries(document, self._broken)
        self._chosen = _chosen(self._all, selection)
        self._schemas = Schemas(document)
        self._security = Security(document, self._name)
        self._notes: list[str] = []

    def read(self, base_url: str | None, forward: bool) -> Described:
        if not self._all and not self._broken:
            raise Unreadable("it has no operations under `paths`")
        drafts = self._drafts()
        upstream = self._upstream(drafts, base_url) if forward else {}
        groups = _groups(self._all)
        definitions = [
            replace(
                made.definition,
                group=groups[made.definition.name],
                keys={"forward": made.route} if forward else {},
            )
            for made in drafts
        ]
        fix = "Correct the description, or write this tool's spec yourself."
        skipped = [
            Finding(self._at, "bad-definition", f"`{name}` was skipped: {reason}", fix)
            for name, reason in self._broken.items()
        ]
        source = Source(definitions, self._schemas.shared, skipped)
        return Described(self._name, upstream, source, self._notes)

    def _drafts(self) -> list[Draft]:
        root, security = self._document.root, self._security
        needs = read(
            self._document, root.get("security") or [], list[Object], "`security`"
        )
        if "security" not in root and not any(
            "security" in e.source for e in self._all
        ):
            needs = [
                {name: []} for name in security.declared
            ]  # Declared, and never applied.
        security.token_header = any(map(self._has_token_header, self._all))
        drafts = []
        for entry in self._chosen:
            try:
                drafts.append(draft(entry, self._schemas, security, needs, self._at))
            except Unreadable as error:
                self._broken[entry.name] = str(error)
            except RecursionError:
                self._broken[entry.name] = "it is nested too deeply"
        return drafts

    def _has_token_header(self, entry: Entry) -> bool:
        with suppress(Unreadable):
            return any(
                p.get("in") == "header" and p.get("name", "").lower() == "token"
                for p in stated_parameters(self._document, entry)
            )
        return False

    def _upstream(self, drafts: list[Draft], override: str | None) -> Object:
        """The upstream's settings. Each route gets its `auth` and server, where they differ."""
        root = self._document.root
        stated = (
            swagger.servers(root) if "swagger" in root else root.get("servers") or []
        )
        published = _address(read(self._document, stated, list[Server], "`servers`"))
        base_url = _base_url(override, published, drafts)
        moved = 0
        for made in list(drafts):
            own = _address(made.servers)
            if not own or own in (published, base_url):
                continue
            if override and base_url != published:
                moved += 1
            elif is_base_url(own := urljoin(f"{base_url}/", own)):
                made.route["base_url"] = own
            else:
                drafts.remove(made)
                self._broken[made.definition.name] = (
                    f"its server, `{own}`, is not a whole URL"
                )
        if moved:
            self._notes.append(
                f"--base-url also replaces the server of {counted(moved, 'operation')} that named another."
            )
        auth = self._security.used(
            [choice for made in drafts for choice in made.choices]
        )
        for made in drafts:
            if made.choices != [[name] for name in auth]:
                made.route["auth"] = [c[0] if len(c) == 1 else c for c in made.choices]
        self._notes += _credential_notes(auth, drafts)
        return {"base_url": base_url} | ({"auth": auth} if auth else {})


def _base_url(override: str | None, published: str, drafts: list[Draft]) -> str:
    if override is not None:
        if not is_base_url(override):
            raise CannotRun(
                "--base-url takes an http or https URL, with no query or password."
            )
        return override.rstrip("/")
    for address in (
        published,
        *(_address(made.servers) for made in drafts if not published),
    ):
        if is_base_url(address):
            return address
    found = (
        f"Its server, `{published}`, is not a whole URL"
        if published
        else "It names no server"
    )
    raise CannotRun(f"{found}. Say where the API is with --base-url.")


def _address(servers: list[Server]) -> str:
    """The first server's URL, with the defaults of its variables."""
    if not servers:
        return ""
    variables = servers[0].variables or {}
    url = PLACEHOLDER.sub(
        lambda found: str(variables.get(found[1], {}).get("default", found[0])),
        servers[0].url.strip(),
    )
    return ("https:" + url if url.startswith("//") else url).rstrip("/")


def _credential_notes(auth: Object, drafts: list[Draft]) -> list[str]:
    if not auth:
        return [
            "The description names no credentials. If the API needs any, add `auth` to the upstream."
        ]
    variables = dict.fromkeys(
        value["env"]
        for s in auth.values()
        for value in s.values()
        if isinstance(value, dict)
    )
    notes = [f"Credentials are read from the environment: {', '.join(variables)}."]
    if public := sum(not made.choices for made in drafts):
        notes.append(
            f"{counted(public, 'tool')} got `auth: []`, as the description asks for no credentials there. Delete that line to send them."
        )
    return notes


def _chosen(found: list[Entry], selection: Selection) -> list[Entry]:
    known = {tag.casefold(): tag for entry in found for tag in entry.tags}
    for tag in selection.tags:
        if tag.casefold() not in known:
            advice = suggestion(tag, known.values()) if known else "It has no tags."
            raise CannotRun(f"No operation has the tag `{tag}`. {advice}")
    methods = {method.upper() for method in selection.methods}
    for method in sorted(methods.difference(METHODS)):
        raise CannotRun(
            f"`{method}` is not an HTTP method. {suggestion(method, METHODS)}"
        )
    tags = {tag.casefold() for tag in selection.tags}
    chosen = [
        entry
        for entry in found
        if (not methods or entry.method in methods)
        and (not tags or not tags.isdisjoint(tag.casefold() for tag in entry.tags))
    ]
    if found and not chosen:
        raise CannotRun("No operation has both a chosen tag and a chosen method.")
    return chosen


def _groups(found: list[Entry]) -> dict[str, str]:
    """Each tool's first tag. Many tools without one are split by the start of their paths."""
    untagged = [entry for entry in found if not entry.tags]
    starts = {entry.name: _first_noun(entry.path) for entry in untagged}
    sizes = Counter(starts.values())
    return {
        entry.name: entry.tags[0]
        if entry.tags
        else starts[entry.name]
        if len(untagged) > 50 and sizes[starts[entry.name]] > 2
        else ""
        for entry in found
    }


def _first_noun(path: str) -> str:
    words = (word for word in path.split("/") if word[:1].isalpha())
    return next((w for w in words if w.rstrip("0123456789.") not in ("api", "v")), "")


def _api_name(root: Object, file: Path) -> str:
    """The first telling word of the title, as in `github`."""
    info = root.get("info")
    title = str(info.get("title", "")) if isinstance(info, dict) else ""
    for text in title, file.stem:
        for word in snake(text.lower().encode("ascii", "replace").decode(), "").split(
            "_"
        ):
            if word[:1].isalpha() and word not in _FILLER:
                return snake(word, "api")
    return "api"
