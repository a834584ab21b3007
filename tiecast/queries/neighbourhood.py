"""The network in the caller's memory, for the queries that follow paths.

Three ties reach much of an organisation, which is too much to fetch for each question. So the
first question loads what the propagate stage loads, and later ones read only what has changed.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tiecast.models.propagation.methods import Paper
from tiecast.models.propagation.transition_matrix import TransitionMatrix
from tiecast.queries.errors import NotFoundError, RebuildingError, needing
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
        self._is_stale = False

    @contextmanager
    def mirror(self, model: str | None = None) -> Iterator[Mirror]:
        """As of now, in the topics of `model` if given. It holds still until the block ends."""
        with self._lock:
            mirror = self._catch_up()
            if model is not None and (model != self._model or self._is_stale):
                raise RebuildingError(_REBUILDING)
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
        if not end[0]:
            raise RebuildingError(_REBUILDING)
        # Ties hold while history moves to a new model, but topics must be read again after it.
        if self._is_stale and not is_anyone_stale(store):
            self._mirror = None
        # Taken out while it changes, so that a fault midway leaves nothing half updated.
        mirror, self._mirror = self._mirror, None
        day, position = read_fading_day(store), self._cursor.position
        changes = self._cursor.advance(end) if mirror and day == self._day else None
        if mirror is None or changes is None or changes.model or changes.settings:
            mirror, (self._cursor.generation, self._cursor.position) = None, end
        elif position != self._cursor.position:
            tied = mirror.absorb(changes).tied
            if self._paper:
                self._paper.grow(len(mirror.counts))
            if self._paper and len(tied):
                self._paper.replace(tied, mirror.counts.take(tied))
        if mirror is None:
            store.refresh()
            self._is_stale = is_anyone_stale(store)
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

    def distance(self, person: str) -> float:
        """Infinite beyond three ties."""
        number = self._people.index.get(person)
        strength = 0 if number is None else self._routes.strengths[number]
        return round(-math.log(strength), 4) if strength else math.inf

    def path(self, person: str) -> list[str]:
        return [self._people.names[one] for one in self._routes.path(self._people.index[person])]
