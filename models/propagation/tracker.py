"""Keeps everyone's inferred vector within the tolerance while ties and interests change."""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from tiecast.models.arrays import NOBODY, Array, Floats, Indices, Mask, batched, grown
from tiecast.models.propagation.cached_vectors import Cache, Exact, TopLists, WholeVectors
from tiecast.models.propagation.error_bounds import Drift, ErrorBounds
from tiecast.models.propagation.frontier import Frontier
from tiecast.models.propagation.methods import Real
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.solvers import DenseSteps, EgoNetworks, Solver, SparseSteps
from tiecast.models.propagation.transition_matrix import Shifts

Cached = TypeVar("Cached", bound=Cache)

# Single precision halves time and memory. It may use this much of a tolerance 25 times as large.
_SINGLE_ERROR = 2e-4
# A cached vector that has used no more of the tolerance than this is kept, and so is its profile.
_KEPT_SHARE = 0.8


class Tracker(Generic[Cached]):
    """One channel's cached vectors. `record` each change, and `update` whoever is `stale`.

    Changes merge: however many reach a person, their vector is computed once. At first nobody is
    stale and nothing is cached: the first change to reach a person makes them stale.
    """

    def __init__(
        self, drift: Drift, solver: Solver, cache: Cached, tolerance: float, *, for_writers: bool
    ) -> None:
        """One that is not `for_writers` leaves out those who have a row of their own."""
        self.propagation, self.cache = drift.propagation, cache
        self.popular = self.propagation.popular  # as profiles show it, within the tolerance
        self.recomputed = 0
        self.stale, self._is_cached = np.zeros(0, bool), np.zeros(0, bool)
        self._offsets = np.zeros(0)  # how far each published profile is from the cached vector
        self._drift, self._bounds = drift, ErrorBounds(drift)
        self._solver, self._tolerance, self._for_writers = solver, tolerance, for_writers
        self._grow()

    @property
    def reach(self) -> Floats:
        """The weight of all that came from each person's neighbours, when last computed."""
        return self._bounds.reach

    def record(self, tied: Indices, shifts: Shifts, observed: Frontier) -> bool:
        """Take in a change that the propagation has made. True if `popular` was replaced."""
        self._grow()
        before, popular_moved = self._drift.popular, self._drift.popular_moved
        reached = np.concatenate((self._drift.record(tied, shifts, observed), observed.nodes))
        is_wide = self._drift.popular_moved > popular_moved or len(reached) > len(self.stale) // 8
        people = slice(None) if is_wide else reached
        self.stale[people] |= self._bounds.stale(people) & self._are_served(people)

        popular, shown = (
            self.propagation.popular,
            grown(self.popular, len(self.propagation.popular)),
        )
        # A term that nobody holds any more must leave every list, however small its score.
        gone = np.flatnonzero((before > 0) & (popular[: len(before)] == 0))
        if len(gone) and isinstance(self.cache, TopLists):
            self.stale |= np.isin(self.cache.columns, gone).any(axis=1)
        distance = np.abs(popular - shown).sum()
        if is_outdated := bool(len(gone) or distance > _KEPT_SHARE * self._tolerance):
            self.popular = popular
        return is_outdated

    def are_unreached(self) -> Mask:
        """Those whom nothing reaches, by their cached vector if they have one."""
        is_in_range = np.sum(self._drift.masses[1:], axis=0) != 0
        return np.asarray(np.where(self._is_cached, self.reach == 0, ~is_in_range))

    def most_moved(self, people: Indices, count: int) -> Indices:
        return self._bounds.most_moved(people, count)

    def update(self, people: Indices, wanted: Mask | None = None) -> Indices:
        """Recompute the stale among some people, and the `wanted` of them who are not cached.

        Returns whose cached vector changed. Their profiles must then be published, or `keep`-ed.
        """
        needed = self.stale[people]
        if wanted is not None:
            needed |= wanted & ~self._is_cached[people]
        self.stale[people] = False
        people, changed = people[needed & self._are_served(people)], [NOBODY]
        for some in batched(self.most_moved(people, len(people)), self._solver.at_once):
            exact, offsets = self._exact(some), self._offsets[some]
            limits = np.where(self._is_cached[some], _KEPT_SHARE * self._tolerance - offsets, -1)
            distances, norms = self.cache.update(some, exact, limits)
            is_replaced = distances > limits
            # If z moves by e |z|, then z^q moves by ((1 + e)^q - 1) |z^q|, and twice that once
            # it is normalised.
            left = self._tolerance - np.where(is_replaced, 0, distances + offsets)
            allowances = norms * ((1 + left / 2) ** (1 / self.propagation.method.sharpness) - 1)
            self._bounds.reset(some, exact.reach, exact.priors, allowances)
            changed.append(some[is_replaced])
        self._is_cached[people] = True
        self.recomputed += len(people)
        self._offsets[replaced := np.concatenate(changed)] = 0
        return replaced

    def keep(self, people: Indices, distances: Floats) -> None:
        """Note that profiles stay which are so far from the vectors that were just computed."""
        self._offsets[people] = distances
        self._bounds.tighten(people, 1 - distances / max(self._tolerance, 1e-300))

    def exact(self, people: Indices) -> tuple[Array, Floats]:
        """The whole vectors and the reach of some people, leaving the cache alone."""
        parts = [self._exact(some) for some in batched(people, self._solver.at_once)]
        vectors = [part.sharpened(self.propagation.method.sharpness)[0] for part in parts]
        return np.concatenate(vectors), np.concatenate([part.reach for part in parts])

    def release(self: "Tracker[WholeVectors]") -> None:
        """Give up the cached vectors, which must have been published. The bounds still hold."""
        self.cache.clear()
        self._is_cached[:] = False

    def _exact(self, people: Indices) -> Exact:
        values, reach = self._solver.solve(people)
        return Exact(
            values, reach, self.propagation.priors(people, reach), self.propagation.popular
        )

    def _are_served(self, people: Indices | slice) -> Mask:
        if self._for_writers:
            return np.ones(len(self.stale[people]), bool)
        have_no_row: Mask = self.propagation.own.sizes(people) == 0
        return have_no_row & bool(len(self.propagation.popular))

    def _grow(self) -> None:
        people = len(self.propagation.masses)
        for part in self._drift, self._bounds, self.cache:
            part.grow(people)
        for name in "stale", "_is_cached", "_offsets":
            setattr(self, name, grown(getattr(self, name), people))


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
    cache = WholeVectors(len(channel.popular), channel.method.sharpness)
    return Tracker(drift, solver, cache, tolerance, for_writers=True)


def _open_tracker(channel: Propagation, real: Real, tolerance: float) -> Tracker[TopLists]:
    """Declared terms and a person's own tag topics are shown in place of inferred ones."""
    drift = Drift(channel)
    solver = EgoNetworks(channel, real) if channel.method.strongest else SparseSteps(drift)
    return Tracker(drift, solver, TopLists(), tolerance, for_writers=False)
