"""Decides whose vector is recomputed next, and whose profile is published next."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from tiecast.models.arrays import Indices, Mask, grown
from tiecast.models.propagation.tracker import Tracker, Trackers

# A slice is the work between two looks at the change log.
_EFFORT_PER_SLICE = 150_000_000  # in each channel; see `Solved.effort`
_VECTORS_PER_SLICE = 16_384
_NEAR_PER_SLICE, _FAR_PER_SLICE = 10_000, 4_000  # profiles
# While changes keep coming, those further than one tie from them are left to merge this long.
_SECONDS_BETWEEN_ROUNDS = 1.5
_LONGEST_WAIT = 1 << 30


class Scheduler:
    """Whoever acts and their contacts are *near*, and served at once. The rest wait for a round.

    A person is *stale* while a cached vector of theirs may be beyond the tolerance, and *due*
    while their profile is older than what it is made from.
    """

    def __init__(self, trackers: Trackers, due: Mask, *, live: bool) -> None:
        self._trackers, self._live = trackers, live
        self._each: list[Tracker[Any]] = list(trackers)
        self._due = due.copy()
        self._waited = np.zeros(len(due), np.int32)
        self._near, self._round = np.zeros_like(due), np.zeros_like(due)
        # Who, since the last milestone, has yet to be recomputed in each channel, and published.
        self._owed = np.zeros((len(due), len(trackers) + 1), bool)
        self._next_round, self._has_changed = 0.0, False

    @property
    def waiting(self) -> int:
        return int(np.count_nonzero(self._stale() | self._due))

    def note_change(self, touched: Indices, near: Indices) -> None:
        """The `touched` need a new profile before anyone else. The trackers know who is stale."""
        people = len(self._trackers.topics.stale)
        for name in "_due", "_waited", "_near", "_round", "_owed":
            setattr(self, name, grown(getattr(self, name), people))
        self._due[touched] = self._near[touched] = self._near[near] = True
        self._waited[touched] = _LONGEST_WAIT
        self._has_changed = True

    def make_due(self, people: Mask) -> None:
        self._due |= people

    def slice(self) -> Iterator[bool]:
        """Recompute for those near, then for the round. Yields `near` to have them published."""
        may_wait = self._live and self._has_changed and time.monotonic() < self._next_round
        if not (self._round.any() or may_wait):
            self._round = self._stale()
            self._next_round = time.monotonic() + _SECONDS_BETWEEN_ROUNDS
        self._has_changed = False
        for near in True, False:
            self._recompute(self._near if near else self._round)
            # Nobody waits on a replay, so it publishes each profile once.
            if self._live or not self._stale().any():
                yield near

    def ready(self) -> Indices:
        """Those whose profile is due, and whose vectors have been computed at least once."""
        people = np.flatnonzero(self._due)
        for tracker in self._trackers:
            people = people[tracker.computed[people] | ~tracker.stale[people]]
        return people

    def take_due(self, *, near: bool) -> Indices:
        """Of those near a change, or of the others: authors, then who has waited longest."""
        people = self.ready()
        people = people[self._near[people] == near]
        self._waited[people] += 1
        count = _NEAR_PER_SLICE if near else _FAR_PER_SLICE
        first: Indices = people[np.argsort(-self._waited[people], kind="stable")[:count]]
        self._due[first], self._waited[first], self._owed[first, -1] = False, 0, False
        self._near[first] &= self._stale()[first]
        return first

    def pass_milestone(self) -> bool:
        """Whether all the work that was pending when this last said so has been done."""
        pending = np.column_stack([*(tracker.stale for tracker in self._trackers), self._due])
        if (self._owed & pending).any():
            return False
        self._owed = pending
        return True

    def _recompute(self, chosen: Mask) -> None:
        for channel, tracker in enumerate(self._each):
            if len(stale := np.flatnonzero(tracker.stale & chosen)):
                people = tracker.most_moved(stale, _VECTORS_PER_SLICE)
                changed = tracker.recompute(people, _EFFORT_PER_SLICE)
                self._due[changed] = True
                self._owed[changed, -1] |= self._owed[changed, channel]
                self._owed[stale, channel] &= tracker.stale[stale]
        still_stale = self._stale()
        self._round &= still_stale
        self._near &= still_stale | self._due

    def _stale(self) -> Mask:
        topics, terms, tags = self._trackers
        return topics.stale | terms.stale | tags.stale
