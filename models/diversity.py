"""A person's top interests: strong, and unlike each other (Wen and Lin, section 4.1)."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

TOP = 10


def diverse_top(
    vectors: NDArray[Any], similarity: NDArray[Any], count: int = TOP
) -> NDArray[np.int64]:
    """For each row that sums to 1, its top N topics, strongest first; -1 where it has fewer.

    Greedy on sum(s_j) / N - sum(cos(t_j, t_k)) / N^2, among the row's 2N strongest topics.

    >>> twins = np.array([[1, 0.9, 0], [0.9, 1, 0], [0, 0, 1]])
    >>> diverse_top(np.array([[0.5, 0.3, 0.2], [0, 1, 0]]), twins, count=2)
    array([[ 0,  2],
           [ 1, -1]])
    """
    candidates, scores = strongest(vectors, 2 * count)
    chosen = np.full((len(vectors), count), -1)
    _choose(candidates, scores, np.ascontiguousarray(similarity, np.float32), chosen)
    return chosen


def strongest(vectors: NDArray[Any], count: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Each row's greatest positive entries, as columns and values; then -1 and 0."""
    best, scores = np.full((len(vectors), count), -1), np.zeros((len(vectors), count))
    keep_strongest(
        np.ascontiguousarray(vectors, np.float64), np.arange(vectors.shape[1]), best, scores
    )
    return best, scores


@njit(cache=True, nogil=True)
def keep_strongest(
    values: NDArray[Any], columns: NDArray[Any], best: NDArray[Any], scores: NDArray[Any]
) -> None:
    """Merge more columns into each row's running top list. The earlier of equals stays ahead."""
    last = best.shape[1] - 1
    for row in range(len(values)):
        least = scores[row, last]
        for index in range(len(columns)):
            value = values[row, index]
            if value > least:
                place = last
                while place > 0 and scores[row, place - 1] < value:
                    scores[row, place] = scores[row, place - 1]
                    best[row, place] = best[row, place - 1]
                    place -= 1
                scores[row, place], best[row, place] = value, columns[index]
                least = scores[row, last]


@njit(cache=True, nogil=True)
def _choose(
    candidates: NDArray[Any], gains: NDArray[Any], similarity: NDArray[Any], chosen: NDArray[Any]
) -> None:
    count, offered = chosen.shape[1], candidates.shape[1]
    taken = -1e9
    for row in range(len(candidates)):
        size = offered
        while size > 0 and candidates[row, size - 1] < 0:
            size -= 1
        for _ in range(count if count < size else size):
            best = 0
            for index in range(size):
                if gains[row, index] > gains[row, best]:
                    best = index
            gains[row, best] = taken
            cosines = similarity[candidates[row, best]]
            for index in range(size):
                gains[row, index] -= 2 / count * cosines[candidates[row, index]]
        place = 0
        for index in range(size):
            if gains[row, index] < taken / 2:
                chosen[row, place] = candidates[row, index]
                place += 1
