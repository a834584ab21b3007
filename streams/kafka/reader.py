"""Reading what Kafka holds, outside the consumer group: workers are not disturbed."""

import time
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


def read_everything(broker: Broker) -> Iterator[bytes]:
    """The payloads of the event topics, until each partition's end is reached."""
    starts = [
        TopicPartition(topic, partition, OFFSET_BEGINNING)
        for topic, partition in Admin(broker).event_partitions()
    ]
    if not starts:
        raise BrokerError(f"Kafka at {broker.address} has no {broker.topic('*')} topics")
    with closing(_consumer(broker)) as consumer:
        for message in _read(consumer, starts):
            if payload := message.value():
                yield payload


def read_places(broker: Broker, places: Iterable[tuple[str, int, int]]) -> Iterator[bytes | None]:
    """The payload at each (topic, partition, offset), or None where Kafka no longer has it."""
    known = Admin(broker).event_partitions()
    with closing(_consumer(broker)) as consumer:
        for topic, partition, offset in places:
            starts = [TopicPartition(topic, partition, offset)]
            found = next(_read(consumer, starts), None) if (topic, partition) in known else None
            yield found.value() if found is not None and found.offset() == offset else None


def _consumer(broker: Broker) -> Consumer:
    options = {
        "group.id": f"{broker.topic_prefix}.record",  # required, and never joined
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "isolation.level": "read_committed",
        "fetch.wait.max.ms": 10,
        "fetch.queue.backoff.ms": 10,
    }
    return Consumer(broker.librdkafka_options() | options)


def _read(consumer: Consumer, starts: list[TopicPartition]) -> Iterator[Message]:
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
