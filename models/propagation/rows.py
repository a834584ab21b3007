"""Matrices whose rows can be replaced at the cost of those rows alone."""

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from tiecast.models.arrays import Array, Indices, grow_in_place, grown
from tiecast.models.propagation import kernels


def unique_below(numbers: Array, limit: int) -> tuple[Indices, Indices]:
    """`np.unique` with its inverse, for numbers below `limit`, without sorting.

    >>> unique_below(np.array([7, 2, 7]), 9)
    (array([2, 7]), array([1, 0, 1]))
    """
    present, places = np.zeros(limit, bool), np.empty(limit, np.int64)
    present[numbers] = True
    found = np.flatnonzero(present)
    places[found] = np.arange(len(found))
    return found, places[numbers]


class Rows:
    """Row i lies at starts[i]:ends[i]. One that changes size moves to the end of the arrays.

    >>> rows = Rows(sparse.csr_array([[1.0, 0], [0, 2]]))
    >>> rows.put(np.array([0]), sparse.csr_array([[3.0, 4]]))
    >>> rows.matrix().toarray()
    array([[3., 4.],
           [0., 2.]])
    """

    starts: Indices
    ends: Indices
    columns: NDArray[np.int32]
    values: Array
    size: int  # entries in all rows
    _used: int

    def __init__(self, matrix: sparse.csr_array) -> None:
        """Takes over the matrix's values."""
        self.width: int = matrix.shape[1]
        self._lay_out(matrix)

    def __len__(self) -> int:
        return len(self.starts)

    def grow(self, height: int, width: int) -> None:
        self.starts, self.ends = grown(self.starts, height), grown(self.ends, height)
        self.width = max(self.width, width)

    def sizes(self, rows: Array | slice = slice(None)) -> Indices:
        return self.ends[rows] - self.starts[rows]

    @property
    def arrays(self) -> tuple[Indices, Indices, NDArray[np.int32], Array]:
        return self.starts, self.ends, self.columns, self.values

    def take(self, rows: Indices) -> sparse.csr_array:
        slots, bounds = self.slots(rows)
        parts = self.values[slots], self.columns[slots], bounds.astype(np.int32)
        return sparse.csr_array(parts, shape=(len(rows), self.width))

    def matrix(self) -> sparse.csr_array:
        return self.take(np.arange(len(self)))

    def slots(self, rows: Indices) -> tuple[Indices, Indices]:
        """Where the rows' entries lie, one row after another, and where each row begins there."""
        sizes = self.sizes(rows)
        bounds = np.concatenate(([0], np.cumsum(sizes)))
        return np.repeat(self.starts[rows] - bounds[:-1], sizes) + np.arange(bounds[-1]), bounds

    def find(self, rows: Indices, columns: Indices) -> Indices:
        """Where each entry lies, or -1. Rows must be sorted by column."""
        slots = np.empty(len(rows), np.int64)
        kernels.find(self.starts, self.ends, self.columns, rows, columns, slots)
        return slots

    def weighed(self, weights: sparse.csr_array) -> sparse.csr_array:
        """`weights @ self`, at the cost of the rows that it names. Its rows are not sorted."""
        bounds = weights.indptr.astype(np.int64)
        terms = np.concatenate(([0], np.cumsum(self.sizes(weights.indices))))
        room = np.minimum(np.diff(terms[bounds]), self.width).sum() + 1
        left = bounds[:-1], bounds[1:], weights.indices.astype(np.int32), weights.data
        edges, columns, values = np.zeros_like(bounds), np.empty(room, np.int32), np.empty(room)
        product = edges[:-1], edges[1:], columns, values
        kernels.multiply(left, self.arrays, np.zeros(self.width), product)
        parts = values[: edges[-1]], columns[: edges[-1]], edges.astype(np.int32)
        return sparse.csr_array(parts, shape=(len(bounds) - 1, self.width))

    def put(self, rows: Indices, matrix: sparse.csr_array) -> None:
        """Replace distinct rows by those of the matrix."""
        sizes = np.diff(matrix.indptr)
        longer = sizes > self.sizes(rows)
        self.size += matrix.nnz - int(self.sizes(rows).sum())
        self.starts[rows[longer]] = self._used + np.cumsum(sizes[longer]) - sizes[longer]
        self.ends[rows] = self.starts[rows] + sizes
        self._used += int(sizes[longer].sum())
        self.values = grown(self.values, self._used, spare=0.5)
        self.columns = grown(self.columns, self._used, spare=0.5)
        slots, _ = self.slots(rows)
        self.values[slots], self.columns[slots] = matrix.data, matrix.indices
        if self._used > 2 * self.size + len(self):
            self._lay_out(self.matrix())

    def _lay_out(self, matrix: sparse.csr_array) -> None:
        self.starts = matrix.indptr[:-1].astype(np.int64)
        self.ends = matrix.indptr[1:].astype(np.int64)
        self.columns = matrix.indices.astype(np.int32)
        self.values = matrix.data
        self.size = self._used = matrix.nnz


class DenseRows:
    """Dense rows for only some people: person i's is `table[places[i]]`, or -1 for none."""

    def __init__(self, width: int, real: DTypeLike) -> None:
        self.table: Array = np.zeros((0, width), real)
        self.places: Array = np.zeros(0, np.int32)
        self._used = 0

    def grow(self, people: int) -> None:
        self.places = grown(self.places, people, -1)

    def place(self, people: Indices) -> Array:
        """The places of distinct people. Those who had none get one, whose row holds anything."""
        new = people[self.places[people] < 0]
        self.places[new] = np.arange(self._used, self._used + len(new))
        self._used += len(new)
        grow_in_place(self.table, self._used)
        return self.places[people]

    def clear(self) -> None:
        self.places[:], self._used = -1, 0
