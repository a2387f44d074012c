"""Print findings as text, JSON or GitHub annotations."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

from ..findings import Finding
from ..runtime.wording import visible

format_option = click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    show_default=True,
    help="How to print the findings.",
)
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def print_findings(
    graded: Sequence[tuple[str, Finding]], style: str, root: Path, summary: str
) -> None:
    """Each finding comes with its severity. Paths are relative to `root`."""
    if style == "json":
        records = msgspec.json.encode([_record(*pair) for pair in graded])
        click.echo(msgspec.json.format(records, indent=2))
    elif style == "github":
        # GitHub reads paths from the top of the checkout.
        top = next((f for f in (root, *root.parents) if (f / ".git").exists()), root)
        folder = root.relative_to(top)
        click.echo("\n".join([*(_annotation(*p, folder) for p in graded), summary]))
    else:
        click.echo("\n".join([*(_text(*pair) for pair in graded), summary]))


def _text(severity: str, finding: Finding) -> str:
    message = f"{finding.message} [{severity}]"
    return str(msgspec.structs.replace(finding, message=message))


def _record(severity: str, finding: Finding) -> dict[str, Any]:
    fields = msgspec.structs.asdict(finding)
    return {**msgspec.structs.asdict(fields.pop("at")), "severity": severity, **fields}


def _annotation(severity: str, finding: Finding, folder: Path) -> str:
    at = finding.at
    path = Path(os.path.normpath(folder / at.file)).as_posix()
    file = visible(path).translate(_IN_PROPERTY)
    lines = str(finding).removeprefix(visible(f"{at}: {finding.rule} "))
    where = f"file={file},line={at.line},col={at.column},title={finding.rule}"
    return f"::{severity} {where}::{lines.translate(_IN_MESSAGE)}"
