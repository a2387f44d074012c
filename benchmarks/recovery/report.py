"""The scores of a run, with their uncertainty."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import NormalDist, fmean

from msgspec import Struct

from .cases import Case
from .conversation import ToolCall
from .judge import Verdict

TEXTS = ("toolc", "pydantic")
_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 10_000


class Trial(Struct, frozen=True):
    """One retry after one refusal."""

    refusal: str
    size: int
    retry: ToolCall | None
    verdict: Verdict

    @property
    def repaired(self) -> bool:
        return self.verdict == "repaired"


class Result(Struct, frozen=True):
    case: Case
    trials: dict[str, Trial]
    """By text. Pydantic has none for a call that it accepts."""


def wilson(successes: int, count: int) -> tuple[float, float]:
    """The 95% Wilson interval of a proportion."""
    centre = successes + _Z**2 / 2
    spread = _Z * math.sqrt(successes * (count - successes) / count + _Z**2 / 4)
    return (centre - spread) / (count + _Z**2), (centre + spread) / (count + _Z**2)


def failure_ratio(pairs: Sequence[tuple[bool, bool]]) -> float:
    """The first text's unrepaired calls over the second's."""
    ours, theirs = (side.count(False) for side in zip(*pairs, strict=True))
    if not theirs:
        return math.inf if ours else 1.0
    return ours / theirs


def bootstrap(pairs: Sequence[tuple[bool, bool]]) -> tuple[float, float]:
    """The 95% percentile interval of `failure_ratio`, resampling whole pairs."""
    choices = random.Random(0).choices
    ratios = sorted(
        failure_ratio(choices(pairs, k=len(pairs))) for _ in range(_RESAMPLES)
    )
    tail = _RESAMPLES // 40
    return ratios[tail], ratios[-tail - 1]


def summary(
    results: Sequence[Result], texts: Sequence[str], unit: str
) -> Iterator[str]:
    """Markdown that compares the texts on the calls that all of them refuse."""
    shared = [result for result in results if len(result.trials) == len(texts)]
    yield f"| Text | Repaired | 95% interval | Refused again | Valid but untrue | Mean {unit} |"
    yield "|---" * 6 + "|"
    for text in texts:
        repaired, count = _repaired(shared, text), len(shared)
        low, high = wilson(repaired, count)
        size = fmean(result.trials[text].size for result in shared)
        verdicts = Counter(result.trials[text].verdict for result in shared)
        yield (
            f"| {text} | {repaired} of {count} ({repaired / count:.0%}) "
            f"| {low:.0%} to {high:.0%} | {verdicts['refused']} "
            f"| {verdicts['untrue']} | {size:.0f} |"
        )
    yield f"\n| Kind | Calls | {' | '.join(texts)} |"
    yield "|---" * (2 + len(texts)) + "|"
    for kind in sorted({result.case.kind for result in shared}):
        some = [result for result in shared if result.case.kind == kind]
        counts = " | ".join(str(_repaired(some, text)) for text in texts)
        yield f"| {kind} | {len(some)} | {counts} |"
    if tuple(texts) != TEXTS:
        return
    pairs = [
        (r.trials["toolc"].repaired, r.trials["pydantic"].repaired) for r in shared
    ]
    low, high = bootstrap(pairs)
    yield (
        f"\nUnrepaired calls, toolc over Pydantic: {failure_ratio(pairs):.2f} "
        f"(95% interval {low:.2f} to {high:.2f})."
    )
    yield (
        f"Repaired only after toolc's text: {pairs.count((True, False))}. "
        f"Only after Pydantic's: {pairs.count((False, True))}."
    )
    apart = [result for result in results if "pydantic" not in result.trials]
    yield (
        f"Left out because Pydantic accepts them: {len(apart)}, "
        f"of which {_repaired(apart, 'toolc')} repaired after toolc's text."
    )


def _repaired(results: Sequence[Result], text: str) -> int:
    return sum(result.trials[text].repaired for result in results)
