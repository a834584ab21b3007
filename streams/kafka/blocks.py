"""A copy of the store's blocks in a compacted topic, which outlives Redis and Kafka's retention.

So whoever was forgotten stays so in a store that is restored or rebuilt. A block names nobody.
"""

from collections.abc import Mapping
from contextlib import closing, suppress

import kafka
import msgspec

from tiecast.state.identities import Block, decode_block
from tiecast.streams.kafka.admin import Admin, naming_the_cause
from tiecast.streams.kafka.broker import Broker
from tiecast.streams.kafka.reader import read_records

Blocks = Mapping[bytes, bytes]
_PATIENCE = 30


class BlockTopic:
    """Makes the topic if it is missing."""

    def __init__(self, admin: Admin) -> None:
        self._admin, self._topic = admin, admin.broker.topic("blocks")
        self._last: dict[bytes, bytes] = {}
        admin.create({self._topic: 1}, {"cleanup.policy": "compact"})
        for operation in "READ", "WRITE":
            admin.require(operation, [self._topic])

    def read(self) -> dict[bytes, bytes]:
        """The latest copy of each block. That need not be the last that was written."""
        latest: dict[bytes, tuple[Block, bytes]] = {}
        self._last = {}
        for record in read_records(self._admin, {(self._topic, 0): range(2**62)}):
            if record.key and record.value:
                self._last[record.key] = record.value
                with suppress(msgspec.DecodeError):
                    copy = decode_block(record.value), record.value
                    latest[record.key] = max(copy, latest.get(record.key, copy))
        return {key: value for key, (_, value) in latest.items()}

    def write(self, blocks: Blocks) -> None:
        """After `read`, and once the store has adopted those: make these what compaction keeps."""
        if not (changed := blocks.items() - self._last.items()):
            return
        options = self._admin.options | {"enable_idempotence": False, "acks": "all"}
        with (
            naming_the_cause(f"cannot write to the topic {self._topic}"),
            closing(kafka.KafkaProducer(**options)) as producer,
        ):
            for answer in [producer.send(self._topic, v, key, partition=0) for key, v in changed]:
                answer.get(_PATIENCE)
        self._last |= changed


def fetch_blocks(broker: Broker) -> Blocks:
    with Admin(broker) as admin:
        return BlockTopic(admin).read()


def publish_blocks(broker: Broker, blocks: Blocks) -> None:
    """For a command, since no worker may be running. A later copy in the topic stays."""
    with Admin(broker) as admin:
        topic = BlockTopic(admin)
        theirs = topic.read()
        topic.write(
            {
                key: max(value, theirs.get(key, value), key=decode_block)
                for key, value in blocks.items()
            }
        )
