"""Keeps everyone's inferred vector within the tolerance while ties and interests change."""

from typing import Generic, TypeVar

import numpy as np

from tiecast.models.arrays import NOBODY, Indices, grown
from tiecast.models.propagation.cached_vectors import Fresh, Held
from tiecast.models.propagation.error_bounds import Drift, ErrorBounds
from tiecast.models.propagation.frontier import Frontier
from tiecast.models.propagation.solvers import Solver
from tiecast.models.propagation.transition_matrix import Shifts

Holder = TypeVar("Holder", bound=Held)

_EFFORT_PER_SLICE = 150_000_000
_MOST_IN_A_SLICE = 16_384


class Tracker(Generic[Holder]):
    """`record` each change, and `refresh` until nobody is `stale`.

    Changes merge: however many reach a person, their vector is worked out once. A tracker that is
    not `for_writers` leaves out those who have a row of their own.
    """

    def __init__(
        self, drift: Drift, solver: Solver, held: Holder, tolerance: float, *, for_writers: bool
    ) -> None:
        self.propagation, self.drift, self.held = drift.propagation, drift, held
        self.ledger = ErrorBounds(drift)
        self.stale = np.zeros(len(drift.moved), bool)
        self.recomputed = 0
        self._solver, self._tolerance, self._for_writers = solver, tolerance, for_writers
        self._check(slice(None))

    def record(self, tied: Indices, shifts: Shifts, observed: Frontier) -> None:
        people, popular_moved = len(self.propagation.masses), self.drift.popular_moved
        for part in self.drift, self.ledger, self.held:
            part.grow(people)
        self.stale = grown(self.stale, people)
        reached = np.concatenate((self.drift.record(tied, shifts, observed), observed.nodes))
        moves_all = self.drift.popular_moved > popular_moved and self.ledger.has_priors
        self._check(slice(None) if moves_all or len(reached) > people // 8 else reached)

    def refresh(self, people: Indices) -> Indices:
        """One slice of work, the most moved first. Returns those whose held vector changed."""
        people = self.ledger.most_urgent(people, _MOST_IN_A_SLICE)
        changed, done, spent = [NOBODY], 0, 0
        while done < len(people) and spent < _EFFORT_PER_SLICE:
            some = people[done : done + self._solver.at_once]
            values, effort = self._solver.solve(some)
            reach = values.sum(axis=1).astype(np.float64)
            priors = self.propagation.priors(some, reach)
            fresh = Fresh(values, reach, priors, self.propagation.popular)
            moved, allowances = self.held.adopt(some, fresh, self._tolerance)
            self.ledger.settle(some, reach, priors, allowances)
            changed.append(some[moved])
            done, spent = done + len(some), spent + effort
        self.stale[people[:done]] = False
        self.recomputed += done
        return np.concatenate(changed)

    def _check(self, people: Indices | slice) -> None:
        self.stale[people] = self.ledger.stale(people)
        if not self._for_writers:
            self.stale[people] &= self.propagation.masses[people] == 0
