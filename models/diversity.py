"""A person's top interests: strong, and unlike each other (Wen and Lin, section 4.1)."""

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array, Floats, Indices
from tiecast.models.compiled import kernel

TOP = 10


def diverse_top(vectors: Array, similarity: Array, count: int = TOP) -> Indices:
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


def strongest(vectors: Array, count: int) -> tuple[Indices, Floats]:
    """Each row's greatest positive entries, as columns and values; then -1 and 0."""
    best, scores = np.full((len(vectors), count), -1), np.zeros((len(vectors), count))
    _rank_dense(np.ascontiguousarray(vectors), best, scores)
    return best, scores


def strongest_over_floor(
    rows: sparse.csr_array, heights: Floats, floor: Floats
) -> tuple[Indices, Floats]:
    """The top ten of `rows + outer(heights, floor)`, at the cost of the sparse part.

    >>> strongest_over_floor(sparse.csr_array([[0, 0, 3.0]]), np.ones(1), np.array([0, 2.0, 1]))[1]
    array([[4., 2., 0., 0., 0., 0., 0., 0., 0., 0.]])
    """
    best, scores = np.full((len(heights), TOP), -1), np.zeros((len(heights), TOP))
    highest = strongest(floor[None], TOP)[0][0]
    bounds, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False)
    values = rows.data.astype(float, copy=False)
    _rank_sparse(bounds, columns, values, heights, floor, highest[highest >= 0], best, scores)
    return best, scores


@kernel()
def _insert(column: int, value: float, best: Array, scores: Array) -> float:
    """Put an entry into a top list, behind its equals, and return the list's new least score."""
    place = len(best) - 1
    while place > 0 and scores[place - 1] < value:
        scores[place], best[place] = scores[place - 1], best[place - 1]
        place -= 1
    scores[place], best[place] = value, column
    return float(scores[-1])


@kernel()
def _rank_dense(values: Array, best: Array, scores: Array) -> None:
    for row in range(len(values)):
        least = 0.0
        for column in range(values.shape[1]):
            if values[row, column] > least:
                least = _insert(column, np.float64(values[row, column]), best[row], scores[row])


@kernel()
def _rank_sparse(
    bounds: Array,
    columns: Array,
    values: Array,
    heights: Array,
    floor: Array,
    highest: Array,
    best: Array,
    scores: Array,
) -> None:
    for row, height in enumerate(heights):
        least = 0.0
        for slot in range(bounds[row], bounds[row + 1]):
            value = values[slot] + height * floor[columns[slot]]
            if value > least:
                least = _insert(int(columns[slot]), value, best[row], scores[row])
        for column in highest:
            if height * floor[column] > least and column not in best[row]:
                least = _insert(column, height * floor[column], best[row], scores[row])


@kernel()
def _choose(candidates: Array, gains: Array, similarity: Array, chosen: Array) -> None:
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
