"""One worker: it ingests the partitions, and runs the stages, that Kafka assigns to it."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Collection

import redis

from tiecast.errors import DeposedError, StoreError
from tiecast.state.redis.connection import is_transient
from tiecast.state.redis.store import Store
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.stage import Ingest
from tiecast.streams.kafka.admin import Admin
from tiecast.streams.kafka.broker import EVENT_PARTITIONS, Broker
from tiecast.streams.kafka.worker.assignor import Assignor
from tiecast.streams.kafka.worker.feed import Feed
from tiecast.streams.kafka.worker.member import Assignment, KafkaBusyError, Member, Records
from tiecast.streams.kafka.worker.stage_processes import StageProcesses

_log = logging.getLogger(__name__)

INGEST = "ingest"
_COMMIT_SECONDS = 1
_IDLE_COMMIT_SECONDS = 10
_JOINING = "joining the consumer group"
_SILENCE = "Kafka does not answer"


class Worker:
    """Waits out faults that may pass, and raises a TiecastError for those that will not.

    The app calls `prepare`, fetches, and calls `apply`; after an error in any of them, `recover`.
    `open_store` is called again after each fault, since Redis may have come back empty.
    """

    def __init__(
        self,
        broker: Broker,
        open_store: Callable[[], tuple[Store, Identities]],
        stages: Collection[str],
        *,
        session_timeout: float,
        accept_gaps: bool = False,
    ) -> None:
        self._open_store, self._accept_gaps = open_store, accept_gaps
        self._stage_of = {broker.stage_topic(stage): stage for stage in stages if stage != INGEST}
        self._admin = Admin(broker)
        self.stages = StageProcesses(self._stage_of.values())
        self._ingest: Ingest | None = self._open()
        self._admin.create(dict.fromkeys(broker.event_topics, EVENT_PARTITIONS))
        self._admin.create(dict.fromkeys(self._stage_of, 1))
        namespace = self.store.keys.namespace
        group = namespace if namespace == broker.topic_prefix else broker.topic(namespace)
        topics = [*self._stage_of, *(broker.event_topics if INGEST in stages else ())]
        assignor = Assignor(broker, embedded=self._admin.is_embedded)
        self.member = Member(broker, group, topics, session_timeout, assignor)
        self.feed: Feed | None = None
        self.turned_at = time.monotonic()
        self._waiting_for: str | None = _JOINING
        self._committed: object = None
        self._kafka_is_silent = False
        self.stopping = threading.Event()

    @property
    def why_not_ready(self) -> str | None:
        """Why the worker is not ready, if it is not."""
        feed = self.feed
        if self.stopping.is_set():
            return "stopping"
        if self._waiting_for or feed is None:
            return self._waiting_for or _JOINING
        if self._kafka_is_silent:
            return _SILENCE
        if down := set(self._owned(feed.assignment)) - set(self.stages.running):
            return f"restarting {', '.join(sorted(down))}"
        return None

    def stop(self) -> None:
        """Have the app finish the batch in hand, call `drain`, and return."""
        self.stopping.set()
        self.member.interrupt()

    def drain(self) -> None:
        """Tell Kafka the last offsets, and let the stages settle."""
        try:
            if self.feed:
                with contextlib.suppress(KafkaBusyError):
                    self.member.confirm(self.feed.assignment, self.feed.offsets)
        finally:
            self.stages.drain()
            self._admin.close()

    def recover(self, error: Exception) -> None:
        """Rest, and have `prepare` claim again. Raises the error if waiting cannot mend it."""
        self.feed = None
        if isinstance(error, KafkaBusyError):
            self._wait(str(error), 0.05 if self.member.assignment is None else 0.2)
            return
        was_open, self._ingest = self._ingest is not None, None
        if isinstance(error, DeposedError):
            self._wait(str(error), 0.2)
        elif isinstance(error, StoreError) and was_open:
            self._wait("Redis no longer has the store; opening it again", 0.2)
        elif isinstance(error, redis.RedisError) and is_transient(error):
            self._wait(f"waiting for Redis: {error}", 1)
        else:
            raise error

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
        owned = self._owned(feed.assignment)
        if self.stages.due(owned):
            self.member.confirm(feed.assignment, feed.offsets)
            self.stages.keep(owned, self.store)
        # Kafka's copy of the offsets is for lag tools, and shows that Kafka is there.
        interval = _IDLE_COMMIT_SECONDS if feed.offsets == self._committed else _COMMIT_SECONDS
        if time.monotonic() - self.member.confirmed_at > interval:
            self._committed = feed.offsets
            self.member.confirm_later(feed.assignment, feed.offsets)

    def _take_up_assignment(self) -> Feed:
        assignment = self.member.assignment
        if assignment is None:
            raise KafkaBusyError(self._waiting_for or _JOINING)
        # A store that was made anew may not have this worker's model and identity rules yet.
        if self._ingest is None or self._store_id != self.store.read_id():
            self._ingest = None
            self._ingest = self._open()
        # A worker that wakes from a long pause must not claim what is no longer its own.
        self.member.confirm(assignment, self.member.committed(assignment))
        owned = self._owned(assignment)
        self.stages.keep(owned, self.store)
        feed = Feed(self.member, assignment, self._admin, self.store, self._ingest)
        feed.claim(accept_gaps=self._accept_gaps)
        self._waiting_for = self._committed = None
        partitions = len(assignment.partitions)
        _log.info("ready: %d partitions; stages: %s", partitions, ", ".join(owned) or "none")
        return feed

    def _log_silence(self) -> None:
        silent = time.monotonic() - self.member.confirmed_at > 3 * _IDLE_COMMIT_SECONDS
        if self.feed and silent != self._kafka_is_silent:
            self._kafka_is_silent = silent
            _log.warning("%s", _SILENCE if silent else "Kafka answers again")

    def _open(self) -> Ingest:
        self.store, identities = self._open_store()
        self._store_id = self.store.read_id()
        return Ingest(self.store, identities)

    def _wait(self, cause: str, seconds: float) -> None:
        if cause != self._waiting_for:
            self._waiting_for = cause
            _log.warning("%s", cause)
        self.stopping.wait(seconds)

    def _owned(self, assignment: Assignment) -> list[str]:
        return [self._stage_of[topic] for topic in assignment.stage_topics]
