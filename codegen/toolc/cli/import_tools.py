"""`toolc import`."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from itertools import count
from pathlib import Path, PurePosixPath

import click

from ..config import Config, find_config
from ..findings import CannotRun, Finding, Findings, Position, counted
from ..importing.definitions import Definition, find_definitions, read_definitions
from ..importing.importer import Importer
from ..importing.writing import spec_texts
from ..names import module_name
from ..output import replace
from ..runtime.schema.descriptions import listing, visible
from ..spec.project import load, load_files
from ..workers import collector_paused, progress
from .extras import require_mcp
from .init import editor_schema_path

_CHANGES = {
    "closed": "Closed objects that list properties and say nothing of other keys (--keep-open keeps them open)",
    "default": "Dropped a default that breaks its own schema",
    "required default": "Dropped the default of a required parameter",
    "examples": "Dropped an example that breaks its own schema",
    "enum": "Dropped enum members that their own schema refuses",
    "unusable enum": "Kept an enum of which the schema refuses every member; review it",
    "result": "Dropped an output schema that `returns` cannot say",
}


@click.command("import")
@click.argument("source", nargs=-1, required=True, metavar="FILE | --mcp -- COMMAND...")
@click.option(
    "--keep-open", is_flag=True, help="Let objects take keys that they do not list."
)
@click.option(
    "--mcp", is_flag=True, help="Run this command and read its tools as an MCP server."
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="How long the server has to start and list its tools.",
)
def import_tools(
    source: tuple[str, ...], keep_open: bool, mcp: bool, timeout: float
) -> None:
    """Turn existing tool definitions into a new spec.

    FILE is a tool list for OpenAI, Anthropic, Gemini or Bedrock, an MCP tools/list result,
    or JSON Lines of them. COMMAND starts an MCP server on stdio.
    """
    if mcp:
        require_mcp("toolc import --mcp")
        from ..importing.mcp_server import list_tools

        name, tools = list_tools(_command(source), timeout)
        stem = "_".join(re.findall("[A-Za-z0-9]+", name))[:60] or "server"
        write_spec(list(find_definitions(tools, Position(stem))), stem, keep_open)
        return
    if len(source) > 1:
        raise CannotRun("Give one file, or --mcp with a server's command.")
    file = click.File("rb").convert(source[0], None, click.get_current_context())
    write_spec(
        read_definitions(file.name, file.read()), Path(file.name).stem, keep_open
    )


def _command(words: tuple[str, ...]) -> list[str]:
    """A command, given as its words or as one quoted string. No shell runs it."""
    if len(words) > 1 or shutil.which(words[0]):
        return list(words)
    try:
        command = shlex.split(words[0], posix=os.name == "posix")
    except ValueError as error:
        raise CannotRun(f"Cannot read the server's command: {error}.") from None
    if not command:
        raise CannotRun("The server's command is empty.")
    return command


@collector_paused()
def write_spec(found: list[Definition | Finding], stem: str, keep_open: bool) -> None:
    if not found:
        raise CannotRun("There are no tool definitions in it.")
    config = find_config(Path.cwd())
    specs = (load(config) if config.specs.is_dir() else load_files({})).specs
    importer = Importer(keep_open, specs.tools, specs.types, specs.context.fields)
    for item in progress(found, len(found), "Importing", len(found) > 200):
        if isinstance(item, Finding):
            importer.skipped.append(item)
        else:
            importer.add(item)
    for size, text in spec_texts(importer, editor_schema_path(config)):
        target = _free_file(config, stem, list(specs.modules))
        replace(target, text.encode())
        click.echo(f"Wrote {counted(size, 'tool')} to {config.shown(target)}.")
    for change, words in _CHANGES.items():
        if tools := importer.changed.get(change):
            click.echo(f"{words}: {visible(listing(tools, limit=200))}.")
    if importer.unreviewed:
        click.echo(
            f"{counted(len(importer.unreviewed), 'tool')} got `effect: write`, marked for review."
        )
    if importer.skipped:
        raise Findings(importer.skipped)


def _free_file(config: Config, stem: str, modules: list[str]) -> Path:
    stem = module_name(PurePosixPath(f"{stem.lstrip('.')}.yaml")).rstrip("_")
    taken = {module.partition(".")[0].rstrip("_") for module in modules}
    names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    return next(
        file
        for name in names
        if name not in taken and not (file := config.specs / f"{name}.yaml").exists()
    )
