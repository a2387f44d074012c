"""`toolc import`."""

from __future__ import annotations

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ..config import Config, find_config
from ..findings import CannotRun, suggestion
from ..importing.importer import import_source
from ..importing.mcp_settings import server_settings, without_credentials
from ..importing.output import project_options, report, write_specs
from ..importing.tool_lists import read_paths
from ..names import snake
from ..spec.project import load
from ..sync.origins import Choice, Found, Job, McpOrigin, Origin
from ..sync.pin import Pin, identity, pin_file, pinned_names
from .extras import require_mcp
from .gates import Command

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="How long an MCP server has to start and list its tools.",
)


def _repeated(name: str, metavar: str, about: str) -> Callable[[Command], Command]:
    return click.option(
        name, multiple=True, metavar=metavar, help=f"{about} May be repeated."
    )


@click.command("import")
@click.argument("source", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "--mcp", is_flag=True, help="SOURCE is an MCP server: a command or a URL."
)
@click.option(
    "--forward",
    is_flag=True,
    help="Send valid calls on to the source, so that the tools need no handlers.",
)
@click.option("--name", help="The name of the spec and its upstream.")
@click.option("--prefix", default="", help="Start each tool's name with this.")
@_repeated("--include", "GLOB", "Take only the tools with such a name.")
@_repeated("--exclude", "GLOB", "Leave out the tools with such a name.")
@click.option(
    "--keep-open", is_flag=True, help="Let objects take keys that they do not list."
)
@_repeated("--env", "NAME[=VALUE]", "MCP: a variable that the command gets.")
@_repeated(
    "--header", "'NAME: VALUE'", "MCP: a header for the URL, as in 'X-Key: $KEY'."
)
@timeout_option
def import_tools(
    source: tuple[str, ...],
    mcp: bool,
    forward: bool,
    name: str | None,
    prefix: str,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    keep_open: bool,
    env: tuple[str, ...],
    header: tuple[str, ...],
    timeout: float,
) -> None:
    """Turn existing tools into a new spec.

    \b
    toolc import tools.json               tool lists of any provider: files or folders
    toolc import --mcp -- COMMAND...      an MCP server on stdio
    toolc import --mcp URL                an MCP server on streamable HTTP
    """
    config = find_config(Path.cwd())
    origin: Origin | None = None
    upstream: dict[str, Any] = {}
    if mcp:
        require_mcp("toolc import --mcp")
        origin, upstream = (
            McpOrigin(),
            server_settings(source, env, header, config.root),
        )
        upstream = without_credentials(upstream) if forward else upstream
    else:
        _refuse("env", "header", because="needs --mcp")
    if origin:
        job = Job(config=config, forward=forward, timeout=timeout, upstream=upstream)
        found = origin.read(job)
    else:
        found = _tool_lists(source)
    if prefix[-1:].isalnum():
        prefix += "_"
    choice = Choice(prefix, include or ("*",), exclude)
    _require_matches(found, (*include, *exclude), choice)
    if name and not re.fullmatch(r"[\w-]+", name):
        raise CannotRun("--name takes letters, digits, _ and -.")
    name = name or found.name
    if forward:
        name = _free_name(config, snake(name, "upstream").rstrip("_"))
    imported = import_source(
        choice.apply(found.source, name), project_options(config, keep_open, forward)
    )
    head = {"upstreams": {name: found.upstream}} if forward and found.upstream else {}
    write_specs(config, imported, name, head)
    if origin and forward and imported.tools:
        known = {identity(*item) for item in imported.tools.items()}
        Pin(
            origin=origin,
            choice=choice,
            options=imported.options,
            digests={k: digest for k, digest in found.digests.items() if k in known},
            upstreams=head.get("upstreams", {}),
            types=imported.types,
            tools=imported.tools,
        ).write(pin_file(config, name))
        click.echo(
            f"Pinned them in {config.shown(pin_file(config, name))}. Commit both."
        )
    report(imported)


def _refuse(*options: str, because: str) -> None:
    source = click.get_current_context().get_parameter_source
    for option in options:
        if source(option) is not ParameterSource.DEFAULT:
            raise CannotRun(f"--{option.replace('_', '-')} {because}.")


def _tool_lists(paths: tuple[str, ...]) -> Found:
    missing = [path for path in paths if path != "-" and not Path(path).exists()]
    if missing and len(paths) > 1:
        raise CannotRun(
            f"There is no file {missing[0]}. For a server's command, add --mcp."
        )
    _refuse("forward", because="needs tools that run somewhere, not a list of them")
    stem = "stdin" if paths[0] == "-" else Path(paths[0]).resolve().stem
    return Found(stem, read_paths(paths))


def _require_matches(found: Found, globs: tuple[str, ...], choice: Choice) -> None:
    """A misspelt --exclude would offer the very tool that was meant to be left out."""
    names = [definition.name for definition in found.source.definitions]
    if not names and not found.source.skipped:
        raise CannotRun("There are no tool definitions in it.")
    for glob in globs:
        if not any(fnmatchcase(name, glob) for name in names):
            raise CannotRun(f"No tool is named {glob}. {suggestion(glob, names)}")
    if names and not any(map(choice.takes, names)):
        raise CannotRun("--include and --exclude leave no tool.")


def _free_name(config: Config, name: str) -> str:
    taken = set(pinned_names(config))
    if config.specs.is_dir():
        taken.update(load(config).specs.upstreams)
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in names if candidate not in taken)
