"""One worker: it ingests the partitions, and runs the stages, that Kafka assigns to it."""

import contextlib
import logging
import threading
import time
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import redis

from tiecast.errors import DeposedError, StoreBusyError, StoreError, TiecastError
from tiecast.state.identities import read_blocks, read_rules_version
from tiecast.state.progress import parts_of
from tiecast.state.redis.connection import is_transient
from tiecast.state.redis.embedded import purge_history
from tiecast.state.redis.store import Store
from tiecast.streams.kafka.admin import Admin
from tiecast.streams.kafka.blocks import BlockTopic
from tiecast.streams.kafka.broker import EVENT_PARTITIONS, Broker
from tiecast.streams.kafka.worker.assignor import Assignor
from tiecast.streams.kafka.worker.feed import Feed
from tiecast.streams.kafka.worker.forking import preload
from tiecast.streams.kafka.worker.ingest_process import IngestEndedError, IngestProcess
from tiecast.streams.kafka.worker.member import (
    Assignment,
    KafkaBusyError,
    Member,
    Records,
    waiting_for_kafka,
)
from tiecast.streams.kafka.worker.stage_processes import StageProcesses

if TYPE_CHECKING:
    from tiecast.settings import Settings

_log = logging.getLogger(__name__)

INGEST = "ingest"
_COMMIT_SECONDS = 1
_IDLE_COMMIT_SECONDS = 10
_CHECK_STORE_SECONDS = 1
_CHECK_BLOCKS_SECONDS = 300  # for those that another namespace has added
_JOINING = "joining the consumer group"
_SILENCE = "Kafka does not answer"


class Worker:
    """Waits out faults that may pass, and raises a TiecastError for those that will not.

    After `open`, the app calls `prepare`, fetches, and calls `apply`; after an error in any of
    those, `recover`.
    """

    def __init__(
        self,
        settings: "Settings",
        stages: Collection[str],
        *,
        session_timeout: float,
        accept_gaps: bool = False,
        propagate_owners: int = 1,
    ) -> None:
        broker = Broker.from_settings(settings)
        self._accept_gaps, self._ingests = accept_gaps, INGEST in stages
        self._stage_of = {broker.stage_topic(stage): stage for stage in stages if stage != INGEST}
        self._admin = Admin(broker)
        preload({INGEST, *stages})
        events = broker.event_topics if self._ingests else []
        self._admin.create(
            dict.fromkeys(events, EVENT_PARTITIONS) | dict.fromkeys(self._stage_of, 1)
        )
        if "propagate" in stages:
            self._admin.grow(broker.stage_topic("propagate"), propagate_owners)
        self._admin.require("READ", [*events, *self._stage_of])
        self._blocks = BlockTopic(self._admin) if self._ingests else None

        self.store = Store(settings.redis_url(write=True), settings.namespace)
        self.ingest, self.stages = IngestProcess(settings), StageProcesses()
        namespace = settings.namespace
        group = namespace if namespace == broker.topic_prefix else broker.topic(namespace)
        assignor = Assignor(broker, propagate_owners, embedded=self._admin.is_embedded)
        self.member = Member(broker, group, [*self._stage_of, *events], session_timeout, assignor)
        self.feed: Feed | None = None
        self.stopping = threading.Event()
        self.turned_at = self._checked_at = self._blocks_read_at = time.monotonic()
        self._waiting_for: str | None = _JOINING
        self._committed: object = None
        self._is_open = self._kafka_is_silent = False
        self._store_id = self._searched_id = self._rules = b""

    @property
    def why_not_ready(self) -> str | None:
        feed = self.feed
        if self.stopping.is_set():
            return "stopping"
        if self._waiting_for or feed is None:
            return self._waiting_for or _JOINING
        if self._kafka_is_silent:
            return _SILENCE
        if down := self._owned(feed.assignment).keys() - self.stages.running.keys():
            return f"restarting {', '.join(sorted(down))}"
        return None

    def open(self) -> None:
        """Open the store. That is done again after each fault, since Redis may have lost it."""
        self._is_open = False
        self.ingest.open()
        if not self._ingests:
            self.ingest.close()
        self._store_id, self._rules, self._is_open = self.store.read_id(), b"", True

    def stop(self) -> None:
        """Have the app finish the batch in hand, call `drain`, and return."""
        self.stopping.set()
        self.member.interrupt()

    def drain(self) -> None:
        """Tell Kafka the last offsets, let the stages settle, and end their processes."""
        try:
            if self.feed:
                with contextlib.suppress(
                    KafkaBusyError, IngestEndedError, TiecastError, redis.RedisError
                ):
                    self.feed.finish()
                    self.member.confirm(self.feed.assignment, self.feed.offsets)
        finally:
            self.ingest.close()
            self.stages.drain()
            self._admin.close()

    def prepare(self) -> None:
        """Claim what Kafka has assigned, unless that is done."""
        self.turned_at = time.monotonic()
        self.feed = self.feed or self._take_up_assignment()

    def apply(self, records: Records) -> None:
        """Commit a fetch, which may be empty, and see that the stages run."""
        feed = self.feed
        assert feed is not None
        feed.apply(records)
        self._log_silence()
        if time.monotonic() - self._checked_at > _CHECK_STORE_SECONDS:
            self._checked_at = time.monotonic()
            self._exchange_blocks()
            purge_history(self.store)
        owned = self._owned(feed.assignment)
        if self.stages.due(owned):
            self.member.confirm(feed.assignment, feed.offsets)
            self.stages.keep(owned, self.store)
        # Kafka's copy of the offsets is for lag tools, and shows that Kafka is there.
        interval = _IDLE_COMMIT_SECONDS if feed.offsets == self._committed else _COMMIT_SECONDS
        if time.monotonic() - self.member.confirmed_at > interval:
            self._committed = feed.offsets
            self.member.confirm_later(feed.assignment, feed.offsets)

    def recover(self, error: Exception) -> None:
        """Rest, and have `prepare` claim again. Raises the error if waiting cannot mend it."""
        self.feed = None
        if isinstance(error, KafkaBusyError):
            self._wait(str(error), 0.05 if self.member.assignment is None else 0.2)
            return
        was_open, self._is_open = self._is_open, False
        if isinstance(error, IngestEndedError):
            self._wait(str(error), self.ingest.backoff.seconds_left())
        elif isinstance(error, DeposedError | StoreBusyError):
            self._wait(str(error), 0.2 if isinstance(error, DeposedError) else 1)
        elif isinstance(error, StoreError) and was_open:
            self._wait(f"opening the store again: {error}", 0.2)
        elif isinstance(error, redis.RedisError) and is_transient(error):
            self._wait(f"waiting for Redis: {error}", 1)
        else:
            raise error

    def _take_up_assignment(self) -> Feed:
        assignment = self.member.assignment
        if assignment is None:
            raise KafkaBusyError(self._waiting_for or _JOINING)
        # A store that was made anew may not have this worker's model and identity rules yet.
        if not self._is_open or self._store_id != self.store.read_id():
            self.open()
        # A worker that wakes from a long pause must not claim what is no longer its own.
        self.member.confirm(assignment, self.member.committed(assignment))
        self._exchange_blocks()
        owned = self._owned(assignment)
        self.stages.keep(owned, self.store)
        feed = Feed(self.member, assignment, self._admin, self.store, self.ingest)
        feed.claim(accept_gaps=self._accept_gaps)
        self._waiting_for = self._committed = None
        partitions = len(assignment.partitions)
        _log.info("ready: %d partitions; stages: %s", partitions, ", ".join(owned) or "none")
        return feed

    def _exchange_blocks(self) -> None:
        """Bring the blocks in Redis and in Kafka up to each other, if either may have changed."""
        rules = read_rules_version(self.store)  # also shows a worker with no share that Redis is up
        is_due = (
            rules != self._rules or time.monotonic() > self._blocks_read_at + _CHECK_BLOCKS_SECONDS
        )
        if self._blocks is None or not is_due:
            return
        with waiting_for_kafka():
            theirs = self._blocks.read()
        # A restore that was cut short may have left someone in the store who is blocked.
        if theirs.items() - read_blocks(self.store).items() or self._searched_id != self._store_id:
            self.ingest.adopt_blocks(theirs)
            self._searched_id = self._store_id
        with waiting_for_kafka():
            self._blocks.write(read_blocks(self.store))
        self._rules, self._blocks_read_at = rules, time.monotonic()

    def _log_silence(self) -> None:
        silent = time.monotonic() - self.member.confirmed_at > 3 * _IDLE_COMMIT_SECONDS
        if silent != self._kafka_is_silent:
            self._kafka_is_silent = silent
            _log.warning("%s", _SILENCE if silent else "Kafka answers again")

    def _wait(self, cause: str, seconds: float) -> None:
        if cause != self._waiting_for:
            self._waiting_for = cause
            _log.warning("%s", cause)
        self.stopping.wait(seconds)

    def _owned(self, assignment: Assignment) -> Mapping[str, list[int]]:
        """The parts of each stage. They are dealt in turn to the partitions of its topic."""
        owned: dict[str, list[int]] = {}
        for topic, partition in assignment.stage_partitions:
            stage = self._stage_of[topic]
            parts = parts_of(stage)[partition :: assignment.propagate_owners]
            owned.setdefault(stage, []).extend(parts)
        return owned
