"""The three channels together: who is stale, what to do next, and whose profile is due."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tiecast.models.arrays import Array, Indices, Mask, grown
from tiecast.models.propagation.cached_vectors import KEPT_SHARE, TopLists, WholeVectors
from tiecast.models.propagation.error_bounds import Drift
from tiecast.models.propagation.frontier import Frontier
from tiecast.models.propagation.methods import Real
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.solvers import DenseSteps, EgoNetworks, SparseSteps
from tiecast.models.propagation.tracker import Tracker
from tiecast.models.propagation.transition_matrix import Shifts

_LONGEST_WAIT = 1 << 30
# Single precision halves time and memory. It may use this much of a tolerance 25 times as large.
_SINGLE_ERROR = 2e-4


class Update(NamedTuple):
    tied: Indices  # whose ties changed
    touched: Indices  # whose own interests, or existence, may have changed
    near: Array  # who acted, and their contacts, with repeats
    channels: list[tuple[Shifts, Frontier]]  # from `Flows.replace` and `Propagation.observe`
    exists: Mask  # of everyone


class Engine:
    """Whoever acts and their contacts are recomputed at once, and everyone else in rounds.

    `popular` holds each channel's popular vector as profiles show it, within the tolerance.
    """

    def __init__(self, channels: Sequence[Propagation], exists: Mask, tolerance: float) -> None:
        topics, terms, tags = channels
        is_loose = tolerance >= 25 * _SINGLE_ERROR
        real = np.float32 if is_loose else np.float64
        # Gaining or losing a whole vector is a distance of 1, which must always show.
        self._tolerance = min(tolerance, 0.9) - is_loose * _SINGLE_ERROR
        self.topics = _topic_tracker(topics, real, self._tolerance)
        self.terms = _open_tracker(terms, real, self._tolerance)
        self.tags = _open_tracker(tags, real, self._tolerance)
        self.trackers: list[Tracker[Any]] = [self.topics, self.terms, self.tags]
        self.popular = [channel.popular for channel in channels]
        self.popular_is_due = True
        self.due = exists.copy()
        self._waited = np.zeros(len(exists), np.int32)
        self._near, self._round = np.zeros_like(exists), np.zeros_like(exists)
        # Who, since the last milestone, has yet to be recomputed in each channel, and published.
        self._owed = np.zeros((len(exists), len(self.trackers) + 1), bool)

    @property
    def stale(self) -> Mask:
        return self.topics.stale | self.terms.stale | self.tags.stale

    @property
    def in_round(self) -> bool:
        return bool(self._round.any())

    def record(self, update: Update) -> None:
        exists = update.exists
        self.due, self._waited = grown(self.due, len(exists)), grown(self._waited, len(exists))
        self._near, self._round = grown(self._near, len(exists)), grown(self._round, len(exists))
        self._owed = grown(self._owed, len(exists))
        self.due[update.touched] = self._near[update.touched] = self._near[update.near] = True
        self._waited[update.touched] = _LONGEST_WAIT
        for number, tracker in enumerate(self.trackers):
            tracker.record(update.tied, *update.channels[number])
            popular = tracker.propagation.popular
            distance = np.abs(popular - grown(self.popular[number], len(popular))).sum()
            if distance > KEPT_SHARE * self._tolerance:
                self.popular[number], self.popular_is_due = popular, True
                if tracker is self.topics:
                    unreached = (tracker.ledger.reach == 0) & (tracker.propagation.masses == 0)
                    self.due |= unreached & exists

    def begin_round(self) -> None:
        """Have `advance` take on everyone who is stale now, however far from a change."""
        self._round = self.stale

    def advance(self, *, near: bool = False) -> None:
        """One slice of work in each channel, for the round or for those near a change."""
        chosen = self._near if near else self._round
        for number, tracker in enumerate(self.trackers):
            if len(people := np.flatnonzero(tracker.stale & chosen)):
                changed = tracker.refresh(people)
                self.due[changed] = True
                self._owed[changed, -1] |= self._owed[changed, number]
                self._owed[people, number] &= tracker.stale[people]
        stale = self.stale
        self._round &= stale
        self._near &= stale | self.due

    def pass_milestone(self) -> bool:
        """Whether all the work that was pending when this last said so has been done."""
        pending = np.column_stack([*(tracker.stale for tracker in self.trackers), self.due])
        if (self._owed & pending).any():
            return False
        self._owed = pending
        return True

    def ready(self) -> Indices:
        """Those whose profile is due, and of whom enough is known to publish it."""
        people = np.flatnonzero(self.due)
        for tracker in self.trackers:
            people = people[tracker.ledger.computed[people] | ~tracker.stale[people]]
        return people

    def take_due(self, count: int, *, near: bool) -> Indices:
        """Of those near a change, or of the others: authors, then who has waited longest."""
        people = self.ready()
        people = people[self._near[people] == near]
        self._waited[people] += 1
        first: Indices = people[np.argsort(-self._waited[people], kind="stable")[:count]]
        self.due[first], self._waited[first], self._owed[first, -1] = False, 0, False
        self._near[first] &= self.stale[first]
        return first


def _topic_tracker(channel: Propagation, real: Real, tolerance: float) -> Tracker[WholeVectors]:
    drift = Drift(channel)
    solver = EgoNetworks(channel, real) if channel.method.strongest else DenseSteps(drift, real)
    held = WholeVectors(len(channel.masses), len(channel.popular), channel.method.sharpness)
    return Tracker(drift, solver, held, tolerance, for_writers=True)


def _open_tracker(channel: Propagation, real: Real, tolerance: float) -> Tracker[TopLists]:
    """Declared terms and a person's own tag topics are shown in place of inferred ones."""
    drift = Drift(channel)
    solver = EgoNetworks(channel, real) if channel.method.strongest else SparseSteps(drift)
    return Tracker(drift, solver, TopLists(len(channel.masses)), tolerance, for_writers=False)
