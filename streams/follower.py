"""What every stage but ingest has in common: one owner, following the change log."""

import time
from abc import ABC, abstractmethod
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from tiecast.errors import DeposedError
from tiecast.state.changelog import Changes, Cursor
from tiecast.state.model_keys import read_model
from tiecast.state.people import is_anyone_stale
from tiecast.state.progress import STAGES, Ownership, Progress
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.tallies import read_today

if TYPE_CHECKING:
    from tiecast.models.model import Model
    from tiecast.models.text.lexicon import Lexicon

_SECONDS_BETWEEN_REPORTS = 1.0
_LONGEST_UNFADED_SECONDS = 120


class Follower(ABC):
    """Notes the log's end, reads the whole state, then rereads what each record names.

    Start, takeover, falling behind the log, a `forget` and a new model all take that one path.
    With `live=False` no clock may decide anything that is written.
    """

    name: ClassVar[str]
    # Such a stage waits until everyone's history is expressed in the current model's topics.
    reads_own_interests: ClassVar[bool] = True

    def __init__(self, store: Store, *, live: bool = False) -> None:
        self.store = store
        self.live = live
        self._ownership: Ownership | None = None
        self._cursor = Cursor(store)
        self._pending = False
        self._model: Model | None = None
        self._lexicon: Lexicon | None = None
        self._today: int | None = None
        self._faded_to: int | None = None
        self._built_at = 0.0
        self._since: float | None = None
        self._milestone: float | None = None
        self._looked_at = 0.0
        self._facts: dict[str, Any] = {}
        self._reported: Progress | None = None
        self._reported_at = 0.0

    @abstractmethod
    def rebuild(self) -> None:
        """Drop what is in memory and load the state. Leftover keys must go, here or in `work`."""

    @abstractmethod
    def absorb(self, changes: Changes) -> None:
        """Reread what the changes name."""

    @abstractmethod
    def work(self) -> bool:
        """Do one bounded slice of what is pending, and say whether more is."""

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

    def pass_milestone(self) -> None:
        """Say that all that was pending at the previous call is done.

        A stage that a steady stream never lets settle shows its progress this way.
        """
        if self._milestone is not None:
            self._since = max(self._since or 0, self._milestone)
        self._milestone = self._looked_at

    def transaction(self) -> Transaction:
        """One that commits only while this is the stage's owner and its generation holds.

        Commit each transaction before beginning the next.
        """
        return self._claimed.transaction(self._cursor.generation)

    def claim(self) -> None:
        """Depose the stage's previous owner. The next step starts from the stored state."""
        self._leave()
        self.store.refresh()
        self._ownership, self._cursor = Ownership(self.store, self.name), Cursor(self.store)

    def close(self) -> None:
        self._leave()

    def step(self, wait: float = 0) -> bool:
        """Take in new changes and do a slice of work. False means that the stage is settled.

        Blocks for up to `wait` seconds if there is nothing to do. After DeposedError or a Redis
        error, only `claim` makes the stage usable again.
        """
        cursor = self._cursor
        if wait and not self._pending and cursor.position:
            cursor.wait(wait)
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
        before = self._cursor.generation, self._cursor.position
        changes = self._cursor.advance(end)
        if end[0] != before[0]:
            self.store.refresh()
            self._model = self._model and read_model(self.store, self._model)
        if changes is None:
            if not self._load():
                self._cursor.rewind()
                return
        elif end != before:
            self._since, self._today = self._since or changes.time, None
            self.absorb(changes)
        self._pending = self.work()
        must_fade = self._must_fade()
        self._pending |= must_fade
        if not self._pending:
            self._since = None
        self._record_progress()
        if must_fade:
            self._cursor.rewind()

    def _load(self) -> bool:
        """Rebuild, unless some history must first be moved to the current model."""
        self._pending, self._today = True, None
        self._since, self._milestone = self._since or time.time(), None
        self._record_progress()
        if self.reads_own_interests and self._reexpress():
            return False
        fades = self.store.settings.half_life and self.reads_own_interests
        self._faded_to = self.today if fades else None
        self.rebuild()
        self._built_at = time.monotonic()
        return True

    def _must_fade(self) -> bool:
        """A backfill passes a day a second, so a new day waits for the profiles that are due."""
        if self._faded_to is None or self._faded_to == self.today:
            return False
        is_overdue = self.live and time.monotonic() > self._built_at + _LONGEST_UNFADED_SECONDS
        return is_overdue or not self._pending

    def _reexpress(self) -> bool:
        if not is_anyone_stale(self.store):
            return False
        from tiecast.models.text.lexicon import Lexicon
        from tiecast.streams.ingest.reexpress import reexpress_some

        self._lexicon = self._lexicon or Lexicon()
        reexpress_some(self.transaction(), self.model, self._lexicon)
        return True

    def _record_progress(self) -> None:
        progress = Progress(self._cursor.position.decode(), self._pending, self._since, self._facts)
        last = self._reported
        still_busy = progress.pending and last is not None and last.pending
        if still_busy and time.monotonic() < self._reported_at + _SECONDS_BETWEEN_REPORTS:
            return
        transaction = self.transaction()
        self._claimed.write_progress(transaction, progress)
        transaction.commit()
        self._reported, self._reported_at = progress, time.monotonic()

    def _leave(self) -> None:
        if self._ownership is not None:
            self._ownership.close()
        self._ownership = self._reported = None


FOLLOWERS = dict(zip(STAGES, ("Trainer", "TagTopics", "Propagator", "Catalogue"), strict=True))


def follower_class(name: str) -> type[Follower]:
    stage: type[Follower] = getattr(import_module(f"{__package__}.{name}.stage"), FOLLOWERS[name])
    return stage
