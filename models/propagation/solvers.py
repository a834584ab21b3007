"""What reaches some people now, before the prior is added."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array, Indices, Mask, grow_in_place
from tiecast.models.propagation import kernels
from tiecast.models.propagation.error_bounds import Drift
from tiecast.models.propagation.methods import Real, less_returned
from tiecast.models.propagation.propagation import LANES, Propagation
from tiecast.models.propagation.rows import Rows, unique_below

# Where a person's own returning words outweigh the rest by more, subtracting them loses too much.
_MOST_RETURNED = 100
_FAINTEST = 1e-25  # a half-life can fade a vector beyond what single precision holds


class Solved(NamedTuple):
    values: Array | sparse.csr_array  # people x columns
    effort: int  # about a nanosecond each. A count and not a time, so that a replay repeats.


class Solver(Protocol):
    at_once: int

    def solve(self, people: Indices) -> Solved: ...


class EgoNetworks:
    """Walks each person's three degrees. It keeps nothing, and serves either method."""

    def __init__(self, propagation: Propagation, real: Real) -> None:
        self._propagation, self._real = propagation, real
        self.at_once = LANES * 8 // np.dtype(real).itemsize

    def solve(self, people: Indices) -> Solved:
        return Solved(*_walked(self._propagation, people, self._real))


class DenseSteps:
    """Diffusion of topics. It keeps H_1 = Q S and H_2 = Q H_1, so a vector costs one step.

    A row is summed anew when it is outdated and someone needs it. One message therefore costs its
    surroundings, any number cost at most one sweep, and rounding errors never pile up.
    """

    at_once = 512

    def __init__(self, drift: Drift, real: Real) -> None:
        self._propagation, self._drift = drift.propagation, drift
        shape = len(drift.moved), len(drift.propagation.popular)
        self._first, self._second = np.zeros(shape, real), np.zeros(shape, real)

    def solve(self, people: Indices) -> Solved:
        propagation, first, second = self._propagation, self._first, self._second
        transitions, inward = propagation.transitions, propagation.transitions.inward
        for table in first, second:
            grow_in_place(table, len(inward))
        near = transitions.take_marked(people, self._drift.outdated[1])
        far = transitions.take_marked(np.concatenate((people, near)), self._drift.outdated[0])
        terms = kernels.gather(inward.arrays, propagation.observed.arrays, far, first)
        kernels.pull(inward.arrays, first, near, second, near)
        values = np.empty((len(people), first.shape[1]), first.dtype)
        kernels.pull(inward.arrays, second, people, values, np.arange(len(people)))

        steps = propagation.coefficients(people).astype(values.dtype)
        values *= steps[:, 2:3]
        values += steps[:, 1:2] * second[people]
        values += steps[:, 0:1] * first[people]
        unsure = np.flatnonzero(self._remove_returns(people, values))
        for start in range(0, len(unsure), LANES):
            some, values = unsure[start : start + LANES], values.astype(np.float64, copy=False)
            values[some] = _walked(propagation, people[some], np.float64)[0].toarray()
        rows = inward.sizes(near).sum() + inward.sizes(people).sum() + len(far) + 20 * len(people)
        return Solved(values, terms + int(rows) * values.shape[1] // 2)

    def _remove_returns(self, people: Indices, values: Array) -> Mask:
        """Take out each writer's own words. Returns whose remainder is too small to be trusted."""
        propagation, returned = self._propagation, np.zeros(len(people))
        rows = np.flatnonzero(propagation.masses[people])
        writers = people[rows]
        round_trips = propagation.transitions.returns(writers)
        shares = (round_trips * propagation.coefficients(writers)[:, 1:3]).sum(axis=1)
        own = propagation.observed.take(writers).tocoo()
        cells = rows[own.row], own.col
        values[cells] = less_returned(values[cells], shares[own.row] * own.data)
        returned[rows] = shares * propagation.masses[writers]
        reached = np.any([masses[people] for masses in self._drift.masses[1:]], axis=0)
        return np.asarray(reached & (values.sum(axis=1) < returned / _MOST_RETURNED + _FAINTEST))


def _walked(propagation: Propagation, people: Indices, real: Real) -> tuple[sparse.csr_array, int]:
    columns, values, crossed = propagation.influence(people, real).pushed(propagation.observed)
    found = sparse.csr_array(values.T)
    parts = found.data, columns[found.indices].astype(np.int32), found.indptr
    return sparse.csr_array(parts, (len(people), propagation.observed.width)), LANES * crossed // 2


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
        inward, count = self._propagation.transitions.inward, len(people)
        steps, ties = self._propagation.coefficients(people), inward.take(people)
        takers = np.repeat(np.arange(count), np.diff(ties.indptr))
        # A hub whom many of these people know is worked out once, for all of them.
        contacts, places = unique_below(ties.indices, len(inward))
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
        inward, observed = self._propagation.transitions.inward, self._propagation.observed
        self._first.grow(len(inward), observed.width)
        marks = self._drift.outdated[0]
        outdated = unique_below(weights.indices[marks[weights.indices]], len(marks))[0]
        if len(outdated):
            marks[outdated] = False
            self._first.put(outdated, observed.weighed(inward.take(outdated)))
        return self._first.weighed(weights), int(self._first.sizes(weights.indices).sum())


def _with_values(pattern: sparse.csr_array, values: Array) -> sparse.csr_array:
    matrix = sparse.csr_array((values, pattern.indices, pattern.indptr), pattern.shape, copy=True)
    matrix.eliminate_zeros()
    return matrix


def _joined(parts: tuple[sparse.csr_array, ...]) -> sparse.csr_array:
    """Their sum, with repeated entries left apart, which is far cheaper than adding them up."""
    wide = sparse.hstack(parts, format="csr")
    columns = wide.indices % parts[0].shape[1]
    return sparse.csr_array((wide.data, columns, wide.indptr), parts[0].shape)
