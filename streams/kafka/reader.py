"""Reading what Kafka holds, outside the consumer group: workers are not disturbed."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    Message,
    TopicPartition,
)

from tiecast.errors import BrokerError
from tiecast.streams.kafka.admin import Admin
from tiecast.streams.kafka.broker import Broker

_PATIENCE = 30


def source_of(topic: str, partition: int) -> str:
    """A partition's name in the store's offsets and rejections."""
    return f"{topic}/{partition}"


def read_everything(broker: Broker) -> Iterator[bytes]:
    """The payloads of the event topics, until each partition's end is reached."""
    starts = [TopicPartition(*one, OFFSET_BEGINNING) for one in Admin(broker).event_partitions()]
    if not starts:
        raise BrokerError(f"Kafka at {broker.address} has no {broker.topic('*')} topics")
    return filter(None, (message.value() for message in _read(broker, starts)))


def read_places(broker: Broker, places: Iterable[tuple[str, int]]) -> Iterator[bytes]:
    """The payloads at those of the (source, offset) that Kafka still has."""
    wanted = defaultdict(set)
    for source, offset in places:
        wanted[source].add(offset)
    for topic, partition in Admin(broker).event_partitions():
        if offsets := wanted.get(source_of(topic, partition)):
            last = max(offsets)
            for message in _read(broker, [TopicPartition(topic, partition, min(offsets))]):
                if message.offset() in offsets:
                    yield message.value() or b""
                if (message.offset() or 0) >= last:
                    break


def _read(broker: Broker, starts: list[TopicPartition]) -> Iterator[Message]:
    options = {
        "group.id": f"{broker.topic_prefix}.record",  # required, and never joined
        "enable.auto.commit": False,
        "auto.offset.reset": "earliest",
        "enable.partition.eof": True,
        "isolation.level": "read_committed",
        "fetch.wait.max.ms": 10,
        "fetch.queue.backoff.ms": 10,
    }
    with closing(Consumer(broker.librdkafka_options() | options)) as consumer:
        yield from _poll_to_ends(consumer, starts)


def _poll_to_ends(consumer: Consumer, starts: list[TopicPartition]) -> Iterator[Message]:
    consumer.assign(starts)
    unfinished: set[object] = {(start.topic, start.partition) for start in starts}
    heard = time.monotonic()
    while unfinished:
        message = consumer.poll(1)
        if message is None:
            if time.monotonic() - heard > _PATIENCE:
                raise BrokerError("Kafka stopped answering")
            continue
        heard = time.monotonic()
        if not (error := message.error()):
            yield message
        elif error.code() == KafkaError._PARTITION_EOF:
            unfinished.discard((message.topic(), message.partition()))
        else:
            raise BrokerError(f"cannot read from Kafka: {error.str()}")
