"""Diffusion for everyone at once, a few columns at a time."""

import numpy as np
from scipy import sparse

from tiecast.models.propagation import kernels
from tiecast.models.propagation.flows import Flows
from tiecast.models.propagation.methods import Floats

# Below this share of what returned to a person, what is left is rounding error.
_ROUNDING = 1e-11


class Sweep:
    """The three steps over a copy of the flows, which later changes do not disturb."""

    def __init__(self, flows: Flows) -> None:
        self._inward = flows.inward.matrix()
        self._returns = _returns(self._inward, flows.outward.matrix().data)

    def steps(self, observed: sparse.sparray) -> list[Floats]:
        """Q S, Q^2 S and Q^3 S, each less the walks that bring a person their own row."""
        entries = observed.tocoo()
        steps = [entries.toarray()]
        for _ in range(3):
            steps.append(np.empty(observed.shape))
            inward = self._inward
            kernels.pull(inward.indptr, inward.indices, inward.data, steps[-2], steps[-1])
        for step, returns in zip(steps[2:], self._returns, strict=True):
            returned = returns[entries.row] * entries.data
            left = step[entries.coords] - returned
            step[entries.coords] = np.where(left > _ROUNDING * returned, left, 0)
        return steps[1:]


def _returns(inward: sparse.csr_array, outward: Floats) -> tuple[Floats, Floats]:
    """The diagonals of Q^2 and Q^3."""
    people = inward.shape[0]
    contacts = np.diff(inward.indptr)
    takers = np.repeat(np.arange(people, dtype=np.int32), contacts)
    there_and_back = np.bincount(takers, inward.data * outward, people).astype(np.float64)
    # Listing a tie at its end with fewer contacts keeps a hub from costing its degree squared.
    ranks = contacts.astype(np.int64) * people + np.arange(people)
    listed = ranks[takers] < ranks[inward.indices]
    bounds = np.concatenate(([0], np.cumsum(np.bincount(takers[listed], minlength=people))))
    around = np.zeros(people)
    kernels.add_triangles(
        *(bounds, inward.indices[listed], inward.data[listed], outward[listed]),
        *(np.full(people, -1), around),
    )
    return there_and_back, around
