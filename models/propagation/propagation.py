"""One kind of interest over one graph: exact inference for a few people, or for everyone."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Floats, Indices, grown
from tiecast.models.propagation.frontier import Frontier
from tiecast.models.propagation.methods import Method, Real, row_norms, sharpened
from tiecast.models.propagation.rows import Rows
from tiecast.models.propagation.sweep import Sweep
from tiecast.models.propagation.transition_matrix import TransitionMatrix

# People or columns that share one pass over the ties.
LANES = 32
_ROUNDING = 1e-10


class Own(NamedTuple):
    """Some people's own interests of one kind."""

    vectors: sparse.csr_array
    evidence: Floats  # how much lies behind each
    passed: sparse.csr_array | None = None  # the part of `vectors` that spreads, unless all does


class Inferred(NamedTuple):
    """Some people's z, in the columns that reach them. Other columns hold the prior alone."""

    columns: Indices  # sorted
    values: Floats  # people x columns
    priors: Floats  # the weight of the popular vector
    reach: Floats  # the weight of all that came from neighbours
    sharpness: float
    crossed: int

    def vectors(self, popular: Floats) -> Floats:
        """Whole, sharpened and normalised."""
        vectors = np.outer(self.priors, popular)
        vectors[:, self.columns] = self.values
        return sharpened(vectors, self.sharpness)


class Propagation:
    """z_i = sum over k of influence(k, i) * observed_k + prior_i * popular, before sharpening.

    Someone whom nothing reaches has no inferred vector, whatever their prior.
    """

    def __init__(self, method: Method, transitions: TransitionMatrix, own: Own) -> None:
        self.method = method
        self.transitions = transitions
        vectors, observed = self._observe(own)
        self.own, self.evidence = Rows(vectors), own.evidence.astype(np.float64)
        self.observed = Rows(observed)
        self.masses: Floats = observed.sum(axis=1)
        self._sums: Floats = observed.sum(axis=0)
        self.popular = _shares(self._sums)

    @classmethod
    def over(cls, method: Method, counts: sparse.csr_array, own: Own) -> "Propagation":
        """`counts` is `both_ways(sent)`."""
        return cls(method, TransitionMatrix(method, counts), own)

    def grow(self, people: int, columns: int) -> None:
        self.transitions.grow(people)
        self.observed.grow(people, columns)
        self.own.grow(people, columns)
        self.masses, self.evidence = grown(self.masses, people), grown(self.evidence, people)
        self._sums, self.popular = grown(self._sums, columns), grown(self.popular, columns)

    def observe(self, people: Indices, own: Own) -> Frontier:
        """Replace own vectors. Returns, for each row of S, |new - old| and |new| - |old|.

        Those are q-norms, where q is the sharpness.
        """
        (vectors, observed), old = self._observe(own), self.observed.take(people)
        change = observed - old
        self.observed.put(people, observed)
        self.own.put(people, vectors)
        self.evidence[people] = own.evidence
        self.masses[people] = observed.sum(axis=1)
        self._sums += np.bincount(change.indices, change.data, len(self._sums))
        self._sums[change.indices[self._sums[change.indices] < _ROUNDING]] = 0
        self.popular = _shares(self._sums)
        moved, after, before = (
            row_norms(x, self.method.sharpness) for x in (change, observed, old)
        )
        return Frontier(people, np.column_stack((moved, after - before)))

    def _observe(self, own: Own) -> tuple[sparse.csr_array, sparse.csr_array]:
        vectors, passed = (
            rows.astype(np.float64, copy=False).sorted_indices()
            for rows in (own.vectors, own.vectors if own.passed is None else own.passed)
        )
        return vectors, self.method.observe(passed, own.evidence)

    def coefficients(self, people: Indices | slice = slice(None)) -> Floats:
        return self.method.coefficients(self.transitions.inward.sizes(people))

    def priors(self, people: Indices | slice, reach: Floats) -> Floats:
        return np.where(reach > 0, self.coefficients(people)[:, 3], 0)

    def influence(self, people: Indices, real: Real = np.float64) -> Frontier:
        """The weight of everyone within three ties, in a lane for each of the distinct people."""
        steps = self.coefficients(people).astype(real)
        frontier = Frontier(people, np.diag(steps[:, 2]))
        for weights in steps[:, 1], steps[:, 0], np.zeros(len(people)):
            seed = Frontier(people, np.diag(weights))
            frontier = frontier.pushed(self.transitions.inward, seed, self.method.strongest)
        np.fill_diagonal(frontier.values[: len(people)], 0)
        return frontier

    def infer(self, people: Indices, influence: Frontier | None = None) -> Inferred:
        """The vectors of about LANES people, from their `influence` if it is at hand."""
        columns, values, crossed = (influence or self.influence(people)).pushed(self.observed)
        reach = values.sum(axis=0)
        priors = self.priors(people, reach)
        order = np.argsort(columns)
        columns = columns[order]
        values = np.ascontiguousarray(values[order].T) + np.outer(priors, self.popular[columns])
        return Inferred(columns, values, priors, reach, self.method.sharpness, crossed + len(order))

    def sweep(self) -> tuple[Floats, Iterator[tuple[Indices, Floats]]]:
        """Everyone's reach, and their vectors in blocks of columns, not normalised."""
        sweep, coefficients, popular = Sweep(self.transitions), self.coefficients(), self.popular
        observed = self.observed.matrix().tocsc()
        masses = np.hstack(sweep.steps(sparse.coo_array(self.masses[:, None])))
        reach = (coefficients[:, :3] * masses).sum(axis=1)
        priors = self.priors(slice(None), reach)

        def blocks() -> Iterator[tuple[Indices, Floats]]:
            for first in range(0, len(popular), LANES):
                columns = np.arange(first, min(first + LANES, len(popular)))
                values = np.outer(priors, popular[columns])
                for weights, step in zip(
                    coefficients.T[:3], sweep.steps(observed[:, columns]), strict=True
                ):
                    values += weights[:, None] * step
                yield columns, values

        return reach, blocks()

    def sweep_cost(self) -> float:
        """In ties crossed. Strongest paths differ by source, so `paper` cannot be swept."""
        if self.method.strongest:
            return math.inf
        passes = math.ceil(len(self.popular) / LANES) + 2
        return passes * (2 * self.transitions.inward.size + 4 * len(self.masses))


def _shares(sums: Floats) -> Floats:
    return sums / (sums.sum() or 1)
