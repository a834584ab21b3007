"""Whose held vector may have left the tolerance, and who is the most urgent."""

import numpy as np

from tiecast.models.propagation.drift import Drift
from tiecast.models.propagation.methods import Floats
from tiecast.models.propagation.rows import Indices, Mask, grown


class Ledger:
    """Sets each person's drift since their vector was worked out against their allowance."""

    def __init__(self, drift: Drift) -> None:
        self._drift = drift
        people = len(drift.moved)
        self.reach = np.zeros(people)
        self.computed = np.zeros(people, bool)
        self.has_priors = False
        self._circles = drift.propagation.flows.circles()
        self._priors = np.zeros(people)
        self._start = np.zeros(people)
        self._limit = np.where(np.any(drift.masses[1:], axis=0), -1.0, 0.0)
        # Past this, all that reached the person may be gone, and their prior with it.
        self._brink = np.zeros(people)

    def grow(self, people: int) -> None:
        for name in "reach", "computed", "_circles", "_priors", "_start", "_limit", "_brink":
            setattr(self, name, grown(getattr(self, name), people))

    def settle(self, people: Indices, reach: Floats, priors: Floats, allowances: Floats) -> None:
        """Note that the people's vectors have just been worked out."""
        self.computed[people] = True
        self.has_priors |= bool(priors.any())
        self.reach[people], self._priors[people] = reach, priors
        self._start[people] = start = self._load(people)
        self._limit[people] = start + allowances
        self._brink[people] = self._drift.moved[people] + reach / 2

    def stale(self, people: Indices | slice) -> Mask:
        """Who of them has used up their allowance."""
        past_brink = self._drift.moved[people] > self._brink[people]
        return past_brink | (self._load(people) > self._limit[people])

    def most_urgent(self, people: Indices, count: int) -> Indices:
        """Those who may have moved the most, that first. Near equals go circle by circle."""
        load = np.maximum(self._load(people) - self._start[people], 1e-300)
        share = load / (load + self.reach[people] + self._priors[people])
        keys = (-np.log2(share) // 2).astype(np.int64) * len(self._circles) + self._circles[people]
        if len(people) > count:
            first = np.argpartition(keys, count)[:count]
            people, keys = people[first], keys[first]
        return people[np.argsort(keys, kind="stable")]

    def _load(self, people: Indices | slice) -> Floats:
        return self._drift.moved[people] + self._priors[people] * self._drift.popular_moved
