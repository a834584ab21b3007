"""Reading what Kafka holds, outside the consumer group: workers are not disturbed."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

from kafka import KafkaConsumer, TopicPartition

from tiecast.errors import BrokerError
from tiecast.streams.kafka.admin import Admin, naming_the_cause
from tiecast.streams.kafka.broker import Broker

_PATIENCE = 30


def source_of(topic: str, partition: int) -> str:
    """A partition's name in the store's offsets and rejections."""
    return f"{topic}/{partition}"


def read_everything(broker: Broker) -> Iterator[bytes]:
    """The payloads that the event topics hold now."""
    with Admin(broker) as admin:
        admin.require("READ", broker.event_topics)
        spans = dict.fromkeys(admin.event_partitions(), range(2**62))
    if not spans:
        raise BrokerError(f"Kafka at {broker.address} has no {broker.topic('*')} topics")
    return filter(None, (record.value for record in read_records(admin, spans)))


def read_places(broker: Broker, places: Iterable[tuple[str, int]]) -> Iterator[bytes]:
    """The payloads at those of the (source, offset) that Kafka still has."""
    wanted = defaultdict(set)
    for source, offset in places:
        wanted[source].add(offset)
    with Admin(broker) as admin:
        spans = {
            partition: range(min(offsets), max(offsets) + 1)
            for partition in admin.event_partitions()
            if (offsets := wanted.get(source_of(*partition)))
        }
    for record in read_records(admin, spans) if spans else ():
        if record.offset in wanted[source_of(record.topic, record.partition)]:
            yield record.value or b""


def read_records(admin: Admin, spans: Mapping[tuple[str, int], range]) -> Iterator[Any]:
    """The records in each partition's span of offsets, and perhaps a few after it."""
    with (
        naming_the_cause("cannot read from Kafka"),
        closing(
            KafkaConsumer(
                **admin.options,
                enable_auto_commit=False,
                auto_offset_reset="earliest",
                isolation_level="read_committed",
                fetch_max_wait_ms=10,
            )
        ) as consumer,
    ):
        partitions = [TopicPartition(*one) for one in spans]
        consumer.assign(partitions)
        firsts, ends = consumer.beginning_offsets(partitions), consumer.end_offsets(partitions)
        for one in partitions:
            consumer.seek(one, min(max(firsts[one], spans[one].start), ends[one]))
            ends[one] = min(ends[one], spans[one].stop)
        heard = time.monotonic()
        while due := {one for one in partitions if consumer.position(one) < ends[one]}:
            consumer.pause(*set(partitions) - due)
            for records in consumer.poll(100, max_records=10_000).values():
                yield from records
                heard = time.monotonic()
            if time.monotonic() - heard > _PATIENCE:
                raise BrokerError("Kafka stopped answering")
