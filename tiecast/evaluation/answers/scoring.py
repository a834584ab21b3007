"""Measures of one ranked answer, and the comparison of two systems over the same cases."""

import math
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from xxhash import xxh3_64_intdigest

from tiecast.models.arrays import Array

Result = dict[str, Any]
Case = TypeVar("Case", bound=str)

FEWEST_CASES = 20
_RESAMPLES = 1_000


def recall(answer: Sequence[Hashable], truth: Collection[Hashable], depth: int) -> float:
    """The hits among the first `depth`, as a share of the most that there could be.

    >>> recall("abc", {"b", "c", "z"}, depth=2)
    0.5
    """
    return sum(one in truth for one in answer[:depth]) / min(len(truth), depth)


def ndcg(answer: Sequence[Hashable], truth: Collection[Hashable], depth: int) -> float:
    """A hit in place p counts 1 / log2(p + 1), as a share of the best order's sum.

    >>> round(ndcg("ab", {"b"}, depth=10), 3)
    0.631
    """
    gains = [1 / math.log2(place + 1) for place in range(1, depth + 1)]
    found = sum(gain for gain, one in zip(gains, answer, strict=False) if one in truth)
    return found / sum(gains[: len(truth)])


def draw(text: str) -> float:
    """A number from 0 to 1 that looks random, and that no order of the input changes."""
    return xxh3_64_intdigest(text.encode()) / 2**64


def sample(cases: Iterable[Case], most: int) -> list[Case]:
    return sorted(cases, key=lambda case: draw(f"sample {case}"))[:most]


def highest(scores: Array, count: int) -> list[int]:
    """The places of the highest scores, in order."""
    some = (
        np.argpartition(-scores, count)[:count] if count < len(scores) else np.arange(len(scores))
    )
    return [int(place) for place in some[np.lexsort((some, -scores[some]))]]


def compare(group: str, scores: Sequence[Sequence[float]]) -> Result:
    """From tiecast's and the baseline's score on each case.

    `interval` holds the difference of their means in 95% of resamplings of the cases.
    """
    ours, theirs = np.array(scores).T
    resampled = np.random.default_rng(0).choice(ours - theirs, (_RESAMPLES, len(scores)))
    return {
        "group": group,
        "cases": len(scores),
        "tiecast": float(ours.mean()),
        "baseline": float(theirs.mean()),
        "ratio": float(ours.mean() / theirs.mean()) if theirs.any() else None,
        "interval": np.quantile(resampled.mean(axis=1), [0.025, 0.975]).tolist(),
    }
