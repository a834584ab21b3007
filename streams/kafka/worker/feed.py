"""From a worker's partitions into ingest. Redis, not Kafka, knows how far each has been read."""

import logging
import time

from aiokafka import TopicPartition

from tiecast.state import offsets as stored_offsets
from tiecast.state.redis.store import Store
from tiecast.streams.kafka.admin import Admin
from tiecast.streams.kafka.reader import source_of
from tiecast.streams.kafka.worker.gaps import describe, find_gap, find_replaced, refuse_gaps
from tiecast.streams.kafka.worker.ingest_process import Fetched, IngestProcess
from tiecast.streams.kafka.worker.member import (
    Assignment,
    KafkaBusyError,
    Member,
    Offsets,
    Records,
    waiting_for_kafka,
)

_log = logging.getLogger(__name__)

# Each commit has a fixed cost and wakes every stage, so a steady stream is batched.
_SECONDS_BETWEEN_COMMITS = 0.03
_REPORT_SECONDS = 0.25
_CHECK_FENCES_SECONDS = 3
_CHECK_TOPICS_SECONDS = 30
# With this many events still in Kafka the next fetch is ready, and is decoded during the commit.
_BACKLOG = 1_000


class Feed:
    """Serves one assignment. After any exception, claim again with a new one."""

    def __init__(
        self,
        member: Member,
        assignment: Assignment,
        admin: Admin,
        store: Store,
        ingest: IngestProcess,
    ) -> None:
        self.assignment = assignment
        self.offsets: Offsets = {}  # as committed to Redis
        self.lag: dict[str, int] = {}
        self._member, self._admin, self._store, self._ingest = member, admin, store, ingest
        self._sources = {one: source_of(*one) for one in assignment.partitions}
        self._topics = {partition.topic for partition in assignment.partitions}
        self._topic_ids: dict[str, str] = {}
        self._handed_over: Offsets = {}
        self._ends: dict[TopicPartition, int] = {}
        self._reported_at = self._fenced_at = self._checked_at = time.monotonic()

    def claim(self, *, accept_gaps: bool) -> None:
        """Take the partitions over, or raise BrokerError if events would be skipped."""
        self._member.forget_disconnections()
        if self._sources:
            self._claim_partitions(accept_gaps)
        self._member.read_from(self.assignment, self.offsets)

    def apply(self, records: Records) -> None:
        """Commit a fetch. Call this every second or so, even with nothing fetched."""
        positions, ends = self._member.locate(self.assignment)
        self._ends.update(ends)
        self.finish()
        now = time.monotonic()
        if now - self._checked_at > _CHECK_TOPICS_SECONDS and self._topics:
            self._checked_at = now
            if self._admin.topic_ids(self._topics).items() - self._topic_ids.items():
                raise KafkaBusyError("a topic has changed")
        # A Redis restored from an older file fails the fences, even if no event ever comes.
        all_partitions = now - self._fenced_at > _CHECK_FENCES_SECONDS
        if all_partitions or (records and now - self._reported_at > _REPORT_SECONDS):
            self._report()
        if all_partitions:
            self._fenced_at = now
        self._hand_over(records, positions, all_partitions=all_partitions)
        unfetched = sum(max(0, end - positions[one]) for one, end in self._ends.items())
        if unfetched >= _BACKLOG:
            return
        self.finish()
        if not unfetched and any(self.lag.values()):
            self._report()
        if records:
            time.sleep(max(0, now + _SECONDS_BETWEEN_COMMITS - time.monotonic()))

    def finish(self) -> None:
        """Wait until what ingest has in hand is committed."""
        self._ingest.wait()
        self.offsets = self._handed_over

    def _claim_partitions(self, accept_gaps: bool) -> None:
        sources = self._sources
        # 1. Fence the last owner out, and learn where it got to.
        stored = self._ingest.claim(list(sources.values()))
        # 2. See that Kafka still has the log to which those offsets refer.
        kept = self._member.ranges(self.assignment)
        gaps = self._find_gaps(stored, kept)
        stored_offsets.write_gaps(self._store, gaps)
        if gaps and not accept_gaps:
            raise refuse_gaps(gaps)
        for cause in gaps.values():
            _log.warning("%s; reading what Kafka has", cause)
        # 3. Record the offsets before the gaps are closed, so that a crash repeats the check.
        anew = {source for source, offset in stored.items() if offset is None or source in gaps}
        starts = {
            one: kept[one].start if source in anew else stored[source] or 0
            for one, source in sources.items()
        }
        self._hand_over({}, starts, all_partitions=True)
        self.finish()
        ids = {source: self._topic_ids.get(one.topic, "") for one, source in sources.items()}
        stored_offsets.accept_logs(self._store, ids, anew)
        self._ends = {one: kept[one][-1] for one in sources}
        self._report()

    def _find_gaps(
        self, stored: dict[str, int | None], kept: dict[TopicPartition, range]
    ) -> dict[str, str]:
        self._topic_ids = self._admin.topic_ids(self._topics)
        sources = self._sources
        notes = stored_offsets.read_log_notes(self._store, sources.values())
        expected = {
            (one.topic, one.partition): last
            for one, source in sources.items()
            if (last := notes[source].last_record) and last.offset in kept[one][:-1]
        }
        with waiting_for_kafka():
            replaced = find_replaced(self._admin, expected)
        causes = {
            source: find_gap(
                *(source, stored[source], kept[one], notes[source]),
                topic_id=self._topic_ids.get(one.topic, ""),
                replaced=one in replaced,
            )
            for one, source in sources.items()
        }
        return {source: cause for source, cause in causes.items() if cause}

    def _hand_over(self, records: Records, positions: Offsets, *, all_partitions: bool) -> None:
        # Before the commit, so that the record that a claim checks is never behind the offset.
        last_records = {self._sources[one]: describe(some[-1]) for one, some in records.items()}
        stored_offsets.write_last_records(self._store, last_records)
        fetches: list[Fetched] = []
        for partition, position in positions.items():
            if all_partitions or position != self.offsets[partition]:
                # A record without a value is a compacted topic's tombstone.
                some = [one for one in records.get(partition, ()) if one.value is not None]
                places, payloads = [one.offset for one in some], [one.value for one in some]
                fetches.append((self._sources[partition], places, payloads, position))
        if fetches:
            self._ingest.begin_applying(fetches)
        self._handed_over = positions

    def _report(self) -> None:
        self._reported_at = time.monotonic()
        self.lag = {
            self._sources[one]: max(0, end - self.offsets[one]) for one, end in self._ends.items()
        }
        stored_offsets.write_lag(self._store, self.lag)
