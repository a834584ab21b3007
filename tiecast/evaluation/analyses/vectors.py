"""The vector space model: a row for each document, a column for each term."""

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array


def row_sizes(matrix: sparse.csr_array) -> Array:
    return np.diff(np.asarray(matrix.indptr))


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """The slides' tf weights: each row over its length."""
    matrix = matrix.astype(np.float64)
    matrix.eliminate_zeros()
    matrix.data /= np.sqrt(matrix.power(2).sum(axis=1)).repeat(row_sizes(matrix))
    return matrix


def tf_idf(counts: sparse.csr_array) -> sparse.csr_array:
    """`f * log(d / D)`, over the row's length. Empty rows are not documents.

    >>> tf_idf(sparse.csr_array([[1, 1, 0, 1], [1, 0, 2, 1]])).toarray().tolist()
    [[0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]
    """
    weights = counts.astype(np.float64)
    documents = np.count_nonzero(row_sizes(counts))
    weights.data *= np.log(documents / np.bincount(weights.indices)[weights.indices])
    return unit_rows(weights)


def strongest(weights: sparse.csr_array, count: int, order: Array) -> sparse.csr_array:
    """1 at each row's `count` greatest weights. `order` ranks the columns for equal weights.

    >>> strongest(sparse.csr_array([[2, 5, 2]]), 2, np.array([9, 9, 0])).toarray().tolist()
    [[0, 1, 1]]
    """
    rows = np.arange(weights.shape[0]).repeat(row_sizes(weights))
    ranked = np.lexsort((order[weights.indices], -weights.data, rows))
    kept = np.arange(len(rows)) - weights.indptr[rows] < count
    places = rows[kept], weights.indices[ranked[kept]]
    return sparse.csr_array((np.ones(len(places[0]), np.int32), places), weights.shape)
