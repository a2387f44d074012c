"""`toolc lint`."""

from __future__ import annotations

from pathlib import Path

import click

from ..config import find_config
from ..findings import Finding, Findings, counted
from ..lint import linter
from ..providers.definitions import Definitions
from ..spec.project import load
from .formats import Row, format_option, print_findings


@click.command()
@format_option
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
def lint(style: str, strict: bool) -> None:
    """Report risky tool design."""
    config = find_config(Path.cwd())
    try:
        project = load(config)
    except Findings as broken:
        findings = broken.findings
    else:
        findings = linter.lint(project, Definitions(project, config.settings.strict))
    rows = [Row(f, "error" if linter.is_error(f) else "warning") for f in findings]
    print_findings(rows, style, config.root, tally(findings))
    if any(strict or row.severity == "error" for row in rows):
        raise SystemExit(1)


def tally(findings: list[Finding]) -> str:
    errors = sum(map(linter.is_error, findings))
    warnings = counted(len(findings) - errors, "warning")
    return f"Lint: {counted(errors, 'error')}, {warnings}."
