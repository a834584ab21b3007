"""From a worker's partitions into ingest. Redis, not Kafka, knows how far each has been read."""

import logging
import time

from aiokafka import TopicPartition

from tiecast.errors import BrokerError
from tiecast.state.offsets import read_topic_ids, write_lag, write_topic_ids
from tiecast.state.redis.store import Store
from tiecast.streams.ingest.stage import Fetch, Ingest
from tiecast.streams.kafka.admin import Admin
from tiecast.streams.kafka.reader import source_of
from tiecast.streams.kafka.worker.member import Assignment, KafkaBusyError, Member, Polled, Records

_log = logging.getLogger(__name__)

# Each commit has a fixed cost and wakes every stage, so a steady stream is batched.
_SECONDS_BETWEEN_COMMITS = 0.03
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
        partitions = self.assignment.partitions
        sources = [source_of(*partition) for partition in partitions]
        # 1. Fence the last owner out, and learn where it got to.
        stored = self._ingest.claim(sources)
        # 2. See that Kafka still has the log to which those offsets refer.
        ranges = self._member.ranges(self.assignment)
        self._topic_ids = self._admin.topic_ids(self._topics) if partitions else {}
        known_ids = read_topic_ids(self._store, sources)
        for partition, source, known_id in zip(partitions, sources, known_ids, strict=True):
            topic_id = self._topic_ids.get(partition.topic)
            recreated = bool(known_id and topic_id and known_id != topic_id)
            self.offsets[partition] = resume_at(
                source, stored[source], ranges[partition], recreated, accept_gaps
            )
        # 3. Record the offsets before the ids, so that a crash in between repeats the check.
        self._apply(Polled({}, self.offsets, {}), all_partitions=True)
        ids = {source_of(*one): self._topic_ids.get(one.topic, "") for one in partitions}
        write_topic_ids(self._store, {source: one for source, one in ids.items() if one})
        self._ends = {one: ranges[one][-1] for one in partitions}
        self._report()
        # 4. Read on from there.
        self._member.read_from(self.assignment, self.offsets)

    def apply(self, records: Records) -> None:
        """Commit a fetch. Call this every second or so, even with nothing fetched."""
        polled = self._member.locate(self.assignment, records)
        self._ends.update(polled.ends)
        now = time.monotonic()
        if now - self._checked_at > _CHECK_TOPICS_SECONDS and self._topics:
            self._checked_at = now
            if self._admin.topic_ids(self._topics).items() - self._topic_ids.items():
                raise KafkaBusyError("a topic has changed")
        # A Redis restored from an older file fails the fences, even if no event ever comes.
        all_partitions = now - self._fenced_at > _CHECK_FENCES_SECONDS
        if all_partitions or (polled.records and now - self._reported_at > _REPORT_SECONDS):
            self._report()
        self._apply(polled, all_partitions=all_partitions)
        if all_partitions:
            self._fenced_at = now
            self._store.read_id()  # a worker with no partitions would not notice that Redis is away
        caught_up = all(self.offsets[one] >= end for one, end in self._ends.items())
        if caught_up and any(self.lag.values()):
            self._report()
        if polled.records:
            time.sleep(max(0, now + _SECONDS_BETWEEN_COMMITS - time.monotonic()))

    def _apply(self, polled: Polled, *, all_partitions: bool) -> None:
        fetches = []
        for partition, position in polled.positions.items():
            if all_partitions or position != self.offsets[partition]:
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
        write_lag(self._store, self.lag)


def resume_at(source: str, stored: int | None, kept: range, recreated: bool, accept: bool) -> int:
    """The offset to read next, given the store's and those that Kafka holds.

    >>> resume_at("tiecast.email/0", 7, range(5, 10), recreated=False, accept=False)
    7
    """
    if stored is None:
        if kept.start:
            _log.warning("%s starts at offset %d: Kafka has dropped the rest", source, kept.start)
        return kept.start
    if recreated:
        cause = f"the topic of {source} was deleted and made again"
    elif stored < kept.start:
        cause = f"Kafka dropped offsets {stored} to {kept.start - 1} of {source} unread"
    elif stored >= kept.stop:
        cause = f"the store has read {source} to offset {stored}, but Kafka's ends at {kept[-1]}"
    else:
        return stored
    if not accept:
        raise BrokerError(
            f"{cause}; start once with --accept-gaps to read what Kafka has, "
            "and publish any lost events again"
        )
    _log.warning("%s; reading from offset %d", cause, kept.start)
    return kept.start
