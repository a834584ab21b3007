"""Measures of an inference, one value a person (Wen and Lin, sections 5.3 and 5.4)."""

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array, Floats, Indices, Mask
from tiecast.models.diversity import TOP


def closeness(inferred_top: Indices, own_top: Indices, similarity: Array) -> Floats:
    """C = 1/N sum over the inferred topics t of the greatest cos(t, t') among the own topics t'.

    Both lists are strongest first, and padded with -1. N is the number of own topics: ten, unless
    the model is small. A shorter list gains nothing, and a longer one is cut to N.

    >>> similarity = np.array([[1, 0.5, 0], [0.5, 1, 0], [0, 0, 1]])
    >>> closeness(np.array([[1, 2], [2, -1]]), np.array([[0, 2], [0, 2]]), similarity)
    array([0.75, 0.5 ])
    """
    cosines = similarity[inferred_top[:, :, None], own_top[:, None, :]]
    known = own_top >= 0
    nearest = (cosines * known[:, None, :]).max(axis=2) * (known & (inferred_top >= 0))
    return np.asarray(nearest.sum(axis=1) / np.maximum(known.sum(axis=1), 1), np.float64)


def precision_at_k(ranked: Indices, declared: sparse.csr_array) -> Floats:
    """The share of the first k ranked terms that a person declared; k is their count, up to ten.

    >>> precision_at_k(np.array([[2, 1, 0]]), sparse.csr_array([[1, 0, 1]]))
    array([0.5])
    """
    k = np.minimum(np.diff(declared.indptr), TOP)
    hits = _hits(ranked, declared) & (np.arange(ranked.shape[1]) < k[:, None])
    return np.asarray(hits.sum(axis=1) / np.maximum(k, 1))


def precision_and_recall(inferred: Floats, declared: sparse.csr_array) -> tuple[Floats, Floats]:
    """Equation 6: Qp and Qr of all the terms that have a positive weight.

    >>> precision_and_recall(np.array([[0.5, 0.3, 0.1, 0.1]]), sparse.csr_array([[1, 0, 0, 0]]))
    (array([0.25]), array([1.]))
    """
    offered = inferred > 0
    found = declared.multiply(offered).sum(axis=1)
    wanted = np.diff(declared.indptr)
    return found / np.maximum(offered.sum(axis=1), 1), found / np.maximum(wanted, 1)


def standard_error(values: Floats) -> float:
    """Of their mean."""
    return float(values.std() / len(values) ** 0.5)


def _hits(ranked: Indices, declared: sparse.csr_array) -> Mask:
    width = declared.shape[1]
    rows, columns = declared.nonzero()
    cells = np.arange(len(ranked))[:, None] * width + ranked
    return np.asarray(np.isin(cells, rows.astype(np.int64) * width + columns) & (ranked >= 0))
