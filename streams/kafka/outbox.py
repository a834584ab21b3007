"""Following each event that was sent until Kafka has acknowledged it or it has failed."""

import logging
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

from kafka.errors import KafkaError
from xxhash import xxh3_128_hexdigest

from tiecast.errors import BrokerError
from tiecast.streams.events import BaseEvent

Sendable = Mapping[str, Any] | BaseEvent | bytes

_log = logging.getLogger(__name__)
_MOST_UNSENT_BYTES = 32 << 20
_BYTES_TO_FOLLOW_ONE = 1_000


class Failure(NamedTuple):
    event: Sendable  # as it was given, ready to be sent again
    cause: str


class DeliveryError(BrokerError):
    """Kafka did not acknowledge some events. Sending them again is safe: repeats are ignored."""

    def __init__(self, failures: list[Failure]) -> None:
        events = "1 event" if len(failures) == 1 else f"{len(failures):,} events"
        super().__init__(f"{events} did not reach Kafka ({failures[0].cause})")
        self.failures = failures


class Parcel(NamedTuple):
    event: Sendable
    payload: bytes
    topic: str
    partition: int


class Outbox:
    """With `warn`, the first failure after a flush is logged too, as the next may be far off."""

    def __init__(self, producer: Any, *, warn: bool) -> None:
        self._producer, self._warn = producer, warn
        self._lock = threading.Lock()
        self._unanswered: list[tuple[Sendable, Any]] = []
        self._failures: list[Failure] = []
        self._bytes, self._has_warned = 0, False

    def post(self, parcel: Parcel) -> None:
        # A key of the content's own lets a compacted topic drop repeats and nothing else.
        key = xxh3_128_hexdigest(parcel.payload).encode()
        with self._lock:
            try:
                answer = self._producer.send(
                    parcel.topic, parcel.payload, key, partition=parcel.partition
                )
            except KafkaError as error:
                self._failures.append(Failure(parcel.event, str(error)))
                self._log_once(error)
                return
            if self._warn:
                answer.add_errback(self._log_once)
            self._unanswered.append((parcel.event, answer))
            self._bytes += len(parcel.payload) + _BYTES_TO_FOLLOW_ONE
            if self._bytes > _MOST_UNSENT_BYTES:
                self._collect()

    def flush(self) -> None:
        with self._lock:
            self._collect()
            failures, self._failures, self._has_warned = self._failures, [], False
        if failures:
            raise DeliveryError(failures)

    def _collect(self) -> None:
        # The producer's own flush fails on a batch that was split for its size.
        for event, answer in self._unanswered:
            try:
                answer.get()
            except KafkaError as error:
                self._failures.append(Failure(event, str(error)))
        self._unanswered, self._bytes = [], 0

    def _log_once(self, error: Exception) -> None:
        if self._warn and not self._has_warned:
            self._has_warned = True
            _log.warning("an event did not reach Kafka (%s); `flush` reports them all", error)
