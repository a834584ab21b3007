"""Reaching the cluster and making its topics.

This uses librdkafka, which says why a connection failed and reads topic ids from any broker.
"""

import re
import time
from collections.abc import Iterable, Mapping
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic, Uuid

from tiecast.errors import BrokerError, SettingsError
from tiecast.streams.kafka.broker import MAX_MESSAGE_BYTES, Broker

EVENT_PARTITIONS = 6
_PATIENCE = 10
_NO_ID = str(Uuid(0, 0))


def _plain(cause: str) -> str:
    """
    >>> _plain("k:1/bootstrap: Connect to ipv4#10.0.0.1:1 failed: Refused (after 0ms in state UP)")
    'Refused'
    """
    one_line = " ".join(cause.split(": ", 1)[-1].split())
    return re.sub(r"^Connect to \S+ failed: | \(after \d+ms in state.*", "", one_line)


class Admin:
    """Connects when made. Every method may block, and raises BrokerError with the cause."""

    def __init__(self, broker: Broker) -> None:
        self._broker = broker
        errors: list[KafkaError] = []
        options: dict[str, Any] = broker.librdkafka_options() | {"error_cb": errors.append}
        try:
            self._client = AdminClient(options)
        except KafkaException as error:
            raise SettingsError(f"the Kafka settings are wrong: {error.args[0].str()}") from None
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                self._cluster = self._client.list_topics(timeout=1)
                return
            except KafkaException:
                self._client.poll(0)
            causes = [one.str() for one in errors if one.code() != KafkaError._ALL_BROKERS_DOWN]
            if len(causes) < len(errors) or time.monotonic() > deadline:
                cause = _plain(causes[0]) if causes else "no answer"
                raise BrokerError(f"cannot reach Kafka at {broker.address}: {cause}")

    def event_partitions(self) -> list[tuple[str, int]]:
        """Those that there were on connecting."""
        found = self._cluster.topics
        topics = [topic for topic in self._broker.event_topics if topic in found]
        return [(topic, partition) for topic in topics for partition in found[topic].partitions]

    def create_event_topics(self) -> None:
        self.create(dict.fromkeys(self._broker.event_topics, EVENT_PARTITIONS))

    def create(self, partitions: Mapping[str, int]) -> None:
        """Make the topics that are missing, with the cluster's default replication."""
        missing = [topic for topic in partitions if topic not in self._cluster.topics]
        if missing and self._has_controller:
            config = {"max.message.bytes": str(MAX_MESSAGE_BYTES)}
            wanted = [NewTopic(topic, partitions[topic], config=config) for topic in missing]
            for topic, made in self._client.create_topics(wanted).items():
                failure = made.exception()
                if failure and failure.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise BrokerError(
                        f"Kafka would not make the topic {topic} "
                        f"({failure.args[0].str()}); have its operator create it"
                    )
        for topic in missing:
            self._wait_for(topic)

    def topic_ids(self, topics: Iterable[str]) -> dict[str, str]:
        """The ids that tell topics from earlier ones of the same name. Old brokers have none."""
        if not self._has_controller:
            return {}
        answers = self._client.describe_topics(TopicCollection(list(topics)), request_timeout=3)
        ids = {
            topic: str(answer.result().topic_id)
            for topic, answer in answers.items()
            if not answer.exception()
        }
        return {topic: found for topic, found in ids.items() if found != _NO_ID}

    @property
    def _has_controller(self) -> bool:
        """The embedded broker has none. It makes a topic when it is first asked about it."""
        return self._cluster.controller_id in self._cluster.brokers

    def _wait_for(self, topic: str) -> None:
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            try:
                if not self._client.list_topics(topic, timeout=_PATIENCE).topics[topic].error:
                    return
            except KafkaException:
                break
            time.sleep(0.05)
        raise BrokerError(f"Kafka has no topic {topic}; have its operator create it")
