"""Joins topics that have split one subject between them."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_SAME_SUBJECT = 0.7


def merge_topics(
    counts: sparse.csr_array, usage: sparse.csr_array, target: int | None
) -> NDArray[np.int64]:
    """A new number for each topic, given documents x terms `counts` and x topics `usage`.

    Topics are compared by the words around the documents that use them. Two halves of a subject
    agree in those even where they share no word themselves. The closest pair is joined until
    `target` topics are left, or, without a target, until no pair is close.

    >>> counts = sparse.csr_array([[2, 2, 0], [2, 2, 0], [0, 0, 4]])
    >>> merge_topics(counts, sparse.csr_array([[2, 0, 2], [2, 0, 2], [0, 4, 0]]), None)
    array([0, 1, 0])
    """
    contexts = _contexts(counts, usage)
    products = contexts @ contexts.T
    groups = np.arange(usage.shape[1])
    while len(living := np.unique(groups)) > (target or 1):
        lengths = np.sqrt(products.diagonal()[living])
        outer = np.outer(lengths, lengths)
        # An empty topic is close to every other, and so goes first.
        cosines = np.divide(
            products[np.ix_(living, living)], outer, out=np.full_like(outer, 2), where=outer > 0
        )
        np.fill_diagonal(cosines, -1)
        if target is None and cosines.max() < _SAME_SUBJECT:
            break
        kept, joined = living[list(divmod(cosines.argmax(), len(living)))]
        groups[groups == joined] = kept
        products[kept] += products[joined]
        products[:, kept] += products[:, joined]
    return np.unique(groups, return_inverse=True)[1]


def _contexts(counts: sparse.csr_array, usage: sparse.csr_array) -> NDArray[np.float64]:
    """Topics x terms: where a walk ends that goes from topic to document, word, document, word."""
    rarity = np.log1p(counts.shape[0] / np.maximum(counts.count_nonzero(axis=0), 1))
    steps = _as_shares(counts @ sparse.diags_array(rarity))
    traffic = np.maximum(steps.sum(axis=0), 1e-12)[:, None]
    first = (steps.T @ _as_shares(usage)).toarray() / traffic
    return np.asarray((steps.T @ (steps @ first) / np.sqrt(traffic)).T)


def _as_shares(rows: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / rows.sum(axis=1)) @ rows
