"""Give a model each wrong call with its refusal, and score one retry."""

from __future__ import annotations

import logging
import os
import sys
import tempfile
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import click
import msgspec

from toolc.findings import CannotRun

from . import baseline, cases, report
from .conversation import Answers, Conversation, Model, ToolCall
from .endpoint import Endpoint
from .judge import Judge
from .report import TEXTS, Result, Trial


def evaluate(
    half: str, texts: Sequence[str], model: Model, answers: Answers, judge: Judge
) -> list[Result]:
    results = []
    # Calls to the same tools run together, as their prompts start alike.
    ordered = sorted(cases.load(half), key=judge.offered)
    for offered, group in groupby(ordered, judge.offered):
        click.echo(f"Retrying calls to {', '.join(offered)}", err=True)
        asked = []
        for case in group:
            result = Result(case, {})
            results.append(result)
            tools, call = judge.definitions(case), ToolCall(case.tool, case.sent)
            refusals = {
                "toolc": judge.refusal(case),
                "pydantic": baseline.refusal(case, offered),
            }
            asked += [
                (result, text, Conversation(tools, case.request, call, refusal))
                for text in texts
                if (refusal := refusals[text])
            ]
        retries = answers.retries([conversation for _, _, conversation in asked])
        for (result, text, conversation), retry in zip(asked, retries, strict=True):
            refusal, verdict = conversation.refusal, judge.verdict(result.case, retry)
            result.trials[text] = Trial(refusal, model.size(refusal), retry, verdict)
    return results


def _model(name: str, endpoint: str | None, threads: int | None) -> Model:
    if endpoint:
        return Endpoint(endpoint, name, os.environ.get("RECOVERY_API_KEY"))
    try:
        from .local import LocalModel

        return LocalModel(name, threads)
    except ImportError as error:
        raise CannotRun(
            f"{error}. Install toolc[recovery], or give --endpoint."
        ) from None
    except OSError as error:
        raise CannotRun(f"Cannot load {name}: {error}") from None


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--half", type=click.Choice(cases.HALVES), default="tuning")
@click.option("--only", type=click.Choice(TEXTS), help="Score one text alone.")
@click.option("--model", "name", default="HuggingFaceTB/SmolLM2-1.7B-Instruct")
@click.option(
    "--endpoint",
    metavar="URL",
    help="The base URL of an OpenAI-compatible API. Its key is RECOVERY_API_KEY.",
)
@click.option("--threads", type=click.IntRange(1), help="For a local model.")
@click.option(
    "--cache",
    type=click.Path(dir_okay=False, path_type=Path),
    default=".cache/recovery.jsonl",
    help="Where answers are kept, by prompt.",
)
@click.option(
    "--trials",
    type=click.File("wb", lazy=True),
    help="Write each refusal and retry here, as JSON lines.",
)
def main(
    half: str,
    only: str | None,
    name: str,
    endpoint: str | None,
    threads: int | None,
    cache: Path,
    trials: BinaryIO | None,
) -> None:
    logging.getLogger("toolc").setLevel(logging.ERROR)
    texts = [only] if only else TEXTS
    try:
        model = _model(name, endpoint, threads)
        with tempfile.TemporaryDirectory() as folder:
            judge = Judge(Path(folder))
            results = evaluate(half, texts, model, Answers(model, cache), judge)
    except CannotRun as error:
        click.echo(error, err=True)
        sys.exit(2)
    if trials:
        trials.write(msgspec.json.Encoder().encode_lines(results))
    click.echo(f"{name}, {half} half\n")
    click.echo("\n".join(report.summary(results, texts, model.unit)))


if __name__ == "__main__":
    main()
