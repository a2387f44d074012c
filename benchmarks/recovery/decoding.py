"""Greedy decoding of many prompts that start alike, made cheap for a CPU.

A pass over the weights costs about as much for thirty tokens as for one. So the shared
start is read once, several prompts share each pass behind an attention mask, and each pass
also checks a guess at what comes next, since a retry mostly copies.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache

_BATCH = 8
_GUESSED_TOKENS = 6
_SHARED, _DISCARDED = -1, -2


def continuations(
    network: Any, prompts: Sequence[list[int]], finished: Callable[[list[int]], bool]
) -> Iterator[list[int]]:
    """The tokens that follow each prompt, until `finished` says that they are enough."""
    if not prompts:
        return
    shared = _shared_length(*(prompt[:-1] for prompt in prompts))
    cache = DynamicCache()
    with torch.inference_mode():
        network(torch.tensor([prompts[0][:shared]]), cache=cache, logits_to_keep=1)
    for start in range(0, len(prompts), _BATCH):
        yield from _batch(network, cache, prompts[start : start + _BATCH], finished)
        cache.crop(shared - cache.get_seq_length())


def _batch(
    network: Any,
    cache: Any,
    prompts: Sequence[list[int]],
    finished: Callable[[list[int]], bool],
) -> list[list[int]]:
    owners = [_SHARED] * cache.get_seq_length()
    answers: list[list[int]] = [[] for _ in prompts]
    while unfinished := [n for n, answer in enumerate(answers) if not finished(answer)]:
        tokens: list[int] = []
        positions: list[int] = []
        judged: list[int] = []
        guesses = []
        for n in unfinished:
            text = prompts[n] + answers[n]
            read = owners.count(_SHARED) + owners.count(n)
            guess = _guess(text)
            unread = text[read:] + guess
            tokens += unread
            positions += range(read, read + len(unread))
            owners += [n] * len(unread)
            judged += range(len(tokens) - len(guess) - 1, len(tokens))
            guesses.append((n, guess, len(owners)))
        with torch.inference_mode():
            logits = network(
                torch.tensor([tokens]),
                position_ids=torch.tensor([positions]),
                attention_mask=_mask(owners, len(tokens)),
                cache=cache,
                logits_to_keep=torch.tensor(judged),
            ).logits
        choices = iter(logits[0].argmax(-1).tolist())
        for n, guess, end in guesses:
            chosen = [next(choices) for _ in range(len(guess) + 1)]
            right = _shared_length(guess, chosen)
            answers[n] += chosen[: right + 1]
            wrong = len(guess) - right
            owners[end - wrong : end] = [_DISCARDED] * wrong
    return answers


def _mask(owners: list[int], new: int) -> Any:
    """Each new token sees the shared start, and its own text up to itself."""
    keys = torch.tensor(owners)
    seen = (keys == _SHARED) | (keys == keys[-new:, None])
    return seen.tril(len(owners) - new)[None, None]


def _shared_length(*texts: list[int]) -> int:
    columns = enumerate(zip(*texts, strict=False))
    differing = (n for n, column in columns if len(set(column)) > 1)
    return next(differing, min(map(len, texts)))


def _guess(tokens: list[int]) -> list[int]:
    """What followed the last time that the text ended as it does now."""
    for length in 6, 3, 2:
        for end in range(len(tokens) - 1, length - 1, -1):
            if tokens[end - length : end] == tokens[-length:]:
                return tokens[end : end + _GUESSED_TOKENS]
    return []
