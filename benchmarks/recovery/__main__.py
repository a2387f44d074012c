"""Have a model answer real requests, and score one retry of each call that is refused."""

from __future__ import annotations

import logging
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO

import click
import msgspec

from toolc.findings import CannotRun

from ..projects import REPOSITORY
from ..search import DATA
from . import baseline, cases, report
from .cases import Case
from .endpoint import Endpoint
from .judge import Judge
from .report import Result, Trial


def evaluate(case: Case, tool: dict[str, Any], model: Endpoint, judge: Judge) -> Result:
    first = model.call(tool, case.request)
    trials = {}
    if first is not None and (ours := judge.refusal(case.tool, first)):
        theirs = baseline.refusal(tool["input_schema"], first)
        for text, refusal in zip(report.TEXTS, (ours, theirs), strict=True):
            if refusal:
                retry = model.call(tool, case.request, (first, refusal))
                trials[text] = Trial(refusal, retry, judge.verdict(case, retry))
        return Result(case, first, trials, judge.is_untrue_elsewhere(case, first))
    return Result(case, first, trials)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("url")
@click.option("--half", type=click.Choice(cases.HALVES), default="tuning")
@click.option("--sample", type=click.IntRange(1), help="Use only this many requests.")
@click.option("--model", "name", default="SmolLM2-1.7B-Instruct-Q4_0")
@click.option("--parallel", type=click.IntRange(1), default=8, help="Requests at once.")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=DATA,
    help="The folder with requests.jsonl and tools.jsonl.",
)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    default=REPOSITORY / ".cache/recovery",
    help="The folder where answers are kept, by model and prompt.",
)
@click.option(
    "--trials",
    type=click.File("wb", lazy=True),
    help="Write each call, refusal and retry here, as JSON lines.",
)
def main(
    url: str,
    half: str,
    sample: int | None,
    name: str,
    parallel: int,
    data: Path,
    cache: Path,
    trials: BinaryIO | None,
) -> None:
    chosen = cases.load(data, half)[:sample]
    tools = cases.definitions(data, chosen)
    model = Endpoint(url, name, cache)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(parallel) as pool:
        judge = Judge(Path(folder), list(tools.values()))
        running = pool.map(lambda c: evaluate(c, tools[c.tool], model, judge), chosen)
        try:
            with click.progressbar(running, len(chosen), file=sys.stderr) as progress:
                results = list(progress)
        except CannotRun as error:
            click.echo(error, err=True)
            sys.exit(2)
    if trials:
        trials.write(msgspec.json.Encoder().encode_lines(results))
    click.echo(f"{name}, {half} half\n")
    click.echo("\n".join(report.summary(results)))


if __name__ == "__main__":
    logging.getLogger("toolc").setLevel(logging.ERROR)
    main()
