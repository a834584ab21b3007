"""Publishing events to Kafka, and following each until it is acknowledged or has failed."""

import atexit
import logging
import threading
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import kafka
from kafka.errors import KafkaError
from xxhash import xxh3_128_hexdigest

from tiecast.errors import BrokerError, InvalidEventError, SettingsError
from tiecast.streams.events import (
    BaseEvent,
    Bookmark,
    Event,
    File,
    Message,
    decode,
    encode,
)
from tiecast.streams.identity import is_left_out
from tiecast.streams.kafka.admin import Admin, naming_the_cause
from tiecast.streams.kafka.broker import MAX_MESSAGE_BYTES, Broker
from tiecast.streams.redaction import NameHasher, TextReducer

if TYPE_CHECKING:
    from tiecast.settings import Settings

Sendable = Mapping[str, Any] | BaseEvent | bytes

_log = logging.getLogger(__name__)
_MOST_UNSENT_BYTES = 32 << 20
_BYTES_PER_FUTURE = 1_000  # the memory that tracking one unacknowledged event takes


class Failure(NamedTuple):
    event: Sendable  # as it was given, ready to be sent again
    cause: str


class DeliveryError(BrokerError):
    """Kafka did not acknowledge some events. Sending them again is safe: repeats are ignored."""

    def __init__(self, failures: list[Failure]) -> None:
        events = "1 event" if len(failures) == 1 else f"{len(failures):,} events"
        super().__init__(f"{events} did not reach Kafka ({failures[0].cause})")
        self.failures = failures


class _Record(NamedTuple):
    event: Sendable
    payload: bytes
    topic: str
    partition: int


class Outbox:
    """Events that await Kafka's acknowledgement.

    With `warn`, the first failure is logged at once, since the next flush may be far off.
    """

    def __init__(self, producer: Any, *, warn: bool) -> None:
        self._producer, self._warn = producer, warn
        self._lock = threading.Lock()
        self._unanswered: list[tuple[Sendable, Any]] = []
        self._failures: list[Failure] = []
        self._bytes, self._has_warned = 0, False

    def send(self, record: _Record) -> None:
        # A key of the content's own lets a compacted topic drop repeats and nothing else.
        key = xxh3_128_hexdigest(record.payload).encode()
        with self._lock:
            try:
                answer = self._producer.send(
                    record.topic, record.payload, key, partition=record.partition
                )
            except KafkaError as error:
                self._failures.append(Failure(record.event, str(error)))
                self._log_once(error)
                return
            if self._warn:
                answer.add_errback(self._log_once)
            self._unanswered.append((record.event, answer))
            self._bytes += len(record.payload) + _BYTES_PER_FUTURE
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


class Producer:
    """Validates events and sends each to its topic. Any number of threads may share one.

    With `terms`, text is reduced to word counts here. With `secret`, people are replaced by keyed
    hashes here. A worker then sees no addresses, so give the store's `member_domains`, or a rule
    of your own for who is `left_out`. An event that Kafka has not acknowledged after `timeout`
    seconds has failed.

    >>> from tiecast.streams.kafka.embedded import embedded_kafka
    >>> with embedded_kafka() as address, Producer(address) as producer:
    ...     producer.send({"type": "tie", "time": "2026-03-01", "user": "ann", "other": "bob"})
    """

    def __init__(
        self,
        broker: str | Broker,
        *,
        terms: bool = False,
        secret: str | None = None,
        member_domains: Collection[str] = (),
        left_out: Callable[[str], bool] | None = None,
        timeout: float = 60,
    ) -> None:
        self._broker = broker = Broker(broker) if isinstance(broker, str) else broker
        self._redactions: list[Callable[[Event], None]] = [TextReducer()] if terms else []
        if secret is not None:
            if not secret:
                raise SettingsError("the secret is empty; give one, or leave it out")
            domains = [domain.lower() for domain in member_domains]
            by_domain = partial(is_left_out, member_domains=domains, keep_automatic=False)
            self._redactions.append(NameHasher(secret, left_out or by_domain))
        with Admin(broker) as admin:
            admin.create_event_topics()
        milliseconds = int(timeout * 1_000)
        with naming_the_cause(f"cannot reach Kafka at {broker.address}"):
            self._kafka = kafka.KafkaProducer(
                **admin.options,
                # Ingest ignores repeats and order, so a retry needs no sequence numbers.
                enable_idempotence=False,
                acks="all",
                linger_ms=10,
                batch_size=256 << 10,
                max_request_size=MAX_MESSAGE_BYTES,
                delivery_timeout_ms=milliseconds,
                request_timeout_ms=milliseconds // 2,
                max_block_ms=milliseconds,
                reconnect_backoff_max_ms=2_000,
                metrics_enabled=False,
            )
            self._partitions = {
                topic: len(self._kafka.partitions_for(topic)) for topic in broker.event_topics
            }
        self._outbox = Outbox(self._kafka, warn=True)
        atexit.register(self.close)

    @classmethod
    def from_settings(cls, settings: "Settings") -> Self:
        return cls(Broker.from_settings(settings))

    def send(self, event: Sendable) -> None:
        """Queue an event, or raise InvalidEventError. Waits for Kafka once in every 32 MB."""
        self._outbox.send(self._encode(event))

    def flush(self) -> None:
        """Wait for Kafka. Raises DeliveryError with every event that failed since the last call."""
        self._outbox.flush()

    def deliver(self, events: Iterable[Sendable]) -> None:
        """Send these, unless one is invalid, and wait. Raises DeliveryError for these alone."""
        outbox = Outbox(self._kafka, warn=False)
        for record in [self._encode(event) for event in events]:
            outbox.send(record)
        outbox.flush()

    def close(self) -> None:
        """Flush, which may raise, and disconnect. The program's end does this too."""
        atexit.unregister(self.close)
        try:
            self.flush()
        finally:
            self._kafka.close(timeout=5)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _encode(self, given: Sendable) -> _Record:
        try:
            payload = given if isinstance(given, bytes) else encode(given)
        except (TypeError, ValueError) as error:
            raise InvalidEventError(f"the event cannot be written as JSON: {error}") from None
        event = decode(payload)
        for redact in self._redactions:
            redact(event)
        if self._redactions:
            payload = encode(event)
        name, subject = _route(event)
        topic = self._broker.topic(name)
        return _Record(
            given, payload, topic, zlib.crc32(subject.encode()) % self._partitions[topic]
        )


def _route(event: Event) -> tuple[str, str]:
    """The topic, and what picks the partition, so that workers seldom touch the same sums."""
    if isinstance(event, Message):
        return "email", event.sender
    if isinstance(event, File):
        return "file", event.file
    return "bookmark" if isinstance(event, Bookmark) else "people", event.user
