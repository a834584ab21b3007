"""Keeps everyone's inferred vector within the tolerance while ties and interests change."""

from collections.abc import Iterator
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from tiecast.models.propagation.drift import FAR, Drift
from tiecast.models.propagation.held import Held
from tiecast.models.propagation.ledger import Ledger, Reading
from tiecast.models.propagation.propagation import LANES, Propagation
from tiecast.models.propagation.rows import Indices, grown

Holder = TypeVar("Holder", bound=Held)
Mask = NDArray[np.bool_]

# Ties crossed in one call, about 30 ms of work. A count, so that a replay repeats.
_SLICE = 3_000_000
_MOST_IN_A_SLICE = 64 * LANES
NOBODY = np.zeros(0, np.int64)


class Tracker(Generic[Holder]):
    """Tell `drift` of each change, and call `refresh` until nobody is `stale`.

    Changes merge: however many reach a person, their vector is worked out once. The most urgent
    go first, one ego network each, and a sweep takes the rest when that is cheaper.
    """

    def __init__(self, propagation: Propagation, held: Holder, tolerance: float) -> None:
        self.propagation, self.held = propagation, held
        self.drift = Drift(propagation)
        self.ledger = Ledger(self.drift)
        self.recomputed = self.sweeps = 0
        # Gaining or losing a whole vector is a distance of 1, which must always show.
        self._tolerance = min(tolerance, 1)
        self._sweep: Iterator[Indices] | None = None
        self._overtaken = np.zeros(len(propagation.masses), bool)

    @property
    def sweeping(self) -> bool:
        return self._sweep is not None

    def grow(self) -> None:
        people = len(self.propagation.masses)
        for part in self.drift, self.ledger, self.held:
            part.grow(people)
        self._overtaken = grown(self._overtaken, people)

    def stale(self, wanted: Mask) -> Mask:
        return self.ledger.stale() & wanted

    def refresh(self, stale: Indices) -> Indices:
        """Do one slice of work for the stale people, and return those whose held vector changed."""
        if self._sweep is not None:
            near = stale[self.drift.hops[stale] <= 1]
            changed = [self._recompute(self.ledger.most_urgent(near, LANES))[0]]
            return np.concatenate([*changed, next(self._sweep)])
        urgent = self.ledger.most_urgent(stale, _MOST_IN_A_SLICE)
        changed, spent = [NOBODY], 0
        for done in range(LANES, len(urgent) + LANES, LANES):
            moved, crossed = self._recompute(urgent[done - LANES : done])
            changed.append(moved)
            spent += crossed
            if spent / done * (len(stale) - done) > self.propagation.sweep_cost():
                self._sweep = self._sweep_in_slices()
            if spent > _SLICE or self._sweep is not None:
                break
        return np.concatenate(changed)

    def _recompute(self, people: Indices) -> tuple[Indices, int]:
        if not len(people):
            return NOBODY, 0
        exact = self.propagation.infer(people, self.held.needed(self.propagation.popular))
        draft = self.held.draft(len(people))
        draft.add(exact.columns, exact.values)
        rows, totals = np.arange(len(people)), exact.reach + exact.priors
        changed, allowances = self.held.adopt(people, draft, rows, totals, self._tolerance)
        reading = Reading(self.drift.moved[people], self.drift.popular_moved)
        self.ledger.settle(people, reading, exact.reach, exact.priors, allowances)
        self.drift.hops[people], self._overtaken[people] = FAR, True
        self.recomputed += len(people)
        return changed, exact.crossed

    def _sweep_in_slices(self) -> Iterator[Indices]:
        """Works on a copy of the graph. What changes meanwhile counts as drift after it."""
        moved, popular_moved = self.drift.moved.copy(), self.drift.popular_moved
        due = self.ledger.stale(spared=0.5)
        self.drift.hops[:], self._overtaken[:] = FAR, False
        reach, priors, blocks = self.propagation.sweep()
        draft = self.held.draft(len(moved))
        spent = 0
        for columns, values in blocks:
            draft.add(columns, values)
            spent += self.propagation.pass_cost()
            if spent > _SLICE:
                spent = 0
                yield NOBODY
        people = np.flatnonzero(due & ~self._overtaken[: len(due)])
        reach, priors = reach[people], priors[people]
        changed, allowances = self.held.adopt(
            people, draft, people, reach + priors, self._tolerance
        )
        self.ledger.settle(people, Reading(moved[people], popular_moved), reach, priors, allowances)
        self._sweep = None
        self.sweeps += 1
        yield changed
