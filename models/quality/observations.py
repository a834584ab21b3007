"""What is known of one kind of interest, and how an inference of it is marked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.diversity import TOP, diverse_top, strongest
from tiecast.models.own import SOURCES, OwnInterests
from tiecast.models.quality.measures import Floats, Indices, closeness, precision_at_k

Mask = NDArray[np.bool_]

LEAST_DOCUMENTS = 5


@dataclass(frozen=True)
class Observations:
    """Topics, marked by C, or declared terms, marked by precision at k. One row a person.

    >>> terms = Observations.of_terms(sparse.csr_array([[1.0, 0], [0, 1], [0, 0]]))
    >>> terms.marked(np.array([0, 1])).marks(terms.top(np.array([[0.9, 0.1], [0.9, 0.1]])))
    array([1., 0.])
    >>> terms.without(np.array([True, False, False])).active
    array([False,  True, False])
    """

    vectors: sparse.csr_array
    evidence: Floats  # words, or declared terms
    active: Mask  # whose own vector is good enough to mark an inference against
    similarity: NDArray[Any] | None = None  # of the topics; terms have none

    @classmethod
    def of_topics(
        cls, own: OwnInterests, similarity: NDArray[Any], sources: Sequence[int] = SOURCES
    ) -> "Observations":
        """Active people have five documents and ten topics, or a quarter of a small model's."""
        vectors = own.vectors(sources)
        documents = own.documents[:, sources].sum(axis=1)
        least_topics = min(TOP, -(-len(similarity) // 4))
        active = (documents >= LEAST_DOCUMENTS) & (np.diff(vectors.indptr) >= least_topics)
        return cls(vectors, own.words(sources), active, similarity)

    @classmethod
    def of_terms(cls, declared: sparse.csr_array) -> "Observations":
        counts = np.diff(declared.indptr).astype(np.float64)
        return cls(declared.astype(np.float64), counts, counts > 0)

    def without(self, hidden: Mask) -> "Observations":
        """As if the hidden people had never written or declared anything."""
        vectors = self.vectors.copy()
        vectors.data[np.repeat(hidden, np.diff(vectors.indptr))] = 0
        vectors.eliminate_zeros()
        evidence = np.where(hidden, 0, self.evidence)
        return replace(self, vectors=vectors, evidence=evidence, active=self.active & ~hidden)

    def top(self, vectors: Floats) -> Indices:
        """What a profile would list, for rows that sum to 1."""
        if self.similarity is None:
            return strongest(vectors, TOP)[0]
        return diverse_top(vectors, self.similarity)

    def marked(self, people: Indices) -> "Truth":
        return Truth(self, self.vectors[people])


@dataclass(frozen=True)
class Truth:
    """The own interests of some people, against which inferences for them are marked."""

    observations: Observations
    vectors: sparse.csr_array

    @cached_property
    def top(self) -> Indices:
        return self.observations.top(self.vectors.toarray())

    def marks(self, top: Indices, rows: Indices | slice = slice(None)) -> Floats:
        """C or precision at k, of a list for each of these people, or for some rows of them."""
        similarity = self.observations.similarity
        if similarity is None:
            return precision_at_k(top, self.vectors[rows])
        return closeness(top, self.top[rows], similarity)


def sample_of(eligible: Mask, limit: int) -> Indices:
    """Up to `limit` eligible people, sorted. Each one's place in the draw is fixed beforehand."""
    order = np.random.default_rng(1).permutation(len(eligible))
    return np.sort(order[eligible[order]][:limit])
