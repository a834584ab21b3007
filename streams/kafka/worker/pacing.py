"""Having the other stages give way while ingest works through a backlog.

What they would publish meanwhile is soon overwritten, and writing it takes Redis from ingest.
"""

import time
from collections.abc import Callable

from tiecast.state.offsets import read_lag
from tiecast.state.redis.store import Store

BACKLOG = 10_000  # events: about a second of ingest
_TURN_SECONDS = 0.1
_REST_PER_WORK = 20
_LONGEST_REST = 10


class Pacer:
    """`rest` waits for that many seconds, and may return True to say that the stage is ending."""

    def __init__(
        self,
        store: Store,
        rest: Callable[[float], bool],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._store, self._rest, self._clock = store, rest, clock
        self._resumed = clock()

    def give_way(self) -> None:
        """Call after each step. Never rests for good, since the backlog may have no worker."""
        worked = self._clock() - self._resumed
        if worked < _TURN_SECONDS:
            return
        until = self._clock() + min(worked * _REST_PER_WORK, _LONGEST_REST)
        while self._clock() < until and (read_lag(self._store) or 0) > BACKLOG:
            if self._rest(_TURN_SECONDS):
                break
        self._resumed = self._clock()
