"""Banners, footers and signatures, learned from repetition and taken out of bags.

A passage that recurs word for word leaves the same pairs in every document that has it. So a
passage is a set of pairs that occur together, in documents that otherwise differ.
"""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.arrays import Indices
from tiecast.models.text.bags import Bags
from tiecast.models.text.spellings import find_sorted

_LEAST_DOCUMENTS = 8
_LEAST_PAIRS = 3
_TOGETHER = 0.7  # the Jaccard overlap of two pairs' documents
_IN_NEARLY_ALL = 0.85
_LEAST_OTHER_WORDS = 3
# Versions of one text, such as a patch, share passages too. But their other words overlap more than
# this, they are fewer, and they share more words than a signature has.
_UNRELATED, _MORE_THAN_VERSIONS, _SIGNATURE = 0.15, 50, 15
_MOST_PAIRS_COMPARED = 20_000_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Passage(msgspec.Struct, frozen=True, array_like=True):
    """Hashes only, since a signature is one person's words."""

    pairs: list[int]
    words: list[int]


class Boilerplate:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._pairs, self._pair_passages = _incidence([one.pairs for one in passages])
        self._words, by_word = _incidence([one.words for one in passages])
        self._passage_words = sparse.csr_array(by_word.T)
        self._needed = np.array([max(2, len(one.pairs) / 2) for one in passages])

    def uses(self, bags: Bags) -> sparse.csr_array:
        """Documents x passages: a document has a passage if it has half of its pairs."""
        columns = find_sorted(self._pairs, _pair_hashes(bags))
        rows = bags.rows[bags.pairs[0]][columns >= 0]
        uses = _ones(rows, columns[columns >= 0], (len(bags), len(self._pairs)))
        uses = uses @ self._pair_passages
        uses.data = (uses.data >= self._needed[uses.indices]).astype(np.int64)
        uses.eliminate_zeros()
        return uses

    def removed_from(self, bags: Bags) -> Bags:
        """With one use less of each word of each passage that a document has."""
        if not len(self._needed) or not (uses := self.uses(bags)).nnz:
            return bags
        entries = np.flatnonzero(np.diff(uses.indptr)[bags.rows])
        columns = find_sorted(self._words, bags.spellings.hashes[bags.words[entries]])
        entries, columns = entries[columns >= 0], columns[columns >= 0]
        listed = (uses @ self._passage_words).sorted_indices()
        repeats = bags.repeats.copy()
        repeats[entries] -= listed[bags.rows[entries], columns] > 0
        return replace(bags, repeats=repeats).without_entries(repeats <= 0)


def find_passages(bags: Bags) -> list[Passage]:
    from scipy.sparse.csgraph import connected_components

    hashes, columns, counts = np.unique(_pair_hashes(bags), False, True, True)
    has_pair = _ones(bags.rows[bags.pairs[0]], columns, (len(bags), len(hashes)))
    common = np.flatnonzero(counts >= _LEAST_DOCUMENTS)
    has_pair, hashes = has_pair[:, common], hashes[common]
    # Comparing is quadratic in a document's pairs, so the longest documents may be left out.
    lengths = np.diff(has_pair.indptr).astype(np.int64)
    order = np.argsort(lengths, kind="stable")
    has_pair = has_pair[order[np.cumsum(lengths[order] ** 2) <= _MOST_PAIRS_COMPARED]]
    both, alone = (has_pair.T @ has_pair).tocoo(), has_pair.sum(axis=0)
    either = alone[both.row] + alone[both.col] - both.data
    linked = (both.data >= _TOGETHER * either) & (both.data >= _LEAST_DOCUMENTS)
    groups = connected_components(_ones(both.row[linked], both.col[linked], both.shape))[1]
    large = np.flatnonzero(np.bincount(groups) >= _LEAST_PAIRS)
    return _with_words([hashes[groups == group].tolist() for group in large], bags)


def _with_words(groups: list[list[int]], bags: Bags) -> list[Passage]:
    """The words that nearly always come with each group of pairs, unless they are all there is."""
    users = sparse.csr_array(Boilerplate([Passage(pairs, []) for pairs in groups]).uses(bags).T)
    has_word = _ones(bags.rows, bags.words, (len(bags), len(bags.spellings.words)))
    shared, lengths = users @ has_word, np.diff(bags.bounds)
    passages = []
    for number, pairs in enumerate(groups):
        documents = users.indices[slice(*users.indptr[number : number + 2])]
        span = slice(*shared.indptr[number : number + 2])
        is_shared = shared.data[span] >= _IN_NEARLY_ALL * len(documents)
        words = shared.indices[span][is_shared]
        if len(documents) < 2 or np.median(lengths[documents]) - len(words) < _LEAST_OTHER_WORDS:
            continue
        # How much of one document's other words is in another.
        others = shared.data[span][~is_shared]
        overlap = others @ (others - 1) / others.sum() / (len(documents) - 1)
        if (
            overlap <= _UNRELATED
            or len(documents) >= _MORE_THAN_VERSIONS
            or len(words) <= _SIGNATURE
        ):
            passages.append(Passage(pairs, sorted(bags.spellings.hashes[words].tolist())))
    return passages


def _pair_hashes(bags: Bags) -> NDArray[np.uint64]:
    first, second = (bags.spellings.hashes[bags.words[entries]] for entries in bags.pairs)
    return first * _MIXER + second


def _incidence(lists: list[list[int]]) -> tuple[NDArray[np.uint64], sparse.csr_array]:
    """The hashes in order, and hashes x lists."""
    flat = np.array([one for hashes in lists for one in hashes], np.uint64)
    hashes, rows = np.unique(flat, return_inverse=True)
    columns = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    return hashes, _ones(rows, columns, (len(hashes), len(lists)))


def _ones(rows: Indices, columns: NDArray[np.integer], shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape)
