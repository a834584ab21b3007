"""Whether Kafka still has the log that the store was reading, and where to go on if not."""

import logging
from collections.abc import Mapping
from typing import Any

from xxhash import xxh3_64_hexdigest

from tiecast.errors import BrokerError
from tiecast.state.offsets import LastRecord, LogNotes
from tiecast.streams.kafka.admin import Admin
from tiecast.streams.kafka.reader import read_records

_log = logging.getLogger(__name__)

Partition = tuple[str, int]


def describe(record: Any) -> LastRecord:
    return LastRecord(record.offset, xxh3_64_hexdigest(record.value or b""))


def find_replaced(admin: Admin, expected: Mapping[Partition, LastRecord]) -> set[Partition]:
    """The partitions that hold another record there. One that was compacted away tells nothing."""
    spans = {one: range(last.offset, last.offset + 1) for one, last in expected.items()}
    return {
        partition
        for record in (read_records(admin, spans) if spans else ())
        for partition in [(record.topic, record.partition)]
        if record.offset == expected[partition].offset and describe(record) != expected[partition]
    }


def find_gap(
    source: str, stored: int | None, kept: range, notes: LogNotes, topic_id: str, replaced: bool
) -> str:
    """Why reading on from the store's offset would skip events, or "" if it would not.

    >>> find_gap("email/0", 3, range(5, 10), LogNotes(), topic_id="", replaced=False)
    'Kafka dropped offsets 3 to 4 of email/0 unread'
    """
    if stored is None:
        if kept.start:
            _log.warning("%s starts at offset %d: Kafka has dropped the rest", source, kept.start)
        return ""
    read_to = max(stored, notes.last_record.offset + 1 if notes.last_record else 0)
    if notes.gap:
        return notes.gap  # the log may have grown over it since
    if notes.topic_id and topic_id and notes.topic_id != topic_id:
        return f"the topic of {source} was deleted and made again"
    if stored < kept.start:
        return f"Kafka dropped offsets {stored} to {kept.start - 1} of {source} unread"
    if read_to not in kept:
        return f"the store has read {source} to offset {read_to}, but Kafka's ends at {kept[-1]}"
    if replaced:
        return f"Kafka has lost the end of {source}, and put other events at its offsets"
    return ""


def refuse_gaps(gaps: Mapping[str, str]) -> BrokerError:
    others = f" (and {len(gaps) - 1} more in `tiecast status`)" if len(gaps) > 1 else ""
    return BrokerError(
        f"{next(iter(gaps.values()))}{others}; start once with --accept-gaps to read what Kafka "
        "has, and publish any lost events again"
    )
