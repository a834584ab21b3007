"""Joins topics that have split one subject between them."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_SAME_SUBJECT = 0.72
_SCRAP = 0.5  # documents' worth of words
_RETURNS_REMOVED = 0.8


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
    shares = _as_shares(usage).toarray()
    contexts, documents = _contexts(counts, shares), shares.sum(axis=0)
    products = contexts @ contexts.T
    groups = np.arange(usage.shape[1])
    while len(living := np.unique(groups)) > (target or 1):
        lengths = np.sqrt(np.maximum(products.diagonal()[living], 1e-300))
        closeness = products[np.ix_(living, living)] / lengths / lengths[:, None]
        closeness += documents[living] < _SCRAP  # a scrap goes first, to its nearest topic
        np.fill_diagonal(closeness, -1)
        if target is None and closeness.max() < _SAME_SUBJECT:
            break
        kept, joined = living[list(divmod(closeness.argmax(), len(living)))]
        groups[groups == joined] = kept
        documents[kept] += documents[joined]
        products[kept] += products[joined]
        products[:, kept] += products[:, joined]
    return np.unique(groups, return_inverse=True)[1]


def _contexts(counts: sparse.csr_array, shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """Topics x terms: where a walk ends that goes from topic to document, word, document, word."""
    rarity = np.log((counts.shape[0] + 0.1) / np.maximum(counts.count_nonzero(axis=0), 1))
    steps = _as_shares(counts @ sparse.diags_array(rarity))
    traffic = np.maximum(steps.sum(axis=0), 1e-12)[:, None]
    # In a small corpus most walks would only come back to the document that they left.
    returning = _RETURNS_REMOVED * steps.power(2) @ (1 / traffic)
    reached = (steps @ (steps.T @ shares / traffic) - returning * shares) / (1 - returning)
    return np.asarray((steps.T @ reached / np.sqrt(traffic)).T)


def _as_shares(rows: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / rows.sum(axis=1)) @ rows
