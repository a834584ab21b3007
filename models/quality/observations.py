"""What is known of one kind of interest, and how an inference of it is measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array, Floats, Indices, Mask
from tiecast.models.diversity import TOP, diverse_top, strongest
from tiecast.models.own import MAIL, SOURCES, OwnInterests
from tiecast.models.propagation.methods import Method, passed_on
from tiecast.models.propagation.propagation import Own, Propagation
from tiecast.models.quality.measures import closeness, precision_at_k

_LEAST_DOCUMENTS = 5


@dataclass(frozen=True)
class Measure:
    """Topics have a `similarity` and are measured by C; declared terms, by precision at k.

    >>> truth = Truth(Measure(), sparse.csr_array([[1.0, 0], [0, 1]]))
    >>> truth.qualities(truth.measure.top(np.array([[0.9, 0.1], [0.9, 0.1]])))
    array([1., 0.])
    """

    similarity: Array | None = None

    def top(self, vectors: Array) -> Indices:
        """What a profile would list, for rows that sum to 1."""
        if self.similarity is None:
            return strongest(vectors, TOP)[0]
        return diverse_top(vectors, self.similarity)

    def are_active(self, interests: Indices, documents: Floats) -> Mask:
        """Whose own vector is good enough to measure an inference against.

        That takes one declared term, or five documents and ten topics (a quarter of a small model).
        """
        if self.similarity is None:
            return interests > 0
        least_topics = min(TOP, -(-len(self.similarity) // 4))
        return (documents >= _LEAST_DOCUMENTS) & (interests >= least_topics)


@dataclass(frozen=True)
class Truth:
    """The own interests of some people, against which inferences for them are measured."""

    measure: Measure
    vectors: sparse.csr_array

    @cached_property
    def top(self) -> Indices:
        return self.measure.top(self.vectors.toarray())

    def qualities(self, top: Indices, rows: Indices | slice = slice(None)) -> Floats:
        """The quality of a list for each of these people, or for some rows of them."""
        if self.measure.similarity is None:
            return precision_at_k(top, self.vectors[rows])
        return closeness(top, self.top[rows], self.measure.similarity)


@dataclass(frozen=True)
class Observations:
    """Everyone's topics, or everyone's declared terms.

    >>> terms = Observations.of_terms(sparse.csr_array([[1.0, 0], [0, 1], [0, 0]]))
    >>> terms.without(np.array([True, False, False])).active
    array([False,  True, False])
    """

    vectors: sparse.csr_array
    evidence: Floats  # words, or declared terms
    active: Mask
    measure: Measure
    mailed: Floats | None = None  # the share of each vector that comes from messages

    @classmethod
    def of_topics(
        cls, own: OwnInterests, similarity: Array, sources: Sequence[int] = SOURCES
    ) -> "Observations":
        vectors, measure = own.vectors(sources), Measure(similarity)
        active = measure.are_active(np.diff(vectors.indptr), own.documents[:, sources].sum(axis=1))
        return cls(vectors, own.words(sources), active, measure, mailed_shares(own, sources))

    @classmethod
    def of_terms(cls, declared: sparse.csr_array) -> "Observations":
        counts = np.diff(declared.indptr).astype(np.float64)
        return cls(declared.astype(np.float64), counts, counts > 0, Measure())

    @property
    def are_terms(self) -> bool:
        return self.measure.similarity is None

    def propagation(self, method: Method, counts: sparse.csr_array) -> Propagation:
        """As the service spreads them. `counts` is `both_ways(sent)`."""
        passed = None
        if self.mailed is not None:
            passed = passed_on(self.vectors, self.mailed, method.standing(counts))
        return Propagation.over(method, counts, Own(self.vectors, self.evidence, passed))

    def without(self, hidden: Mask) -> "Observations":
        """As if the hidden people had never written or declared anything."""
        vectors = self.vectors.copy()
        vectors.data[np.repeat(hidden, np.diff(vectors.indptr))] = 0
        vectors.eliminate_zeros()
        evidence = np.where(hidden, 0, self.evidence)
        return replace(self, vectors=vectors, evidence=evidence, active=self.active & ~hidden)

    def truth_of(self, people: Indices) -> Truth:
        return Truth(self.measure, self.vectors[people])


def mailed_shares(own: OwnInterests, sources: Sequence[int] = SOURCES) -> Floats:
    """The share of each person's documents that are messages."""
    documents = own.documents * np.isin(SOURCES, sources)
    return np.asarray(documents[:, MAIL] / np.maximum(documents.sum(axis=1), 1e-300))


def sample_of(eligible: Mask, limit: int) -> Indices:
    """Up to `limit` eligible people, sorted. Each one's place in the draw is fixed beforehand."""
    order = np.random.default_rng(1).permutation(len(eligible))
    return np.sort(order[eligible[order]][:limit])
