"""The three channels together: who is stale, what to do next, and whose profile is due."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tiecast.models.propagation.flows import Shifts
from tiecast.models.propagation.front import Front
from tiecast.models.propagation.held import KEPT_SHARE, TopLists, WholeVectors
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.rows import Indices, grown
from tiecast.models.propagation.tracker import Mask, Tracker

_HEAD_START = 20  # slices, for a profile next to a change


class Engine:
    """`popular` holds each channel's popular vector as profiles show it, within the tolerance."""

    def __init__(self, channels: Sequence[Propagation], tolerance: float) -> None:
        topics, terms, tags = channels
        people = len(topics.masses)
        whole = WholeVectors(people, len(topics.popular), topics.method.sharpness)
        self.topics = Tracker(topics, whole, tolerance)
        self.terms = Tracker(terms, TopLists(people), tolerance)
        self.tags = Tracker(tags, TopLists(people), tolerance)
        self.trackers: list[Tracker[Any]] = [self.topics, self.terms, self.tags]
        self.popular = [channel.popular for channel in channels]
        self.popular_is_due = True
        self.due = np.ones(people, bool)
        self.stale = np.ones(people, bool)
        self._unknown = np.ones(people, bool)
        self._waited = np.zeros(people, np.int32)
        self._tolerance = min(tolerance, 1)

    @property
    def busy(self) -> bool:
        return bool(self.stale.any()) or any(tracker.sweeping for tracker in self.trackers)

    def record(
        self, tied: Indices, touched: Indices, channels: Sequence[tuple[Shifts, Front]]
    ) -> None:
        """Take in what `Flows.replace` and `Propagation.observe` returned."""
        people = len(self.topics.propagation.masses)
        self.due, self._waited = grown(self.due, people), grown(self._waited, people)
        self.due[touched] = True
        self._waited[touched] += _HEAD_START
        for number, (tracker, change) in enumerate(zip(self.trackers, channels, strict=True)):
            tracker.grow()
            tracker.drift.record(tied, *change)
            popular = tracker.propagation.popular
            distance = np.abs(popular - grown(self.popular[number], len(popular))).sum()
            if distance > KEPT_SHARE * self._tolerance:
                self.popular[number], self.popular_is_due = popular, True
                if tracker is self.topics:
                    self.due |= (tracker.ledger.reach == 0) & (tracker.propagation.masses == 0)

    def advance(self, exists: Mask) -> None:
        """One slice of work in each channel."""
        self.stale, self._unknown = np.zeros_like(exists), np.zeros_like(exists)
        for tracker in self.trackers:
            # Declared terms and a person's own tag topics are shown in place of inferred ones.
            wanted = (
                exists if tracker is self.topics else exists & (tracker.propagation.masses == 0)
            )
            stale = tracker.stale(wanted)
            if tracker.sweeping or stale.any():
                near = tracker.drift.hops <= 1
                changed = tracker.refresh(np.flatnonzero(stale))
                changed = changed[wanted[changed]]
                self.due[changed] = True
                self._waited[changed[near[changed]]] += _HEAD_START
                stale = tracker.stale(wanted)
                self.stale |= stale
                self._unknown |= stale & ~tracker.ledger.computed

    def ready(self) -> Indices:
        """Those whose profile is due, and of whom enough is known to publish it."""
        return np.flatnonzero(self.due & ~self._unknown)

    def take_due(self, count: int) -> Indices:
        """Who to publish next: those beside a change, and those who have waited longest."""
        people = self.ready()
        self._waited[people] += 1
        if len(people) > count:
            people = np.sort(people[np.argpartition(-self._waited[people], count)[:count]])
        self.due[people], self._waited[people] = False, 0
        return people
