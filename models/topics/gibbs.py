"""Collapsed Gibbs sampling for LDA (Griffiths and Steyvers, 2004): where gensim starts from.

A token takes topic k in proportion to (n_dk + alpha) (n_wk + beta) / (n_k + V beta). Tokens are
visited word by word, so the second factor is one array that changes in two places a step, and the
part without alpha is a sum over only the few topics of the token's document.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.compiled import kernel


class GibbsSampler:
    """Gives every token of documents x terms `counts` a topic.

    >>> counts = sparse.csr_array([[5, 5, 0], [0, 0, 9]])
    >>> sampler = GibbsSampler(counts, topics=2, seed=0)
    >>> for _ in range(20):
    ...     sampler.sweep(alpha=0.01, beta=0.01)
    >>> sorted(sampler.term_counts().toarray().T.tolist())
    [[0, 0, 9], [5, 5, 0]]
    """

    def __init__(self, counts: sparse.csr_array, topics: int, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        by_term = counts.tocsc()
        self._documents = np.repeat(by_term.indices, by_term.data).astype(np.uint32)
        self._term_bounds = np.concatenate([[0], np.cumsum(by_term.sum(axis=0))]).astype(np.int64)
        self._lengths = counts.sum(axis=1)
        # Whole documents start in one topic, which keeps their lists short from the first sweep.
        self._topics = self._documents
        self.relabel(self._random.permutation(counts.shape[0]) % topics, topics)

    def relabel(self, labels: NDArray[np.int64], topics: int) -> None:
        """Move each topic k's tokens to topic `labels[k]`, one of `topics`."""
        self.size = topics
        self._topics = labels[self._topics].astype(np.uint32)
        # A document's list has room for a (topic, tokens) pair per token; spans give its used part.
        used = self.document_counts()
        starts, widths = np.cumsum(self._lengths) - self._lengths, np.diff(used.indptr)
        self._spans = np.column_stack([starts, starts + widths]).astype(np.uint32)
        self._lists = np.zeros((len(self._topics), 2), np.uint16)
        places = np.repeat(starts - used.indptr[:-1], widths) + np.arange(used.nnz)
        self._lists[places] = np.column_stack([used.indices, used.data])

    def sweep(self, alpha: float, beta: float) -> None:
        """Draw every token's topic anew."""
        smoothing = beta * (len(self._term_bounds) - 1)
        totals = np.bincount(self._topics, minlength=self.size).astype(np.float64) + smoothing
        _sweep(
            *(self._term_bounds, self._documents, self._topics, self._spans, self._lists),
            *(totals, np.zeros((3, self.size)), self._random.random(len(self._topics))),
            *(alpha, beta),
        )

    def document_counts(self) -> sparse.csr_array:
        """Documents x topics."""
        ones = np.ones(len(self._topics), np.int64)
        shape = (len(self._lengths), self.size)
        return sparse.csr_array((ones, (self._documents, self._topics)), shape)

    def term_counts(self) -> sparse.csr_array:
        """Terms x topics."""
        shape = (len(self._term_bounds) - 1, self.size)
        ones = np.ones(len(self._topics), np.int64)
        counts = sparse.csr_array((ones, self._topics, self._term_bounds), shape, copy=True)
        counts.sum_duplicates()
        return counts


@kernel(error_model="numpy")
def _sweep(
    term_bounds: NDArray[np.int64],
    documents: NDArray[np.uint32],
    topics: NDArray[np.uint32],
    spans: NDArray[np.uint32],
    lists: NDArray[np.uint16],
    totals: NDArray[np.float64],
    scratch: NDArray[np.float64],
    draws: NDArray[np.float64],
    alpha: float,
    beta: float,
) -> None:
    uses, chances, running = scratch[0], scratch[1], scratch[2]
    for term in range(len(term_bounds) - 1):
        first, last = term_bounds[term], term_bounds[term + 1]
        for topic in range(len(totals)):
            uses[topic] = beta
        for token in range(first, last):
            uses[topics[token]] += 1
        all_chances = 0.0
        for topic in range(len(totals)):
            chances[topic] = uses[topic] / totals[topic]
            all_chances += chances[topic]

        for token in range(first, last):
            old, document = np.int64(topics[token]), documents[token]
            uses[old] -= 1
            totals[old] -= 1
            chance = uses[old] / totals[old]
            all_chances += chance - chances[old]
            chances[old] = chance

            start, end = np.int64(spans[document, 0]), np.int64(spans[document, 1])
            own, old_place = 0.0, start
            for at in range(start, end):
                is_old = lists[at, 0] == old
                old_place = np.int64(at) if is_old else old_place
                own += (lists[at, 1] - is_old) * chances[lists[at, 0]]
                running[at - start] = own

            draw = draws[token] * (own + alpha * all_chances)
            place = start
            if draw < own:
                for index in range(end - start):
                    place += running[index] <= draw
                new = np.int64(lists[place, 0])
            else:
                draw, new = (draw - own) / alpha - chances[0], np.int64(0)
                while draw > 0 and new < len(totals) - 1:
                    new += 1
                    draw -= chances[new]
                while place < end and lists[place, 0] != new:
                    place += 1

            if new != old:
                topics[token] = new
                lists[old_place, 1] -= 1
                if place < end:
                    lists[place, 1] += 1
                    if not lists[old_place, 1]:
                        end -= 1
                        lists[old_place, 0], lists[old_place, 1] = lists[end, 0], lists[end, 1]
                elif lists[old_place, 1]:
                    lists[end, 0], lists[end, 1] = new, 1
                    end += 1
                else:
                    lists[old_place, 0], lists[old_place, 1] = new, 1
                spans[document, 1] = end
            uses[new] += 1
            totals[new] += 1
            chance = uses[new] / totals[new]
            all_chances += chance - chances[new]
            chances[new] = chance
