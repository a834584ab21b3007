"""What every stage but ingest has in common: an owner that follows the change log."""

import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from redis import RedisError

from tiecast.errors import DeposedError, TiecastError
from tiecast.state.changelog import Changes, Cursor, read_changes
from tiecast.state.model_keys import read_model
from tiecast.state.people import is_anyone_stale
from tiecast.state.progress import Ownership, Progress, parts_of
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.store_settings import CHANGEABLE
from tiecast.state.tallies import read_today

if TYPE_CHECKING:
    from tiecast.models.model import Model
    from tiecast.models.text.lexicon import Lexicon

Item = TypeVar("Item")
Value = TypeVar("Value")

_log = logging.getLogger(__name__)

_SECONDS_BETWEEN_REPORTS = 0.1
_SECONDS_BETWEEN_WAKINGS = 0.05  # or each of ingest's commits would cost every stage a step
_LONGEST_UNFADED_SECONDS = 120
# These say nothing against the data that was being worked on.
_NOT_FROM_DATA = TiecastError, RedisError, MemoryError


class Milestone(NamedTuple):
    """A stage's place in the log, and when it looked."""

    position: bytes
    time: float


class Follower(ABC):
    """Notes the log's end, reads the whole state, then rereads what each record names.

    Start, takeover, falling behind the log and new topics all take that one path. With
    `live=False` no clock may decide anything that is written. `parts` is for a divided stage.
    """

    name: ClassVar[str]
    # Such a stage waits until everyone's history is expressed in the current model's topics.
    reads_own_interests: ClassVar[bool] = True
    # A change to one of these settings has the stage rebuild.
    settings_used: ClassVar[Collection[str]] = CHANGEABLE

    def __init__(
        self, store: Store, *, live: bool = False, parts: Collection[int] | None = None
    ) -> None:
        self.store = store
        self.live = live
        self.parts = parts_of(self.name) if parts is None else parts
        # For `rebuild`: what has changed since the stage's output was last complete, if known.
        self.missed: Changes | None = None
        self._ownership: Ownership | None = None
        self._cursor = Cursor(store)
        self._settings = store.settings
        self._pending = self._is_busy = False
        self._model: Model | None = None
        self._lexicon: Lexicon | None = None
        self._today: int | None = None
        self._faded_to: int | None = None
        self._faded_at = self._rested_at = self._woke_at = 0.0
        self._looked_at = self._reported_at = 0.0
        self._since: float | None = None
        self._finished = b""
        self._facts: dict[str, Any] = {}
        self._reported: Progress | None = None

    @abstractmethod
    def rebuild(self) -> None:
        """Drop what is in memory and load the state. Leftover keys must go, here or in `work`.

        If `missed` is not None, only what it names need be written again.
        """

    @abstractmethod
    def absorb(self, changes: Changes) -> None:
        """Reread what the changes name. `model` and `store.settings` are current already."""

    @abstractmethod
    def work(self) -> bool:
        """Do one bounded slice of what is pending, and say whether more is."""

    def fade(self) -> None:
        """Move on to a new day under a half-life. Only if the stage `reads_own_interests`."""
        self.missed = None
        self.rebuild()

    @property
    def model(self) -> "Model":
        if self._model is None:
            self._model = read_model(self.store)
        return self._model

    @property
    def today(self) -> int:
        if self._today is None:
            self._today = read_today(self.store)
        return self._today

    def report(self, facts: dict[str, Any]) -> None:
        """Have `status` show these."""
        self._facts = self._facts | facts

    def milestone(self) -> Milestone:
        """Stands for all that has been absorbed so far."""
        return Milestone(self._cursor.position, self._looked_at)

    def reach(self, milestone: Milestone) -> None:
        """Say that all that the milestone stands for is published.

        A stage that a steady stream never lets settle shows its progress this way.
        """
        self._finished, self._since = milestone.position, max(self._since or 0, milestone.time)

    def rest(self, seconds: float) -> None:
        """Let changes gather for so long, if the next step may wait."""
        self._rested_at = time.monotonic() + seconds

    def without_failures(
        self, work: Callable[[Sequence[Item]], Value], items: Sequence[Item]
    ) -> list[Value]:
        """`[work(items)]`, or if that raises, the results for runs of items that do not.

        One damaged record then costs its own output, and not the stage. `status` counts them.
        """
        try:
            return [work(items)]
        except _NOT_FROM_DATA:
            raise
        except Exception as error:
            if len(items) > 1:
                halves = items[: len(items) // 2], items[len(items) // 2 :]
                return [value for half in halves for value in self.without_failures(work, half)]
            # The exception's own text may quote what is stored.
            _log.error("%s skips %s: %s", self.name, list(items), type(error).__name__)
            self.report({"skipped": self._facts.get("skipped", 0) + 1})
            return []

    def transaction(self) -> Transaction:
        """One that commits only while this is the stage's owner and its generation holds.

        Commit each transaction before beginning the next.
        """
        return self._claimed.transaction(self._cursor.generation)

    def claim(self) -> None:
        """Depose the stage's previous owner. The next step starts from the stored state."""
        self._leave()
        self.store.refresh()
        self._ownership = Ownership(self.store, self.name, self.parts)
        self._cursor = Cursor(self.store)

    def close(self) -> None:
        self._leave()

    def step(self, wait: float = 0) -> bool:
        """Take in new changes and do a slice of work. False means that the stage is settled.

        Blocks for up to `wait` seconds if there is nothing to do. After DeposedError or a Redis
        error, only `claim` makes the stage usable again.
        """
        cursor = self._cursor
        is_idle = not self._pending and cursor.position
        until = max(self._rested_at, self._woke_at + _SECONDS_BETWEEN_WAKINGS if is_idle else 0)
        time.sleep(max(min(wait, until - time.monotonic()), 0))
        if wait and is_idle:
            cursor.wait(wait)
            self._woke_at = time.monotonic()
        self._looked_at = time.time()
        end = self._claimed.read_log_end()
        if not self._pending and end == (cursor.generation, cursor.position):
            return False
        try:
            self._advance(end)
        except DeposedError:
            # A new generation fails a commit too, and is no reason to give the stage up.
            if self._claimed.read_log_end()[0] == cursor.generation:
                raise
        return True

    @property
    def _claimed(self) -> Ownership:
        if self._ownership is None:
            raise DeposedError(f"the {self.name} stage has not been claimed")
        return self._ownership

    def _advance(self, end: tuple[bytes, bytes]) -> None:
        is_new_owner, has_moved = not self._cursor.generation, end[1] != self._cursor.position
        changes = self._cursor.advance(end)
        if changes is None or changes.model or changes.settings:
            self.store.refresh()
            self._model = self._model and read_model(self.store, self._model)
        if changes is None or self._has_new_settings() or (has_moved and not self._take(changes)):
            if not self._load(is_new_owner):
                self._cursor.rewind()
                return
        elif self._must_fade():
            self._faded_to, self._faded_at = self.today, time.monotonic()
            self._since = self._since or time.time()
            self.fade()
        self._is_busy = self.work()
        if not self._is_busy:
            self._finished, self._since = self._cursor.position, None
        if is_unfaded := self._is_unfaded():
            self._finished = b""  # the log does not tell a new owner what a new day has moved
        self._pending = self._is_busy or is_unfaded
        self._record_progress()

    def _take(self, changes: Changes) -> bool:
        """False if the changes could not be absorbed, which may have left memory half updated."""
        self._since, self._today = self._since or changes.time, None
        try:
            self.absorb(changes)
        except _NOT_FROM_DATA:
            raise
        except Exception as error:
            _log.error("%s reads the state anew after %s", self.name, type(error).__name__)
            return False
        return True

    def _load(self, is_new_owner: bool) -> bool:
        """Rebuild, unless some history must first be moved to the current model."""
        self._finished, self.missed = self._find_missed() if is_new_owner else (b"", None)
        self._pending, self._today, self._settings = True, None, self.store.settings
        self._since, self._reported = self._since or time.time(), None
        self._record_progress()
        if self.reads_own_interests and self._reexpress():
            return False
        fades = self.store.settings.half_life and self.reads_own_interests
        self._faded_to, self._faded_at = self.today if fades else None, time.monotonic()
        self.rebuild()
        return True

    def _find_missed(self) -> tuple[bytes, Changes | None]:
        """Where the previous owner finished, and the changes since, if the log tells."""
        last, cursor = self._claimed.read_progress(), self._cursor
        if last.finished and last.generation.encode() == cursor.generation:
            missed = read_changes(self.store, last.finished.encode(), cursor.position)
            if missed is not None and not (missed.model or missed.settings):
                return last.finished.encode(), missed
        return b"", None

    def _has_new_settings(self) -> bool:
        old, new = self._settings, self.store.settings
        return any(getattr(old, name) != getattr(new, name) for name in self.settings_used)

    def _is_unfaded(self) -> bool:
        return self._faded_to is not None and self._faded_to != self.today

    def _must_fade(self) -> bool:
        """A backfill passes a day a second, so a new day waits for the profiles that are due."""
        is_overdue = self.live and time.monotonic() > self._faded_at + _LONGEST_UNFADED_SECONDS
        return self._is_unfaded() and (is_overdue or (self._pending and not self._is_busy))

    def _reexpress(self) -> bool:
        if not is_anyone_stale(self.store):
            return False
        from tiecast.models.text.lexicon import Lexicon
        from tiecast.streams.ingest.reexpress import reexpress_some

        self._lexicon = self._lexicon or Lexicon()
        reexpress_some(self.transaction(), self.model, self._lexicon)
        return True

    def _record_progress(self) -> None:
        cursor, last = self._cursor, self._reported
        still_busy = self._pending and last is not None and last.pending
        if still_busy and time.monotonic() < self._reported_at + _SECONDS_BETWEEN_REPORTS:
            return
        if self.live:
            self.report({"cpu_seconds": round(time.process_time(), 2)})
        progress = Progress(
            *(cursor.position.decode(), self._pending, self._since, self._facts),
            *(self._finished.decode(), cursor.generation.decode()),
        )
        transaction = self.transaction()
        self._claimed.write_progress(transaction, progress)
        transaction.commit()
        self._reported, self._reported_at = progress, time.monotonic()

    def _leave(self) -> None:
        if self._ownership is not None:
            self._ownership.close()
        self._ownership = self._reported = None


FOLLOWERS = {
    "train": "Trainer",
    "tags": "TagTopics",
    "keywords": "Keywords",
    "propagate": "Propagator",
    "catalogue": "Catalogue",
}


def follower_class(name: str) -> type[Follower]:
    stage: type[Follower] = getattr(import_module(f"{__package__}.{name}.stage"), FOLLOWERS[name])
    return stage
