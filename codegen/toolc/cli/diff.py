"""`toolc diff`."""

from __future__ import annotations

from pathlib import Path

import click

from ..config import find_config
from ..diff.compare import compare
from ..diff.revision import load_revision
from ..findings import CannotRun, Findings, counted
from ..runtime.schema.descriptions import visible
from ..spec.project import load
from .formats import Row, format_option, print_findings


@click.command()
@click.argument("revision", metavar="REV")
@format_option
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
def diff(revision: str, style: str, strict: bool) -> None:
    """Report changes that break calls that were valid at a git revision."""
    config = find_config(Path.cwd())
    old = load_revision(config, revision)
    try:
        new = load(config)
    except Findings as findings:
        raise CannotRun(f"The specs do not load:\n{findings}") from None
    rows = [
        Row(d.finding, "error" if d.breaking else "warning", d.tool, d.example)
        for d in compare(old, new)
    ]
    breaking = sum(row.severity == "error" for row in rows)
    summary = (
        f"Compared {counted(len(old.tools), 'tool')} with {visible(revision)}: "
        f"{counted(breaking, 'breaking change')}, {counted(len(rows) - breaking, 'warning')}."
    )
    print_findings(rows, style, config.root, summary)
    if breaking or (strict and rows):
        raise SystemExit(1)
