"""Diffusion for everyone at once and from scratch, a few columns at a time."""

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Floats
from tiecast.models.propagation import kernels
from tiecast.models.propagation.methods import less_returned
from tiecast.models.propagation.transition_matrix import TransitionMatrix


class Sweep:
    """The three steps over transitions that do not change meanwhile."""

    def __init__(self, transitions: TransitionMatrix) -> None:
        self._inward = transitions.inward.arrays
        self._everyone = np.arange(len(transitions.inward))
        self._returns = transitions.returns(self._everyone)

    def steps(self, observed: sparse.sparray) -> list[Floats]:
        """Q S, Q^2 S and Q^3 S, each less the walks that bring a person their own row."""
        entries = observed.tocoo()
        steps = [entries.toarray()]
        for _ in range(3):
            steps.append(np.empty(observed.shape))
            kernels.pull(self._inward, steps[-2], self._everyone, steps[-1])
        for step, returns in zip(steps[2:], self._returns.T, strict=True):
            returned = returns[entries.row] * entries.data
            step[entries.coords] = less_returned(step[entries.coords], returned)
        return steps[1:]
