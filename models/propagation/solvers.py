"""Three ways to the same thing: what reaches some people now, before the prior is added."""

from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.propagation import kernels
from tiecast.models.propagation.drift import Drift
from tiecast.models.propagation.methods import less_returned
from tiecast.models.propagation.propagation import LANES, Propagation
from tiecast.models.propagation.rows import Indices, Rows, distinct, grow_in_place

# Where a person's own returning words outweigh the rest by more, subtracting them loses too much.
_MOST_RETURNED = 100
_TIES_WORTH_SHARING = 2_000


class Solved(NamedTuple):
    values: NDArray[Any] | sparse.csr_array  # people x columns
    effort: int  # about a nanosecond each. A count and not a time, so that a replay repeats.


class Solver(Protocol):
    at_once: ClassVar[int]

    def solve(self, people: Indices) -> Solved: ...


class EgoNetworks:
    """Walks each person's three degrees. It keeps nothing, and serves either method."""

    at_once: ClassVar[int] = LANES

    def __init__(self, propagation: Propagation) -> None:
        self._propagation = propagation

    def solve(self, people: Indices) -> Solved:
        observed = self._propagation.observed
        columns, values, crossed = self._propagation.influence(people).pushed(observed)
        found = sparse.csr_array(values.T)
        parts = found.data, columns[found.indices].astype(np.int32), found.indptr
        return Solved(sparse.csr_array(parts, (len(people), observed.width)), LANES * crossed // 2)


class DenseSteps:
    """Diffusion of topics. It keeps H_1 = Q S and H_2 = Q H_1, so a vector costs one step.

    A row is summed anew when it is outdated and someone needs it. One message therefore costs its
    surroundings, any number cost at most one sweep, and rounding errors never pile up.
    """

    at_once: ClassVar[int] = 512

    def __init__(self, propagation: Propagation, drift: Drift, real: type[np.floating]) -> None:
        self._propagation, self._drift = propagation, drift
        shape = len(propagation.masses), len(propagation.popular)
        self._first, self._second = np.zeros(shape, real), np.zeros(shape, real)

    def solve(self, people: Indices) -> Solved:
        propagation, first, second = self._propagation, self._first, self._second
        flows, inward = propagation.flows, propagation.flows.inward
        for table in first, second:
            grow_in_place(table, len(inward))
        near = flows.take_marked(people, self._drift.outdated[1])
        far = flows.take_marked(np.concatenate((people, near)), self._drift.outdated[0])
        terms = kernels.gather(inward.arrays, propagation.observed.arrays, far, first)
        kernels.pull(inward.arrays, first, near, second, near)
        values = np.empty((len(people), first.shape[1]), first.dtype)
        kernels.pull(inward.arrays, second, people, values, np.arange(len(people)))

        steps = propagation.coefficients(people).astype(values.dtype)
        values *= steps[:, 2:3]
        values += steps[:, 1:2] * second[people]
        values += steps[:, 0:1] * first[people]
        self._remove_returns(people, values)
        rows = inward.sizes(near).sum() + inward.sizes(people).sum() + len(far) + 20 * len(people)
        return Solved(values, terms + int(rows) * values.shape[1] // 2)

    def _remove_returns(self, people: Indices, values: NDArray[Any]) -> None:
        propagation = self._propagation
        rows = np.flatnonzero(propagation.masses[people])
        writers = people[rows]
        shares = (
            propagation.flows.returns(writers) * propagation.coefficients(writers)[:, 1:3]
        ).sum(1)
        own = propagation.observed.take(writers).tocoo()
        cells = rows[own.row], own.col
        values[cells] = less_returned(values[cells], shares[own.row] * own.data)
        returned = shares * propagation.masses[writers]
        drowned = rows[returned > _MOST_RETURNED * values[rows].sum(axis=1)]
        for start in range(0, len(drowned), LANES):
            some = drowned[start : start + LANES]
            values[some] = sparse.csr_array(
                EgoNetworks(propagation).solve(people[some]).values
            ).toarray()


class SparseSteps:
    """Diffusion of terms and tag topics, of which there are too many for dense rows.

    It keeps H_1 = Q S, and serves only people who have none of their own, so that nothing returns.
    """

    at_once: ClassVar[int] = 256

    def __init__(self, propagation: Propagation, drift: Drift) -> None:
        self._propagation, self._drift = propagation, drift
        self._first = Rows(sparse.csr_array((len(propagation.masses), len(propagation.popular))))

    def solve(self, people: Indices) -> Solved:
        inward, count = self._propagation.flows.inward, len(people)
        steps, ties = self._propagation.coefficients(people), inward.take(people)
        takers = np.repeat(np.arange(count), np.diff(ties.indptr))
        # A hub whom many of these people know is worked out once, for all of them.
        contacts, places = distinct(ties.indices, len(inward))
        is_hub = (np.bincount(places) - 1) * inward.sizes(contacts) > _TIES_WORTH_SHARING
        onward, by_hub = steps[takers, 2] * ties.data, is_hub[places]

        def matrix(values: NDArray[Any], rows: NDArray[Any], columns: NDArray[Any]) -> Any:
            return sparse.csr_array((values, (rows, columns)), shape=ties.shape)

        weights = inward.weighed(matrix(onward[~by_hub], takers[~by_hub], ties.indices[~by_hub]))
        weights += matrix(
            np.concatenate((steps[:, 0], steps[takers, 1] * ties.data)),
            np.concatenate((np.arange(count), takers)),
            np.concatenate((people, ties.indices)),
        )
        values, terms = self._weigh_first(weights)
        if by_hub.any():
            second, more = self._weigh_first(inward.take(contacts[is_hub]))
            columns = (np.cumsum(is_hub) - 1)[places[by_hub]]
            values += (
                sparse.csr_array(
                    (onward[by_hub], (takers[by_hub], columns)), (count, second.shape[0])
                )
                @ second
            )
            terms += more
        return Solved(values, 4 * terms + 50 * weights.nnz + 10 * values.nnz)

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
