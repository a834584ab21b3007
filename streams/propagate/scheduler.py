"""Decides whose profile is brought up to date next, and when the stage rests."""

import time
from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Array, Indices, Mask, grown
from tiecast.models.propagation.tracker import Trackers
from tiecast.streams.follower import Milestone

# A slice is the work between two looks at the change log. Live, its size follows its duration.
_FIRST_SLICE, _MOST_PER_SLICE = 4_096, 100_000  # people
_SECONDS_PER_SLICE = 0.7
# A round of many changes costs little more than one of few, so a stream gets rests between rounds.
_REST_PER_WORK, _LONGEST_REST = 5, 0.5
_LONGEST_GAP_IN_A_STREAM = 1.5  # seconds
_FAR, _NEAR, _TOUCHED = range(3)


class Slice(NamedTuple):
    people: Indices  # the most urgent first
    due: Mask  # who of them needs a new profile even if their vectors stay


class Scheduler:
    """A *round* serves, once each, everyone who was stale or due when it began.

    A person is *stale* while a cached vector of theirs may be beyond the tolerance, and *due*
    while their profile is older than what it is made from. If a round takes several slices,
    whoever acts meanwhile and their contacts go first, in up to half of each.
    """

    def __init__(self, trackers: Trackers, *, live: bool, owners: float) -> None:
        self._trackers, self._live, self._owners = trackers, live, owners
        self._served, self._due, self._round = (np.zeros(0, bool) for _ in range(3))
        self._urgency = np.zeros(0, np.int8)
        self._size, self._taken = _FIRST_SLICE, 0
        self._milestone: Milestone | None = None
        self._round_began = self._round_ended = self._slice_began = 0.0

    @property
    def served(self) -> Mask:
        """Whose profiles this owner publishes."""
        return self._served

    @property
    def waiting(self) -> int:
        return int(np.count_nonzero(self._pending()))

    def admit(self, first: int, are_served: list[bool]) -> None:
        """Take on the people numbered from `first`."""
        for name in "_served", "_due", "_round", "_urgency":
            setattr(self, name, grown(getattr(self, name), len(self._trackers.topics.stale)))
        self._served[first : first + len(are_served)] = are_served

    def make_due(self, people: Indices | Mask) -> None:
        self._due[people] = True

    def hurry(self, touched: Indices, near: Array) -> None:
        """The `touched` need a new profile first, and then those of `near` who are stale."""
        self._urgency[near] = np.maximum(self._urgency[near], _NEAR)
        self._urgency[touched], self._due[touched] = _TOUCHED, True

    def begin_slice(self, now: Milestone) -> Slice:
        pending, size = self._pending(), min(self._size, _MOST_PER_SLICE)
        self._slice_began = time.monotonic()
        if self._milestone is None:
            self._round_began = self._slice_began
        if self._milestone is None or np.count_nonzero(pending) <= size:
            self._round, self._milestone = pending.copy(), now
        self._urgency *= pending
        urgent = np.flatnonzero(self._urgency)
        room = max(size // 2, size - np.count_nonzero(self._round & (self._urgency == _FAR)))
        urgent = urgent[np.argsort(-self._urgency[urgent], kind="stable")[:room]]
        self._round[urgent] = False
        others = self._trackers.topics.most_moved(np.flatnonzero(self._round), size - len(urgent))
        people = np.concatenate((urgent, others))
        taken, self._taken = Slice(people, self._due[people]), len(people)
        self._due[people], self._round[people], self._urgency[people] = False, False, _FAR
        return taken

    def end_slice(self) -> tuple[Milestone | None, float]:
        """If that ended a round: the milestone that it has reached, and the seconds to rest."""
        now = time.monotonic()
        seconds = max(now - self._slice_began, 1e-3)
        if self._live and (seconds > _SECONDS_PER_SLICE or self._taken >= self._size):
            fitting = int(self._taken * _SECONDS_PER_SLICE / seconds)
            self._size = max(min(fitting, 4 * self._size), _FIRST_SLICE // 8)
        if self._round.any():
            return None, 0
        reached, self._milestone = self._milestone, None
        if not self._taken:
            return reached, 0
        quiet, self._round_ended = self._round_began - self._round_ended, now
        if quiet > _LONGEST_GAP_IN_A_STREAM:
            return reached, 0
        seconds = now - self._round_began
        # One of several owners also sits out the others' share, or its rounds would only be more.
        others = min(seconds * (self._owners - 1), _LONGEST_REST)
        return reached, min(_REST_PER_WORK * seconds, _LONGEST_REST) + others

    def _pending(self) -> Mask:
        topics, terms, tags = self._trackers
        return (topics.stale | terms.stale | tags.stale | self._due) & self._served
