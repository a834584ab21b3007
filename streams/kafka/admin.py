"""Reaching the cluster and making its topics."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any, Self
from uuid import UUID

import kafka
from kafka import errors
from kafka.net import KafkaConnectionManager, NetworkSelector

from tiecast.errors import BrokerError
from tiecast.streams.kafka.broker import MAX_MESSAGE_BYTES, Broker

_PATIENCE_MS = 10_000
# The embedded broker garbles its answer to the version handshake of later protocols.
_EMBEDDED_PROTOCOL = {"api_version": (2, 3)}


class Admin:
    """Connects when made. Every method may block, and raises BrokerError with the cause."""

    def __init__(self, broker: Broker) -> None:
        self.broker = broker
        self.is_embedded = _cluster_id(broker).startswith("mockCluster")
        # What any of kafka-python's clients needs for this cluster.
        self.options = broker.client_options() | (_EMBEDDED_PROTOCOL if self.is_embedded else {})
        with naming_the_cause(f"cannot reach Kafka at {broker.address}"):
            self._client = kafka.KafkaAdminClient(
                **self.options,
                bootstrap_timeout_ms=_PATIENCE_MS,
                request_timeout_ms=_PATIENCE_MS,
                reconnect_backoff_max_ms=2_000,
            )

    def close(self) -> None:
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def event_partitions(self) -> list[tuple[str, int]]:
        return sorted(
            (topic, partition["partition_index"])
            for topic, about in self._describe(self.broker.event_topics).items()
            for partition in about["partitions"]
        )

    def create(self, partitions: Mapping[str, int], configs: Mapping[str, str] = {}) -> None:
        """Make the topics that are missing, with the cluster's default replication."""
        if refusals := self.try_to_create(partitions, configs):
            raise BrokerError(next(iter(refusals.values())))

    def try_to_create(
        self, partitions: Mapping[str, int], configs: Mapping[str, str] = {}
    ) -> dict[str, str]:
        """As `create`, but returns why each topic that cannot be used cannot."""
        codes = {name: one["error_code"] for name, one in self._ask_about(partitions).items()}
        refusals = {
            topic: f"Kafka does not let this user use the topic {topic}"
            for topic in partitions
            if codes[topic] == errors.TopicAuthorizationFailedError.errno
        }
        missing = [topic for topic in partitions if codes[topic] and topic not in refusals]
        if missing and self.is_embedded:
            # It has no admin API, and makes a topic when a producer first asks about it.
            with closing(kafka.KafkaProducer(**self.options, enable_idempotence=False)) as producer:
                for topic in missing:
                    producer.partitions_for(topic)
        elif missing:
            configs = {"max.message.bytes": str(MAX_MESSAGE_BYTES), **configs}
            wanted = {
                one: {"num_partitions": partitions[one], "configs": configs} for one in missing
            }
            with naming_the_cause(f"cannot make the topic {missing[0]}"):
                for answer in self._client.create_topics(wanted, raise_errors=False)["topics"]:
                    error = errors.for_code(answer["error_code"])
                    if error not in (errors.NoError, errors.TopicAlreadyExistsError):
                        refusals[answer["name"]] = (
                            f"Kafka would not make the topic {answer['name']} "
                            f"({answer['error_message'] or error.message}); "
                            "have its operator create it"
                        )
                self._client.wait_for_topics(list(wanted.keys() - refusals), _PATIENCE_MS)
        return refusals

    def grow(self, topic: str, partitions: int) -> None:
        """Add partitions until the topic has that many."""
        if not self.is_embedded and len(self._describe([topic])[topic]["partitions"]) < partitions:
            with (
                naming_the_cause(f"cannot add partitions to {topic}"),
                suppress(errors.InvalidPartitionsError),  # another worker has just added them
            ):
                self._client.create_partitions({topic: partitions})

    def require(self, operation: str, topics: Iterable[str]) -> None:
        """Refuse to go on without a right. Kafka's clients would meet its lack much later."""
        for topic, about in self._ask_about(topics).items():
            is_hidden = about["error_code"] == errors.TopicAuthorizationFailedError.errno
            if is_hidden or operation not in (about.get("authorized_operations") or [operation]):
                raise BrokerError(f"Kafka does not let this user {operation} the topic {topic}")

    def topic_ids(self, topics: Iterable[str]) -> dict[str, str]:
        """The ids that tell topics from earlier ones of the same name, as far as Kafka answers.

        Brokers before Kafka 2.8 have none.
        """
        with suppress(BrokerError):
            described = self._describe(topics).items()
            return {
                topic: _as_text(about["topic_id"])
                for topic, about in described
                if about.get("topic_id")
            }
        return {}

    def _describe(self, topics: Iterable[str]) -> dict[str, Any]:
        return {name: one for name, one in self._ask_about(topics).items() if not one["error_code"]}

    def _ask_about(self, topics: Iterable[str]) -> dict[str, Any]:
        with naming_the_cause(f"cannot reach Kafka at {self.broker.address}"):
            return {one["name"]: one for one in self._client.describe_topics(list(topics))}


@contextmanager
def naming_the_cause(what: str) -> Iterator[None]:
    """Turn the errors of kafka-python into one line."""
    try:
        yield
    except (errors.KafkaError, OSError) as error:
        cause = re.sub(r"\[Err(or|no) -?\d+\] |\w+Error: ", "", str(error))
        cause = re.sub(r"\b(\d+) E[A-Z]+\b", lambda errno: os.strerror(int(errno[1])), cause)
        raise BrokerError(f"{what}: {' '.join(cause.split())}") from None


def _as_text(topic_id: object) -> str:
    """In standard Base64, as the stored ids are."""
    return b64encode(UUID(str(topic_id)).bytes).decode().rstrip("=")


def _cluster_id(broker: Broker) -> str:
    """Ask each server once. The clients would retry until their timeout, and drop the cause."""

    async def ask(node: str) -> None:
        try:
            await manager.get_connection(node, _PATIENCE_MS, refresh_metadata_on_err=False)
            await manager.cluster.refresh_metadata(node)
        except errors.KafkaConnectionError as error:
            if "disconnected" not in str(error):
                raise
            # kafka-python drops an answer that arrives together with the end of the connection.
            hint = "Invalid username or password" if broker.username else "Does it need a login"
            raise OSError(f"it hung up. {hint}, or another kafka_security_protocol?") from None

    with closing(NetworkSelector()) as network:
        manager = KafkaConnectionManager(network, **broker.client_options(), **_EMBEDDED_PROTOCOL)
        with closing(manager), naming_the_cause(f"cannot reach Kafka at {broker.address}"):
            *others, last = (server.node_id for server in manager.cluster.bootstrap_brokers())
            for node in others:
                with suppress(errors.KafkaError, OSError):
                    manager.run(ask, node)
                    break
            else:
                manager.run(ask, last)
            return manager.cluster.cluster_id or ""
