"""`toolc generate` and `toolc check`."""

from __future__ import annotations

import atexit
import gc
import time
from pathlib import Path

import click

from ..compiler import Build
from ..config import find_config
from ..findings import CannotRun, Findings, counted
from ..lint.linter import is_error, lint
from ..spec.project import spec_files
from .lint import tally

_POLL_SECONDS = 0.25

# Python would spend a tenth of a short run looking for garbage as it exits.
atexit.register(gc.freeze)


@click.command()
@click.option(
    "--watch", is_flag=True, help="Keep running, and generate whenever a spec changes."
)
def generate(watch: bool) -> None:
    """Write the generated package, and stubs for tools that have none."""
    if watch:
        _watch()
    else:
        _generate()


def _generate() -> None:
    build = Build(find_config(Path.cwd()))
    click.echo(build.write())
    for finding in build.handlers.orphaned():
        click.echo(finding)
    findings = lint(build.project, build.package.definitions)
    click.echo(tally(findings) + (" Run `toolc lint` to see them." if findings else ""))


def _watch() -> None:
    seen = None
    try:
        while True:
            try:
                if (now := _snapshot()) != seen:
                    seen = now
                    _generate()
            except (Findings, CannotRun, OSError) as error:
                click.echo(error)
            time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        pass


def _snapshot() -> object:
    """Something that differs whenever a spec or the settings have been saved."""
    try:
        config = find_config(Path.cwd())
        return config, [
            (file, (s := file.stat()).st_mtime_ns, s.st_size)
            for file in spec_files(config.specs)
        ]
    except (CannotRun, OSError) as error:
        return str(error)


@click.command()
def check() -> None:
    """Fail on stale output, a missing handler or a lint error. Writes nothing."""
    build = Build(find_config(Path.cwd()))
    errors = filter(is_error, lint(build.project, build.package.definitions))
    if findings := [*build.differences(), *errors]:
        raise Findings(findings)
    click.echo(f"{counted(len(build.project.tools), 'tool')}: up to date.")
