"""`toolc import`."""

from __future__ import annotations

from itertools import count
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import click

from ..compiler import counted
from ..config import Config, find_config
from ..findings import CannotRun, Finding, Findings
from ..importing.definitions import Definition, read_definitions
from ..importing.importer import Importer
from ..importing.writing import spec_text
from ..names import module_name
from ..output import replace
from ..runtime.wording import listing, visible
from ..spec.project import load, load_files
from ..workers import progress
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
@click.argument("file", type=click.File("rb"))
@click.option(
    "--keep-open", is_flag=True, help="Let objects take keys that they do not list."
)
def import_tools(file: BinaryIO, keep_open: bool) -> None:
    """Turn existing tool definitions into a new spec.

    FILE is a tool list for OpenAI, Anthropic, Gemini or Bedrock, an MCP tools/list result,
    or JSON Lines of them.
    """
    write_spec(
        read_definitions(file.name, file.read()), Path(file.name).stem, keep_open
    )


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
    if importer.tools:
        target = _free_file(config, stem, list(specs.modules))
        replace(target, spec_text(importer, editor_schema_path(config)).encode())
        click.echo(
            f"Wrote {counted(len(importer.tools), 'tool')} to {config.shown(target)}."
        )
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
