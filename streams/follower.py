"""What every stage but ingest has in common: one owner, following the change log."""

import time
from abc import ABC, abstractmethod
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec
from redis.client import PubSub

from tiecast.errors import DeposedError
from tiecast.state.changelog import Changes, logged_bytes, read_changes
from tiecast.state.model_keys import read_model
from tiecast.state.progress import STAGES, Progress, presence_channel, read_progress
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction, new_token
from tiecast.state.tallies import read_today

if TYPE_CHECKING:
    from tiecast.models.model import Model
    from tiecast.models.text.lexicon import Lexicon

_SECONDS_BETWEEN_REPORTS = 1.0
_LONGEST_UNFADED_SECONDS = 120
_BYTES_KEPT_FOR_READERS = 4 << 20  # clients follow the log too, but record no position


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
        self._owners = store.keys.private("owners")
        self._token = self._generation = self._position = b""
        self._presence: PubSub | None = None
        self._built = self._pending = False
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

        The token changes with each commit, so a Redis restored from an older file is noticed.
        Commit each transaction before beginning the next.
        """
        transaction = self.store.transaction()
        transaction.fence(self._owners, self.name, self._token)
        transaction.fence(self.store.keys.meta, "generation", self._generation)
        token = new_token()
        transaction.write("HSET", self._owners, self.name, token)
        transaction.after_commit(lambda: setattr(self, "_token", token))
        return transaction

    def claim(self) -> None:
        """Depose the stage's previous owner. The next step starts from the stored state."""
        self._leave()
        self.store.refresh()
        self._presence = self.store.redis.pubsub()
        self._presence.subscribe(presence_channel(self.store, self.name))
        self._token, self._generation = new_token(), b""
        self.store.redis.hset(self._owners, self.name, self._token)

    def close(self) -> None:
        self._leave()

    def step(self, wait: float = 0) -> bool:
        """Take in new changes and do a slice of work. False means that the stage is settled.

        Blocks for up to `wait` seconds if there is nothing to do. After DeposedError or a Redis
        error, only `claim` makes the stage usable again.
        """
        if wait and self._built and not self._pending:
            changes = {self.store.keys.changes: self._position}
            self.store.redis.xread(changes, count=1, block=max(1, int(wait * 1000)))  # type: ignore[arg-type]
        self._looked_at = time.time()
        generation, end = self._look()
        try:
            if generation != self._generation:
                self._restart(generation)
            elif self._built and not self._pending and end == self._position:
                return False
            self._advance(end)
        except DeposedError:
            if self._look()[0] == self._generation:
                raise
        return True

    def _look(self) -> tuple[bytes, bytes]:
        token, (generation, end) = self.store.read(
            [
                ("HGET", self._owners, self.name),
                ("HMGET", self.store.keys.meta, "generation", "log"),
            ]
        )
        if token != self._token or not generation:
            raise DeposedError(f"the {self.name} stage has another owner, or Redis went back")
        return generation, end

    def _restart(self, generation: bytes) -> None:
        self._generation, self._built = generation, False
        self.store.refresh()
        if self._model is not None:
            self._model = read_model(self.store, self._model)

    def _advance(self, end: bytes) -> None:
        if self._built and end != self._position:
            self._follow(end)
        if not self._built:
            self._position, self._pending, self._today = end, True, None
            self._since, self._milestone = self._since or time.time(), None
            self._record_progress()
            if self.reads_own_interests and self._reexpress():
                return
            fades = self.store.settings.half_life and self.reads_own_interests
            self._faded_to = self.today if fades else None
            self.rebuild()
            self._built, self._built_at = True, time.monotonic()
        self._pending = self.work()
        if self._must_fade():
            self._built, self._pending = False, True
        if not self._pending:
            self._since = None
        self._record_progress()

    def _follow(self, end: bytes) -> None:
        changes = read_changes(self.store, self._position, end)
        if changes is None:
            self._built = False
            return
        self._position = end
        self._since = self._since or changes.time
        self._today = None
        self.absorb(changes)

    def _must_fade(self) -> bool:
        """A backfill passes a day a second, so a new day waits for the profiles that are due."""
        if self._faded_to is None or self._faded_to == self.today:
            return False
        is_overdue = self.live and time.monotonic() > self._built_at + _LONGEST_UNFADED_SECONDS
        return is_overdue or not self._pending

    def _reexpress(self) -> bool:
        if not self.store.redis.exists(self.store.keys.private("stale")):
            return False
        from tiecast.models.text.lexicon import Lexicon
        from tiecast.streams.ingest.reexpress import reexpress_some

        self._lexicon = self._lexicon or Lexicon()
        reexpress_some(self.transaction(), self.model, self._lexicon)
        return True

    def _record_progress(self) -> None:
        progress = Progress(self._position.decode(), self._pending, self._since, self._facts)
        last = self._reported
        still_busy = progress.pending and last is not None and last.pending
        if still_busy and time.monotonic() < self._reported_at + _SECONDS_BETWEEN_REPORTS:
            return
        transaction = self.transaction()
        key = self.store.keys.private("progress")
        transaction.write("HSET", key, self.name, msgspec.json.encode(progress))
        everyone = read_progress(self.store)[1] | {self.name: progress}
        slowest = min(logged_bytes(one.position) for one in everyone.values())
        transaction.write(
            "XTRIM",
            self.store.keys.changes,
            "MINID",
            str(max(0, slowest - _BYTES_KEPT_FOR_READERS)),
        )
        transaction.commit()
        self._reported, self._reported_at = progress, time.monotonic()

    def _leave(self) -> None:
        if self._presence is not None:
            self._presence.close()
        self._presence = self._reported = None


FOLLOWERS = dict(zip(STAGES, ("Trainer", "TagTopics", "Propagator", "Catalogue"), strict=True))


def follower_class(name: str) -> type[Follower]:
    stage: type[Follower] = getattr(import_module(f"{__package__}.{name}.stage"), FOLLOWERS[name])
    return stage
