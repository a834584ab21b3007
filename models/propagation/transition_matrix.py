"""The matrix Q: what share of a giver's interests passes along each tie to the taker."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tiecast.models.arrays import NOBODY, Floats, Indices, Mask, grown
from tiecast.models.propagation import kernels
from tiecast.models.propagation.methods import Method
from tiecast.models.propagation.rows import Rows, unique_below


class Shifts(NamedTuple):
    """The entries of Q that changed, and by how much. `places` has each one's row in `takers`."""

    takers: Indices
    places: Indices
    givers: Indices
    amounts: Floats


class TransitionMatrix:
    """`inward` is Q, a row for each taker, and `outward` its transpose."""

    def __init__(self, method: Method, counts: sparse.csr_array) -> None:
        self._method = method
        self._scales = method.scales(counts)
        self.inward, self.outward = map(Rows, self._both(np.arange(counts.shape[0]), counts))

    def grow(self, people: int) -> None:
        self._scales = grown(self._scales, people)
        self.inward.grow(people, people)
        self.outward.grow(people, people)

    def replace(self, people: Indices, counts: sparse.csr_array) -> Shifts:
        """Take in all the ties of `people`, among whom are both ends of every changed tie."""
        self._scales[people] = self._method.scales(counts)
        inward, outward = self._both(people, counts)
        taken = (inward - self.inward.take(people)).tocoo()
        self.inward.put(people, inward)
        self.outward.put(people, outward)

        # Their other contacts keep the same ties, but at new rates.
        others = ~np.isin(counts.indices, people, kind="table")
        contacts = counts.indices[others].astype(np.int64)
        owners = np.repeat(people, np.diff(counts.indptr))[others]
        slots = self.inward.find(contacts, owners)
        given = outward.data[others] - self.inward.values[slots]
        self.inward.values[slots] = outward.data[others]
        # The two matrices have the same pattern and history, so the same layout.
        self.outward.values[slots] = inward.data[others]
        moved = given != 0
        return Shifts(
            *unique_below(np.concatenate((people[taken.row], contacts[moved])), len(self.inward)),
            np.concatenate((taken.col, owners[moved])),
            np.concatenate((taken.data, given[moved])),
        )

    def returns(self, people: Indices) -> Floats:
        """The diagonals of Q^2 and Q^3: how much of each person's own row comes back to them."""
        totals, back = np.zeros((len(people), 2)), np.zeros(len(self.inward))
        kernels.add_returns(self.inward.arrays, self.outward.values, people, back, totals)
        return totals

    def circles(self) -> Indices:
        """Each person's best-connected contact. Those who share one share most of their work."""
        ties, people = self.inward.matrix(), len(self.inward)
        if not people:
            return NOBODY
        ties.data = self.inward.sizes(ties.indices) * people + ties.indices
        return np.asarray(ties.max(axis=1).toarray().ravel() % people)

    def take_marked(self, people: Indices, marks: Mask) -> Indices:
        """The marked among the people and their contacts, who are then no longer marked."""
        found = np.empty(len(marks), np.int64)
        return found[: kernels.take_marked(self.inward.arrays, people, marks, found)]

    def _both(self, people: Indices, counts: sparse.csr_array) -> list[sparse.csr_array]:
        own = np.repeat(self._scales[people], np.diff(counts.indptr))
        other = self._scales[counts.indices]
        return [
            sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)
            for values in (
                self._method.transitions(counts.data, own, other),
                self._method.transitions(counts.data, other, own),
            )
        ]
