"""The scores of a run, with their uncertainty."""

from __future__ import annotations

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean

from msgspec import Struct

from .cases import Case
from .judge import Verdict

TEXTS = ("toolc", "Pydantic")
UNREPAIRED = ("refused", "untrue")
_RESAMPLES = 10_000


class Trial(Struct, frozen=True):
    """One retry after one refusal."""

    refusal: str
    retry: str | None
    verdict: Verdict


class Result(Struct, frozen=True):
    case: Case
    first: str | None
    """The arguments of the model's first call, unless the token limit cut them off."""
    trials: dict[str, Trial]
    """By text, if the gate refused that call. Pydantic has none for a call that it accepts."""
    untrue_elsewhere: bool = False
    """The first call also has a wrong value that the schema allows."""


def _ratio(counts: Sequence[Sequence[int]]) -> float:
    ours, theirs = map(sum, zip(*counts, strict=True))
    if not theirs:
        return math.inf if ours else 1.0
    return ours / theirs


def ratio(
    results: Sequence[Result], verdicts: Collection[str]
) -> tuple[float, float, float]:
    """Such retries after toolc's text over those after Pydantic's, and a 95% interval.

    The interval resamples whole tools, because calls to one tool go wrong alike.
    """
    by_tool: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for result in results:
        for side, text in enumerate(TEXTS):
            by_tool[result.case.tool][side] += result.trials[text].verdict in verdicts
    counts, choices = list(by_tool.values()), random.Random(0).choices
    ratios = sorted(_ratio(choices(counts, k=len(counts))) for _ in range(_RESAMPLES))
    tail = _RESAMPLES // 40
    return _ratio(counts), ratios[tail], ratios[-tail - 1]


def summary(results: Sequence[Result]) -> Iterator[str]:
    """Markdown that compares the texts on the calls that both refuse."""
    cut = sum(result.first is None for result in results)
    refused = [result for result in results if result.trials]
    both = [result for result in refused if len(result.trials) == len(TEXTS)]
    yield f"Requests: {len(results)}. First calls cut off by the token limit: {cut}."
    yield f"Refused by the gate: {len(refused)}. By Pydantic too: {len(both)}."
    if not both:
        return
    untrue = sum(result.untrue_elsewhere for result in both)
    yield f"Also untrue in a field that the refusal does not name: {untrue}."
    yield f"Tools with such a call: {len({result.case.tool for result in both})}.\n"
    yield "| Text | Repaired | Refused again | Valid but untrue | Mean characters |"
    yield "|---" * 5 + "|"
    for text in TEXTS:
        trials = [result.trials[text] for result in both]
        count = Counter(trial.verdict for trial in trials)
        size = fmean(len(trial.refusal) for trial in trials)
        yield f"| {text} | {count['repaired']} | {count['refused']} | {count['untrue']} | {size:.0f} |"
    yield "\n| Retries | toolc over Pydantic | 95% interval |\n|---|---|---|"
    for label, verdicts in (
        ("Unrepaired", UNREPAIRED),
        ("Refused again", ["refused"]),
        ("Valid but untrue", ["untrue"]),
    ):
        measured, low, high = ratio(both, verdicts)
        yield f"| {label} | {measured:.2f} | {low:.2f} to {high:.2f} |"
