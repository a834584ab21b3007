"""Bounds on how far each cached vector may be from the exact one."""

import numpy as np

from tiecast.models.arrays import Floats, Indices, Mask, grown
from tiecast.models.propagation.frontier import Frontier
from tiecast.models.propagation.methods import row_norms
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.transition_matrix import Shifts


class Drift:
    """`moved[i]` only grows, by at least the change of i's vector z before it is sharpened.

    Sizes are q-norms, where q is the sharpness: only a change near z's peaks shows in z^q, and
    that norm discounts the rest. With H_0 = S and H_s = Q H_(s-1), a change to Q and S moves a row
    of H_s by at most e_s = Q' e_(s-1) + |Q' - Q| m_(s-1), where m_0 holds the norms of S's rows and
    m_s = Q m_(s-1). That sums the change of every walk, so it also bounds the strongest walks
    alone, and those that do not return. The popular vector moves everyone at once;
    `popular_moved` is the length of its path.
    """

    def __init__(self, propagation: Propagation) -> None:
        self.propagation, self._power = propagation, propagation.method.sharpness
        inward = propagation.transitions.inward.matrix()
        self.masses = [row_norms(propagation.observed.matrix(), self._power)]
        for _ in range(3):
            self.masses.append(inward @ self.masses[-1])
        self._coefficients = propagation.coefficients()
        self.popular = propagation.popular
        self.moved = np.zeros(inward.shape[0])
        self.popular_moved = 0.0
        # Whose row of H_0, H_1 and H_2 has changed; a solver that keeps the rows clears the marks.
        self.outdated = [masses > 0 for masses in self.masses[:3]]

    def grow(self, people: int) -> None:
        self.masses = [grown(masses, people) for masses in self.masses]
        self.outdated = [grown(marks, people) for marks in self.outdated]
        self._coefficients = grown(self._coefficients, people)
        self.moved = grown(self.moved, people)

    def record(self, tied: Indices, shifts: Shifts, observed: Frontier) -> Indices:
        """Take in a change to the ties of `tied` and to observed rows. Returns who it reached."""
        popular = self.propagation.popular
        change = np.abs(popular - grown(self.popular, len(popular)))
        self.popular_moved += float((change**self._power).sum() ** (1 / self._power))
        self.popular = popular
        self._change_bands(tied)
        if not len(popular):  # the store has none of this kind of interest
            return tied

        # One lane carries the bound, and the other keeps the masses up to date.
        frontier, reached = observed, [tied]
        for step, masses in enumerate(self.masses[:3]):
            shifted = shifts.amounts * np.abs(masses[shifts.givers])
            lanes = [np.bincount(shifts.places, lane) for lane in (np.abs(shifted), shifted)]
            masses[frontier.nodes] += frontier.values[:, 1]
            self.outdated[step][frontier.nodes] = True
            seed = _moving(Frontier(shifts.takers, np.column_stack(lanes)))
            frontier = _moving(frontier).pushed(self.propagation.transitions.outward, seed)
            self.moved[frontier.nodes] += (
                self._coefficients[frontier.nodes, step] * frontier.values[:, 0]
            )
            reached.append(frontier.nodes)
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
        """Nobody has an allowance until their vector is computed, so any drift makes them stale."""
        self._drift = drift
        people, propagation = len(drift.moved), drift.propagation
        self.reach = np.zeros(people)
        self._circles = propagation.transitions.circles()
        self._priors = propagation.priors(slice(None), np.sum(drift.masses[1:], axis=0))
        self._start, self._limit = np.zeros(people), np.zeros(people)
        # The prior is added only while something reaches the person. Once `moved` passes this,
        # their reach may have fallen to 0, and the vector would jump by the whole prior.
        self._reach_limit = np.zeros(people)

    def grow(self, people: int) -> None:
        for name in "reach", "_circles", "_priors", "_start", "_limit", "_reach_limit":
            setattr(self, name, grown(getattr(self, name), people))

    def reset(self, people: Indices, reach: Floats, priors: Floats, allowances: Floats) -> None:
        """Note that the people's vectors have just been computed."""
        self.reach[people], self._priors[people] = reach, priors
        self._start[people] = start = self._total_drift(people)
        self._limit[people] = start + allowances
        propagation = self._drift.propagation
        least_norm = reach * max(len(propagation.popular), 1) ** (
            1 / propagation.method.sharpness - 1
        )
        self._reach_limit[people] = self._drift.moved[people] + least_norm / 2

    def tighten(self, people: Indices, shares: Floats) -> None:
        """Leave the people only these shares of their allowances."""
        self._limit[people] -= (1 - shares) * (self._limit[people] - self._start[people])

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
