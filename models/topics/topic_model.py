"""A trained LDA model: its topics, their keywords, and the weights that it gives a document."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.text.bags import Bags
from tiecast.models.topics.inference import SCALE, Inference, infer
from tiecast.models.topics.labels import choose_labels
from tiecast.models.topics.vocabulary import Vocabulary

__all__ = ["SCALE", "Inference", "TopicModel"]

_TOPICS_PER_TERM = 8


class TopicModel:
    """Topics as `counts`, terms x topics: how often training gave each term to each topic.

    >>> from tiecast.models.text.lexicon import Document, Lexicon
    >>> model = TopicModel(["gas", "golf", "pipeline"], sparse.csr_array([[6, 0], [0, 5], [2, 0]]))
    >>> model.label(0), model.keywords(0, 20)
    ('gas, pipeline', [('gas', 0.75), ('pipeline', 0.25)])
    >>> bags = Lexicon().read([Document(body="Golf by the gas pipelines")])
    >>> model.infer(bags).weights.toarray() / SCALE
    array([[2., 1.]])
    """

    def __init__(self, words: Sequence[str], counts: sparse.csr_array, prior: float = 0.05) -> None:
        self.words = list(words)
        self.counts = sparse.csr_array(counts, dtype=np.float32)
        self.prior = prior  # alpha, the same for every topic
        self.size: int = counts.shape[1]

    def infer(self, bags: Bags) -> Inference:
        """Each document's topic weights, which add up to its known words, and its fit."""
        return self.infer_counts(self.vocabulary.count(bags), bags.sizes)

    def infer_counts(self, counts: sparse.csr_array, sizes: NDArray[np.int64]) -> Inference:
        return infer(counts, sizes, self._likelihoods, self.prior)

    def keywords(self, topic: int, count: int) -> list[tuple[str, float]]:
        """The topic's likeliest words, with their probabilities."""
        row = slice(*self.probabilities.indptr[topic : topic + 2])
        terms, chances = self.probabilities.indices[row], self.probabilities.data[row]
        best = np.argsort(-chances, kind="stable")[:count]
        return [(self.words[terms[at]], float(chances[at])) for at in best]

    def label(self, topic: int) -> str:
        return self._labels[topic]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    @cached_property
    def probabilities(self) -> sparse.csr_array:
        """Topics x terms: p(term | topic)."""
        rows = sparse.csr_array(self.counts.T, dtype=np.float64)
        rows.data /= np.repeat(rows.sum(axis=1), np.diff(rows.indptr))
        return rows

    @cached_property
    def directions(self) -> sparse.csr_array:
        """`probabilities` with rows of length 1."""
        rows = self.probabilities.copy()
        rows.data /= np.repeat(np.sqrt(rows.power(2).sum(axis=1)), np.diff(rows.indptr))
        return rows

    @cached_property
    def similarity(self) -> NDArray[np.float64]:
        """Topics x topics: the cosine of their word distributions."""
        cosines = np.minimum((self.directions @ self.directions.T).toarray(), 1.0)
        np.fill_diagonal(cosines, 1.0)
        return np.asarray(cosines)

    @cached_property
    def _labels(self) -> list[str]:
        return choose_labels(self.words, self.probabilities, self.counts.sum(axis=1))

    @cached_property
    def _likelihoods(self) -> sparse.csr_array:
        """Terms x topics: p(term | topic), for the topics that use each term most."""
        counts = self.counts
        lengths = np.diff(counts.indptr)
        order = np.lexsort((-counts.data, np.repeat(np.arange(len(lengths)), lengths)))
        ranks = np.arange(counts.nnz) - np.repeat(counts.indptr[:-1], lengths)
        kept = order[ranks < _TOPICS_PER_TERM]
        topics = counts.indices[kept].astype(np.int32)
        bounds = np.concatenate([[0], np.cumsum(np.minimum(lengths, _TOPICS_PER_TERM))])
        chances = counts.data[kept] / (counts.sum(axis=0)[topics] + 1)  # an idle topic stays so
        return sparse.csr_array((chances, topics, bounds.astype(np.int32)), counts.shape)
