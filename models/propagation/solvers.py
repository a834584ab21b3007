"""What reaches some people now, before the prior is added."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array, Floats, Indices, batched, grow_in_place
from tiecast.models.propagation import kernels
from tiecast.models.propagation.error_bounds import Drift
from tiecast.models.propagation.methods import Real, rounding_noise
from tiecast.models.propagation.propagation import LANES, Propagation
from tiecast.models.propagation.rows import DenseRows, Rows, unique_below

# Where a person's own returning words outweigh the rest by more, subtracting them loses too much.
_MOST_RETURNED = 100
_FAINTEST = 1e-25  # a half-life can fade a vector beyond what single precision holds
_VALUES_AT_ONCE = 1 << 19  # few enough to stay in the processor's cache between kernels
_TIES_WORTH_SHARING = 2_000


class Solved(NamedTuple):
    values: Array | sparse.csr_array  # people x columns
    reach: Floats  # the sum of each row


class Solver(Protocol):
    at_once: int

    def solve(self, people: Indices) -> Solved: ...


class EgoNetworks:
    """Walks each person's three degrees. It keeps nothing, and serves either method."""

    def __init__(self, propagation: Propagation, real: Real) -> None:
        self._propagation, self._real = propagation, real
        self.at_once = LANES * 8 // np.dtype(real).itemsize

    def solve(self, people: Indices) -> Solved:
        return _solved(_walked(self._propagation, people, self._real))


class DenseSteps:
    """Diffusion of topics. It keeps S, H_1 = Q S and H_2 = Q H_1, so a vector costs one step.

    A row is summed anew when it is outdated and someone needs it. One message therefore costs its
    surroundings, any number cost at most one sweep, and rounding errors never pile up.
    """

    def __init__(self, drift: Drift, real: Real) -> None:
        self._propagation, self._drift = drift.propagation, drift
        shape = len(drift.moved), len(drift.propagation.popular)
        self.at_once = _VALUES_AT_ONCE // (shape[1] + 1) + LANES
        self._observed = DenseRows(shape[1], real)
        self._first, self._second = np.zeros(shape, real), np.zeros(shape, real)

    def solve(self, people: Indices) -> Solved:
        propagation, observed = self._propagation, self._observed
        self._update_tables(people)
        steps, masses = propagation.coefficients(people), propagation.masses[people]
        returning, writers = np.zeros(len(people)), np.flatnonzero(masses)
        round_trips = propagation.transitions.returns(people[writers])
        returning[writers] = (round_trips * steps[writers, 1:3]).sum(axis=1)

        tables, real = (observed.table, self._first, self._second), self._first.dtype
        values, reach = np.empty((len(people), self._first.shape[1]), real), np.empty(len(people))
        inward, noise = propagation.transitions.inward.arrays, rounding_noise(real)
        kernels.combine_steps(
            inward, tables, people, steps, observed.places, returning, noise, values, reach
        )
        is_reached = np.any([masses[people] for masses in self._drift.masses[1:]], axis=0)
        is_faint = reach < returning * masses / _MOST_RETURNED + _FAINTEST
        for some in batched(np.flatnonzero(is_reached & is_faint), LANES):
            values = values.astype(np.float64, copy=False)
            values[some] = _walked(propagation, people[some], np.float64).toarray()
            reach[some] = values[some].sum(axis=1)
        return Solved(values, reach)

    def _update_tables(self, people: Indices) -> None:
        """Sum anew the outdated rows that the people's vectors are made from."""
        transitions, observed = self._propagation.transitions, self._observed
        inward, outdated = transitions.inward, self._drift.outdated
        observed.grow(len(inward))
        for table in self._first, self._second:
            grow_in_place(table, len(inward))
        for some in batched(np.flatnonzero(outdated[0]), self.at_once):
            places = observed.place(some)
            observed.table[places] = self._propagation.observed.take(some).toarray()
            outdated[0][some] = False
        near = transitions.take_marked(people, outdated[2])
        far = transitions.take_marked(np.concatenate((people, near)), outdated[1])
        kernels.pull_from_some(inward.arrays, observed.table, observed.places, far, self._first)
        kernels.pull(inward.arrays, self._first, near, self._second)


def _solved(values: sparse.csr_array) -> Solved:
    return Solved(values, values.sum(axis=1).astype(np.float64))


def _walked(propagation: Propagation, people: Indices, real: Real) -> sparse.csr_array:
    columns, values, _ = propagation.influence(people, real).pushed(propagation.observed)
    found = sparse.csr_array(values.T)
    parts = found.data, columns[found.indices].astype(np.int32), found.indptr
    return sparse.csr_array(parts, (len(people), propagation.observed.width))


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
        values = self._weigh_first(_joined(parts))
        if by_hub.any():
            second = self._weigh_first(inward.take(contacts[is_hub]))
            values += _with_values(ties, third)[:, contacts[is_hub]] @ second
        return _solved(values)

    def _weigh_first(self, weights: sparse.csr_array) -> sparse.csr_array:
        """`weights @ H_1`."""
        inward, observed = self._propagation.transitions.inward, self._propagation.observed
        self._first.grow(len(inward), observed.width)
        marks = self._drift.outdated[1]
        outdated = unique_below(weights.indices[marks[weights.indices]], len(marks))[0]
        if len(outdated):
            marks[outdated] = False
            self._first.put(outdated, observed.weighed(inward.take(outdated)))
        return self._first.weighed(weights)


def _with_values(pattern: sparse.csr_array, values: Array) -> sparse.csr_array:
    matrix = sparse.csr_array((values, pattern.indices, pattern.indptr), pattern.shape, copy=True)
    matrix.eliminate_zeros()
    return matrix


def _joined(parts: tuple[sparse.csr_array, ...]) -> sparse.csr_array:
    """Their sum, with repeated entries left apart, which is far cheaper than adding them up."""
    wide = sparse.hstack(parts, format="csr")
    columns = wide.indices % parts[0].shape[1]
    return sparse.csr_array((wide.data, columns, wide.indptr), parts[0].shape)
