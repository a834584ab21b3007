"""The network in the caller's memory, for the queries that follow paths.

Three ties reach much of an organisation, which is too much to fetch for each question. So the
first question loads what the propagate stage loads, and later ones read only what has changed.
"""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from tiecast.errors import StoreError
from tiecast.models.propagation.methods import Paper
from tiecast.models.propagation.transition_matrix import TransitionMatrix
from tiecast.queries.errors import NotFoundError, needing
from tiecast.queries.paths import StrongestPaths
from tiecast.state.changelog import Cursor, read_log_end
from tiecast.state.model_keys import read_model
from tiecast.state.people import is_anyone_stale
from tiecast.state.redis.store import Store
from tiecast.state.tallies import read_fading_day, read_today
from tiecast.streams.propagate.mirror import Mirror

_REBUILDING = "profiles are being rebuilt; try again when `tiecast status` has settled"


class Neighbourhood:
    """Threads may share one; their questions take turns."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._mirror: Mirror | None = None
        self._paper: TransitionMatrix | None = None
        self._cursor = Cursor(store)
        self._day, self._model = 0, ""

    @contextmanager
    def mirror(self, model: str | None = None) -> Iterator[Mirror]:
        """As of now, in the topics of `model`. It holds still until the block ends."""
        with self._lock:
            mirror = self._catch_up()
            if model not in (None, self._model):
                raise StoreError(_REBUILDING)
            yield mirror

    @contextmanager
    def reach(self, person: str) -> Iterator["Reach"]:
        with self.mirror() as mirror:
            self._paper = self._paper or TransitionMatrix(Paper(), mirror.counts.matrix())
            yield Reach(mirror, self._paper, person)

    def _catch_up(self) -> Mirror:
        store = self._store
        with needing("ties"):
            end = read_log_end(store)
        if not end[0] or is_anyone_stale(store):
            raise StoreError(_REBUILDING)
        # Taken out while it changes, so that a fault midway leaves nothing half updated.
        mirror, self._mirror = self._mirror, None
        day, position = read_fading_day(store), self._cursor.position
        changes = self._cursor.advance(end) if mirror and day == self._day else None
        if mirror is None or changes is None:
            mirror, (self._cursor.generation, self._cursor.position) = None, end
        elif position != self._cursor.position:
            tied = mirror.absorb(changes).tied
            if self._paper:
                self._paper.grow(len(mirror.counts))
            if self._paper and len(tied):
                self._paper.replace(tied, mirror.counts.take(tied))
        if mirror is None:
            store.refresh()
            model = read_model(store)
            self._paper, self._model = None, model.version
            mirror = Mirror(store, model, read_today(store))
        self._mirror, self._day = mirror, day
        return mirror


class Reach:
    """Social distance from one person: the least sum of 1 / strength over at most three ties."""

    def __init__(self, mirror: Mirror, transitions: TransitionMatrix, person: str) -> None:
        self.person = person
        self._people = mirror.people
        if person not in self._people.index:
            raise NotFoundError(f"not found: {person}")
        self._routes = StrongestPaths(
            self._people.index[person], transitions.outward, transitions.inward
        )

    def nearest(self, count: int) -> list[str]:
        """The first `count` of everyone by `nearest_first`, in no set order."""
        strengths = self._routes.strengths
        reached = np.flatnonzero(strengths)
        if len(reached) > count:
            least = -np.partition(-strengths[reached], count - 1)[count - 1]
            nearer = reached[strengths[reached] > least]
            reached = np.concatenate((nearer, reached[strengths[reached] == least]))[:count]
        return [self._people.names[one] for one in reached.tolist()]

    def nearest_first(self, people: Sequence[str]) -> list[str]:
        """Those of some people who are within three ties."""
        index, strengths = self._people.index, self._routes.strengths
        numbers = np.sort(np.array([index[one] for one in people if one in index], np.int64))
        numbers = numbers[strengths[numbers] > 0]
        ordered = numbers[np.argsort(-strengths[numbers], kind="stable")]
        return [self._people.names[one] for one in ordered.tolist()]

    def distance(self, person: str) -> float:
        return round(-math.log(self._routes.strengths[self._people.index[person]]), 4)

    def path(self, person: str) -> list[str]:
        return [self._people.names[one] for one in self._routes.path(self._people.index[person])]
