"""From a worker's partitions into ingest. Redis, not Kafka, knows how far each has been read."""

import logging
import time

from aiokafka import TopicPartition

from tiecast.errors import BrokerError
from tiecast.state.redis.store import Store
from tiecast.streams.ingest.stage import Fetch, Ingest
from tiecast.streams.kafka.admin import Admin
from tiecast.streams.kafka.reader import source_of
from tiecast.streams.kafka.worker.member import Assignment, Member, Polled, UnsettledError

_log = logging.getLogger(__name__)

# Each commit has a fixed cost and wakes every stage, so a steady stream is let gather this long.
_SHORTEST_TURN = 0.03
_REPORT_SECONDS = 0.25
_CHECK_FENCES_SECONDS = 3
_CHECK_TOPICS_SECONDS = 30


class Feed:
    """Serves one assignment. After any exception, claim again with a new one."""

    def __init__(
        self, member: Member, assignment: Assignment, admin: Admin, store: Store, ingest: Ingest
    ) -> None:
        self.assignment = assignment
        self.offsets: dict[TopicPartition, int] = {}
        self.lag: dict[str, int] = {}
        self._member, self._admin, self._store, self._ingest = member, admin, store, ingest
        self._topics = {partition.topic for partition in assignment.partitions}
        self._topic_ids: dict[str, str] = {}
        self._ends: dict[TopicPartition, int] = {}
        self._reported_at = self._fenced_at = self._checked_at = time.monotonic()

    def claim(self, *, accept_gaps: bool) -> None:
        """Take the partitions over, or raise BrokerError if events would be skipped."""
        partitions, keys = self.assignment.partitions, self._store.keys
        sources = [source_of(*partition) for partition in partitions]
        # 1. Fence the last owner out, and learn where it got to.
        stored = self._ingest.claim(sources)
        # 2. See that Kafka still has the log to which those offsets refer.
        ranges = self._member.ranges(self.assignment)
        self._topic_ids = self._admin.topic_ids(self._topics) if partitions else {}
        known_ids = self._store.read(("HGET", keys.private("topic-ids"), one) for one in sources)
        for partition, source, known_id in zip(partitions, sources, known_ids, strict=True):
            topic_id = self._topic_ids.get(partition.topic)
            recreated = bool(known_id and topic_id and known_id.decode() != topic_id)
            self.offsets[partition] = resume_at(
                source, stored[source], ranges[partition], recreated, accept_gaps
            )
        # 3. Record the offsets before the ids, so that a crash in between repeats the check.
        self._apply(Polled({}, self.offsets, {}), everywhere=True)
        transaction = self._store.transaction()
        for partition, source in zip(partitions, sources, strict=True):
            if topic_id := self._topic_ids.get(partition.topic):
                transaction.write("HSET", keys.private("topic-ids"), source, topic_id)
        transaction.commit()
        self._ends = {one: ranges[one][-1] for one in partitions}
        self._report()
        # 4. Read on from there.
        self._member.read_from(self.assignment, self.offsets)

    def turn(self) -> None:
        """Apply what has been fetched, after waiting up to a second for some."""
        polled = self._member.poll(self.assignment, wait=1)
        self._ends.update(polled.ends)
        now = time.monotonic()
        if now - self._checked_at > _CHECK_TOPICS_SECONDS and self._topics:
            self._checked_at = now
            if self._admin.topic_ids(self._topics).items() - self._topic_ids.items():
                raise UnsettledError("a topic has changed")
        # A Redis restored from an older file fails the fences, even if no event ever comes.
        everywhere = now - self._fenced_at > _CHECK_FENCES_SECONDS
        if everywhere or (polled.records and now - self._reported_at > _REPORT_SECONDS):
            self._report()
        self._apply(polled, everywhere=everywhere)
        if everywhere:
            self._fenced_at = now
            self._store.redis.ping()  # a worker with no partitions has no fences
        caught_up = all(self.offsets[one] >= end for one, end in self._ends.items())
        if caught_up and any(self.lag.values()):
            self._report()
        if polled.records:
            time.sleep(max(0, now + _SHORTEST_TURN - time.monotonic()))

    def _apply(self, polled: Polled, *, everywhere: bool) -> None:
        fetches = []
        for partition, position in polled.positions.items():
            if everywhere or position != self.offsets[partition]:
                # A record without a value is a compacted topic's tombstone.
                records = [r for r in polled.records.get(partition, ()) if r.value is not None]
                places, payloads = [r.offset for r in records], [r.value for r in records]
                fetches.append(Fetch(source_of(*partition), places, payloads, position))
        if fetches:
            self._ingest.apply(fetches)
            self.offsets = dict(polled.positions)

    def _report(self) -> None:
        self._reported_at = time.monotonic()
        self.lag = {
            source_of(*one): max(0, end - self.offsets[one]) for one, end in self._ends.items()
        }
        if self.lag:
            key = self._store.keys.private("lag")
            self._store.redis.hset(key, mapping=self.lag)  # type: ignore[arg-type]


def resume_at(source: str, stored: int | None, held: range, recreated: bool, accept: bool) -> int:
    """The offset to read next, given the store's and those that Kafka holds.

    >>> resume_at("tiecast.email/0", 7, range(5, 10), recreated=False, accept=False)
    7
    """
    if stored is None:
        if held.start:
            _log.warning("%s starts at offset %d: Kafka has dropped the rest", source, held.start)
        return held.start
    if recreated:
        cause = f"the topic of {source} was deleted and made again"
    elif stored < held.start:
        cause = f"Kafka dropped offsets {stored} to {held.start - 1} of {source} unread"
    elif stored >= held.stop:
        cause = f"the store has read {source} to offset {stored}, but Kafka's ends at {held[-1]}"
    else:
        return stored
    if not accept:
        raise BrokerError(
            f"{cause}; start once with --accept-gaps to read what Kafka has, "
            "and publish any lost events again"
        )
    _log.warning("%s; reading from offset %d", cause, held.start)
    return held.start
