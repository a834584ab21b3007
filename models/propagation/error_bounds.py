"""Bounds on how far each cached vector may be from the exact one."""

import numpy as np

from tiecast.models.arrays import Floats, Indices, Mask, grown
from tiecast.models.propagation.frontier import Frontier
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.transition_matrix import Shifts


class Drift:
    """`moved[i]` only grows, by at least the L1 change of i's vector before it is normalised.

    With H_0 = S and H_s = Q H_(s-1), a change to Q and S moves a row of H_s by at most
    e_s = Q' e_(s-1) + |Q' - Q| m_(s-1), where m_s holds the row sums of H_s. That sums the change
    of every walk, so it also bounds the strongest walks alone, and those that do not return.
    The popular vector moves everyone at once; `popular_moved` is the length of its path.
    """

    def __init__(self, propagation: Propagation) -> None:
        self.propagation = propagation
        inward = propagation.transitions.inward.matrix()
        self.masses = [propagation.masses.copy()]
        for _ in range(3):
            self.masses.append(inward @ self.masses[-1])
        self._coefficients = propagation.coefficients()
        self._popular = propagation.popular
        self.moved = np.zeros(inward.shape[0])
        self.popular_moved = 0.0
        # Whose row of H_1 and of H_2 has changed; a solver that keeps those rows clears the marks.
        self.outdated = [masses > 0 for masses in self.masses[1:3]]

    def grow(self, people: int) -> None:
        self.masses = [grown(masses, people) for masses in self.masses]
        self.outdated = [grown(marks, people) for marks in self.outdated]
        self._coefficients = grown(self._coefficients, people)
        self.moved = grown(self.moved, people)

    def record(self, tied: Indices, shifts: Shifts, observed: Frontier) -> Indices:
        """Take in a change to the ties of `tied` and to observed rows. Returns who it reached."""
        popular = self.propagation.popular
        self.popular_moved += float(np.abs(popular - grown(self._popular, len(popular))).sum())
        self._popular = popular
        self._change_bands(tied)
        if not len(popular):  # the store has none of this kind of interest
            return tied

        # One lane carries the bound, and the other keeps the masses up to date.
        frontier, reached = observed, [tied]
        for step, masses in enumerate(self.masses[:3]):
            shifted = shifts.amounts * np.abs(masses[shifts.givers])
            lanes = [np.bincount(shifts.places, lane) for lane in (np.abs(shifted), shifted)]
            masses[frontier.nodes] += frontier.values[:, 1]
            seed = _moving(Frontier(shifts.takers, np.column_stack(lanes)))
            frontier = _moving(frontier).pushed(self.propagation.transitions.outward, seed)
            self.moved[frontier.nodes] += (
                self._coefficients[frontier.nodes, step] * frontier.values[:, 0]
            )
            reached.append(frontier.nodes)
            if step < len(self.outdated):
                self.outdated[step][frontier.nodes] = True
        self.masses[3][frontier.nodes] += frontier.values[:, 1]
        return np.concatenate(reached)

    def _change_bands(self, people: Indices) -> None:
        old, new = self._coefficients[people], self.propagation.coefficients(people)
        self._coefficients[people] = new
        masses = np.abs(np.column_stack([masses[people] for masses in self.masses[1:]]))
        gaps = np.abs(new - old)
        self.moved[people] += (gaps[:, :3] * masses).sum(axis=1) + gaps[:, 3] * masses.any(axis=1)


def _moving(frontier: Frontier) -> Frontier:
    moving = frontier.values[:, 0] > 0
    return frontier if moving.all() else Frontier(frontier.nodes[moving], frontier.values[moving])


class ErrorBounds:
    """Sets each person's drift since their vector was worked out against their allowance."""

    def __init__(self, drift: Drift) -> None:
        self._drift = drift
        people = len(drift.moved)
        self.reach = np.zeros(people)
        self.computed = np.zeros(people, bool)
        self.has_priors = False
        self._circles = drift.propagation.transitions.circles()
        self._priors = np.zeros(people)
        self._start = np.zeros(people)
        self._limit = np.where(np.any(drift.masses[1:], axis=0), -1.0, 0.0)
        # The prior is added only while something reaches the person. Once `moved` passes this,
        # their reach may have fallen to 0, and the vector would jump by the whole prior.
        self._reach_limit = np.zeros(people)

    def grow(self, people: int) -> None:
        for name in "reach", "computed", "_circles", "_priors", "_start", "_limit", "_reach_limit":
            setattr(self, name, grown(getattr(self, name), people))

    def reset(self, people: Indices, reach: Floats, priors: Floats, allowances: Floats) -> None:
        """Note that the people's vectors have just been worked out."""
        self.computed[people] = True
        self.has_priors |= bool(priors.any())
        self.reach[people], self._priors[people] = reach, priors
        self._start[people] = start = self._total_drift(people)
        self._limit[people] = start + allowances
        self._reach_limit[people] = self._drift.moved[people] + reach / 2

    def stale(self, people: Indices | slice) -> Mask:
        """Who of them has used up their allowance."""
        may_be_unreached = self._drift.moved[people] > self._reach_limit[people]
        return may_be_unreached | (self._total_drift(people) > self._limit[people])

    def most_moved(self, people: Indices, count: int) -> Indices:
        """The `count` who may have moved the most, in that order. Near equals go by circle."""
        drift = np.maximum(self._total_drift(people) - self._start[people], 1e-300)
        share = drift / (drift + self.reach[people] + self._priors[people])
        keys = (-np.log2(share) // 2).astype(np.int64) * len(self._circles) + self._circles[people]
        if len(people) > count:
            first = np.argpartition(keys, count)[:count]
            people, keys = people[first], keys[first]
        return people[np.argsort(keys, kind="stable")]

    def _total_drift(self, people: Indices | slice) -> Floats:
        return self._drift.moved[people] + self._priors[people] * self._drift.popular_moved
