"""Evens out a corpus, so that no form letter or long newsletter buys topics of its own."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_MIN_HASHES = 3
_MOST_REPEATS = 8
_SHORTEST_CUT, _LONGEST_CUT = 60, 1_000  # words
_LEAST_SHARE, _MOST_COPIES = 0.1, 20


def as_shares(rows: sparse.csr_array) -> sparse.csr_array:
    """Each row divided by its sum."""
    return sparse.diags_array(1 / np.maximum(rows.sum(axis=1), 1e-300)) @ rows


def balance(
    counts: sparse.csr_array, private: NDArray[np.bool_], wanted: NDArray[np.bool_], words: int
) -> sparse.csr_array:
    """`thin` mail and public documents apart, and repeat the lesser kind if it would be drowned.

    A few bookmarks weigh as much in a person's interests as all their mail, so they need topics.
    """
    sizes = counts.sum(axis=1)
    lesser = private if sizes[private].sum() < sizes[~private].sum() else ~private
    if not sizes[lesser].any():
        return thin(counts, wanted, words)
    few = thin(counts[lesser], wanted[lesser], words // 2)
    many = thin(counts[~lesser], wanted[~lesser], words - few.sum())
    copies = np.clip(int(_LEAST_SHARE * many.sum() / few.sum()), 1, _MOST_COPIES)
    return sparse.vstack([many, *[few] * copies], format="csr")


def thin(counts: sparse.csr_array, wanted: NDArray[np.bool_], words: int) -> sparse.csr_array:
    """About `words` words at most, from the `wanted` rows of documents x terms `counts`.

    Of n near-copies, sqrt(n) stay. If the rest is too much, long documents are cut, and then
    documents are drawn at random. Every term keeps one use, whether its row was wanted or not.

    >>> counts = sparse.csr_array([[1, 1, 0]] * 4 + [[0, 0, 99]])
    >>> thin(counts, np.ones(5, bool), words=100).toarray().tolist()
    [[1, 1, 0], [1, 1, 0], [0, 0, 8]]
    """
    random = np.random.default_rng(0)
    rows = random.permutation(np.flatnonzero(np.diff(counts.indptr)))
    rows = rows[np.argsort(~wanted[rows], kind="stable")]
    counts = counts[rows]
    counts.data = np.minimum(counts.data, _MOST_REPEATS)
    chosen = wanted[rows] & _few_of_each_kind(counts, random)

    lengths = counts.sum(axis=1)
    cut = _LONGEST_CUT
    while cut > _SHORTEST_CUT and np.minimum(lengths[chosen], cut).sum() > words:
        cut = max(cut * 3 // 4, _SHORTEST_CUT)
    chosen &= np.cumsum(np.minimum(lengths, cut) * chosen) <= words

    widths = np.diff(counts.indptr)
    chances = np.minimum(cut / lengths, 1.0)
    counts.data = random.binomial(counts.data, np.repeat(chances, widths))
    uses = np.bincount(counts.indices, counts.data * np.repeat(chosen, widths))
    firsts = np.unique(counts.indices, return_index=True)[1]
    rescued = firsts[uses[counts.indices[firsts]] == 0]
    counts.data[rescued] = np.maximum(counts.data[rescued], 1)
    chosen[np.searchsorted(counts.indptr, rescued, "right") - 1] = True
    counts.eliminate_zeros()
    kept = np.flatnonzero(chosen & (np.diff(counts.indptr) > 0))
    return counts[kept[np.argsort(rows[kept])]]


def _few_of_each_kind(counts: sparse.csr_array, random: np.random.Generator) -> NDArray[np.bool_]:
    """Two documents whose terms overlap by J (Jaccard) are of one kind with probability J ** 3."""
    hashes = random.integers(1 << 60, size=(_MIN_HASHES, counts.shape[1]))
    kinds = np.sum([np.minimum.reduceat(h[counts.indices], counts.indptr[:-1]) for h in hashes], 0)
    order = np.argsort(kinds, kind="stable")
    first, beyond = (
        np.searchsorted(kinds[order], kinds[order], side) for side in ("left", "right")
    )
    few = np.empty(len(kinds), np.bool_)
    few[order] = (np.arange(len(kinds)) - first) ** 2 < beyond - first
    return few
