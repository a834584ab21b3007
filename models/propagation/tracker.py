"""Keeps everyone's inferred vector within the tolerance while ties and interests change."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from tiecast.models.arrays import NOBODY, Floats, Indices, Mask, grown
from tiecast.models.propagation.cached_vectors import (
    KEPT_SHARE,
    Cache,
    Exact,
    TopLists,
    WholeVectors,
)
from tiecast.models.propagation.error_bounds import Drift, ErrorBounds
from tiecast.models.propagation.frontier import Frontier
from tiecast.models.propagation.methods import Real
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.solvers import DenseSteps, EgoNetworks, Solver, SparseSteps
from tiecast.models.propagation.transition_matrix import Shifts

Cached = TypeVar("Cached", bound=Cache)

# Single precision halves time and memory. It may use this much of a tolerance 25 times as large.
_SINGLE_ERROR = 2e-4


class Tracker(Generic[Cached]):
    """One channel's cached vectors. `record` each change, and `recompute` whoever is `stale`.

    Changes merge: however many reach a person, their vector is computed once. A tracker that is
    not `for_writers` leaves out those who have a row of their own.
    """

    def __init__(
        self, drift: Drift, solver: Solver, cache: Cached, tolerance: float, *, for_writers: bool
    ) -> None:
        self.propagation, self.cache = drift.propagation, cache
        self.stale = np.zeros(len(drift.moved), bool)
        self.popular = self.propagation.popular  # as profiles show it, within the tolerance
        self.recomputed = 0
        self._drift, self._bounds = drift, ErrorBounds(drift)
        self._solver, self._tolerance, self._for_writers = solver, tolerance, for_writers
        self._check(slice(None))

    @property
    def reach(self) -> Floats:
        """The weight of all that came from each person's neighbours, when last computed."""
        return self._bounds.reach

    @property
    def computed(self) -> Mask:
        return self._bounds.computed

    def record(self, tied: Indices, shifts: Shifts, observed: Frontier) -> bool:
        """Take in a change that the propagation has made. True if `popular` was replaced."""
        people, popular_moved = len(self.propagation.masses), self._drift.popular_moved
        for part in self._drift, self._bounds, self.cache:
            part.grow(people)
        self.stale = grown(self.stale, people)
        reached = np.concatenate((self._drift.record(tied, shifts, observed), observed.nodes))
        moves_all = self._drift.popular_moved > popular_moved and self._bounds.has_priors
        self._check(slice(None) if moves_all or len(reached) > people // 8 else reached)

        popular = self.propagation.popular
        distance = np.abs(popular - grown(self.popular, len(popular))).sum()
        if is_outdated := bool(distance > KEPT_SHARE * self._tolerance):
            self.popular = popular
        return is_outdated

    def most_moved(self, people: Indices, count: int) -> Indices:
        return self._bounds.most_moved(people, count)

    def recompute(self, people: Indices, effort: float = np.inf) -> Indices:
        """The people in order, until the effort is spent. Returns whose cached vector changed."""
        changed, done, spent = [NOBODY], 0, 0
        while done < len(people) and spent < effort:
            some = people[done : done + self._solver.at_once]
            values, cost = self._solver.solve(some)
            reach = values.sum(axis=1).astype(np.float64)
            priors = self.propagation.priors(some, reach)
            exact = Exact(values, reach, priors, self.propagation.popular)
            replaced, allowances = self.cache.update(some, exact, self._tolerance)
            self._bounds.reset(some, reach, priors, allowances)
            changed.append(some[replaced])
            done, spent = done + len(some), spent + cost
        self.stale[people[:done]] = False
        self.recomputed += done
        return np.concatenate(changed)

    def _check(self, people: Indices | slice) -> None:
        self.stale[people] = self._bounds.stale(people)
        if not self._for_writers:
            self.stale[people] &= self.propagation.masses[people] == 0


class Trackers(NamedTuple):
    """The three channels: topics, declared terms and tag topics."""

    topics: Tracker[WholeVectors]
    terms: Tracker[TopLists]
    tags: Tracker[TopLists]

    @classmethod
    def of(
        cls, topics: Propagation, terms: Propagation, tags: Propagation, *, tolerance: float
    ) -> "Trackers":
        is_loose = tolerance >= 25 * _SINGLE_ERROR
        real = np.float32 if is_loose else np.float64
        # Gaining or losing a whole vector is a distance of 1, which must always show.
        tolerance = min(tolerance, 0.9) - is_loose * _SINGLE_ERROR
        others = (_open_tracker(channel, real, tolerance) for channel in (terms, tags))
        return cls(_topic_tracker(topics, real, tolerance), *others)


def _topic_tracker(channel: Propagation, real: Real, tolerance: float) -> Tracker[WholeVectors]:
    drift = Drift(channel)
    solver = EgoNetworks(channel, real) if channel.method.strongest else DenseSteps(drift, real)
    cache = WholeVectors(len(channel.masses), len(channel.popular), channel.method.sharpness)
    return Tracker(drift, solver, cache, tolerance, for_writers=True)


def _open_tracker(channel: Propagation, real: Real, tolerance: float) -> Tracker[TopLists]:
    """Declared terms and a person's own tag topics are shown in place of inferred ones."""
    drift = Drift(channel)
    solver = EgoNetworks(channel, real) if channel.method.strongest else SparseSteps(drift)
    return Tracker(drift, solver, TopLists(len(channel.masses)), tolerance, for_writers=False)
