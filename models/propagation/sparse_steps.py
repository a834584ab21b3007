"""Diffusion of terms and tag topics, of which there are too many for dense rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.propagation.drift import Drift
from tiecast.models.propagation.rows import Indices, Rows, distinct
from tiecast.models.propagation.solvers import Solved

_TIES_WORTH_SHARING = 2_000


class SparseSteps:
    """Keeps H_1 = Q S, and works out (c1 + c2 Q + c3 Q^2) H_1 for the people concerned.

    It serves only those who have no row of their own, so that nothing returns to them.
    """

    at_once = 256

    def __init__(self, drift: Drift) -> None:
        self._propagation, self._drift = drift.propagation, drift
        self._first = Rows(sparse.csr_array((0, 0)))

    def solve(self, people: Indices) -> Solved:
        inward, count = self._propagation.flows.inward, len(people)
        steps, ties = self._propagation.coefficients(people), inward.take(people)
        takers = np.repeat(np.arange(count), np.diff(ties.indptr))
        # A hub whom many of these people know is worked out once, for all of them.
        contacts, places = distinct(ties.indices, len(inward))
        is_hub = (np.bincount(places) - 1) * inward.sizes(contacts) > _TIES_WORTH_SHARING
        third, by_hub = steps[takers, 2] * ties.data, is_hub[places]

        parts = (
            sparse.csr_array((steps[:, 0], people, np.arange(count + 1)), ties.shape),
            _with_values(ties, steps[takers, 1] * ties.data),
            inward.weighed(_with_values(ties, third * ~by_hub)),
        )
        values, terms = self._weigh_first(_joined(parts))
        if by_hub.any():
            second, more = self._weigh_first(inward.take(contacts[is_hub]))
            values += _with_values(ties, third)[:, contacts[is_hub]] @ second
            terms += more
        return Solved(values, 5 * terms + 100 * parts[-1].nnz + 10 * values.nnz)

    def _weigh_first(self, weights: sparse.csr_array) -> tuple[sparse.csr_array, int]:
        """`weights @ H_1`, and how many terms that sums."""
        inward, observed = self._propagation.flows.inward, self._propagation.observed
        self._first.grow(len(inward), observed.width)
        marks = self._drift.outdated[0]
        outdated = distinct(weights.indices[marks[weights.indices]], len(marks))[0]
        if len(outdated):
            marks[outdated] = False
            self._first.put(outdated, observed.weighed(inward.take(outdated)))
        return self._first.weighed(weights), int(self._first.sizes(weights.indices).sum())


def _with_values(pattern: sparse.csr_array, values: NDArray[Any]) -> sparse.csr_array:
    matrix = sparse.csr_array((values, pattern.indices, pattern.indptr), pattern.shape, copy=True)
    matrix.eliminate_zeros()
    return matrix


def _joined(parts: tuple[sparse.csr_array, ...]) -> sparse.csr_array:
    """Their sum, with repeated entries left apart, which is far cheaper than adding them up."""
    wide = sparse.hstack(parts, format="csr")
    columns = wide.indices % parts[0].shape[1]
    return sparse.csr_array((wide.data, columns, wide.indptr), parts[0].shape)
