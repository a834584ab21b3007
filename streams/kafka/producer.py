"""Publishing events to Kafka, and following each until it is acknowledged or has failed."""

import atexit
import logging
import os
import threading
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from weakref import WeakSet

import kafka
import msgspec
from kafka.errors import KafkaError
from xxhash import xxh3_128_hexdigest

from tiecast.errors import BrokerError, InvalidEventError, SettingsError
from tiecast.streams.events import (
    BaseEvent,
    Bookmark,
    Event,
    File,
    Holds,
    Message,
    decode,
    encode,
    fields_holding,
)
from tiecast.streams.identity import is_left_out
from tiecast.streams.kafka.admin import Admin, naming_the_cause
from tiecast.streams.kafka.broker import EVENT_PARTITIONS, MAX_MESSAGE_BYTES, Broker
from tiecast.streams.redaction import NameHasher, TextReducer

if TYPE_CHECKING:
    from tiecast.settings import Settings

Sendable = Mapping[str, Any] | BaseEvent | bytes

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LOOKS = 10  # for added partitions, topics and rights
_GRACE_SECONDS = 5  # for the client to report a timeout itself, with its cause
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
    spread: int  # picks the partition, modulo their number


class _Connection:
    """A Kafka client, which is of use only in the process that made it."""

    def __init__(self, broker: Broker, timeout: float) -> None:
        with Admin(broker) as admin:
            refusals = admin.try_to_create(dict.fromkeys(broker.event_topics, EVENT_PARTITIONS))
        if len(refusals) == len(broker.event_topics):
            raise BrokerError(refusals[broker.event_topics[0]])
        # A producer may have rights to some topics only. The others fail their own events.
        self._refusals = {topic: (cause, time.monotonic()) for topic, cause in refusals.items()}
        self.timeout, milliseconds = timeout, int(timeout * 1_000)
        with naming_the_cause(f"cannot reach Kafka at {broker.address}"):
            self.kafka = kafka.KafkaProducer(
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
                metadata_max_age_ms=_SECONDS_BETWEEN_LOOKS * 1_000,
                reconnect_backoff_max_ms=2_000,
                metrics_enabled=False,
            )
            for topic in set(broker.event_topics) - refusals.keys():
                self.kafka.partitions_for(topic)

    def send(self, record: _Record) -> Any:
        """Returns the future acknowledgement, or raises BrokerError."""
        topic = record.topic
        cause, refused_at = self._refusals.get(topic, ("", 0))
        if cause and time.monotonic() < refused_at + _SECONDS_BETWEEN_LOOKS:
            raise BrokerError(cause)
        try:
            partition = record.spread % len(self.kafka.partitions_for(topic))
        except KafkaError as error:
            # Or each event in turn would wait out the timeout.
            self._refusals[topic] = f"{topic}: {error}", time.monotonic()
            raise BrokerError(self._refusals[topic][0]) from None
        # A key of the content's own lets a compacted topic drop repeats and nothing else.
        key = xxh3_128_hexdigest(record.payload).encode()
        return self.kafka.send(topic, record.payload, key, partition=partition)

    def abandon(self) -> None:
        """In a forked child. Closing would wait for the parent's thread, and use its sockets."""
        self.kafka._closed = True


class _Outbox:
    """Events that await Kafka's acknowledgement.

    With `warn`, the first failure is logged at once, since the next flush may be far off.
    """

    def __init__(self, *, warn: bool) -> None:
        self._warn = warn
        self._lock = threading.Lock()
        self._unanswered: list[tuple[Sendable, Any]] = []
        self._failures: list[Failure] = []
        self._bytes, self._deadline, self._has_warned = 0, 0.0, False

    def send(self, connection: _Connection, record: _Record) -> None:
        with self._lock:
            try:
                answer = connection.send(record)
            except (KafkaError, BrokerError) as error:
                self._failures.append(Failure(record.event, str(error)))
                self._log_once(error)
                return
            if self._warn:
                answer.add_errback(self._log_once)
            self._unanswered.append((record.event, answer))
            self._deadline = time.monotonic() + connection.timeout + _GRACE_SECONDS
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
                answer.get(max(0, self._deadline - time.monotonic()))
            except KafkaError as error:
                self._failures.append(Failure(event, str(error)))
        self._unanswered, self._bytes = [], 0

    def _log_once(self, error: Exception) -> None:
        if self._warn and not self._has_warned:
            self._has_warned = True
            _log.warning("an event did not reach Kafka (%s); `flush` reports them all", error)


class Producer:
    """Validates events and sends each to its topic. Threads may share one, and it survives a fork.

    With `terms`, text is reduced to word counts here. With `secret`, people are replaced by keyed
    hashes here. A worker then sees no addresses, so give the store's `member_domains`, or a rule
    of your own for who is `left_out`, and a rule for any `ties_only` patterns. An event that Kafka
    has not acknowledged after `timeout` seconds has failed.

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
        ties_only: Callable[[str], bool] | None = None,
        timeout: float = 60,
    ) -> None:
        self._broker = broker = Broker(broker) if isinstance(broker, str) else broker
        self._redactions: list[Callable[[Event], None]] = []
        if terms:
            self._redactions.append(TextReducer(drop_surnames=secret is not None))
        if secret is not None:
            if not secret:
                raise SettingsError("the secret is empty; give one, or leave it out")
            domains = [domain.lower() for domain in member_domains]
            by_domain = partial(is_left_out, member_domains=domains, keep_automatic=False)
            self._redactions.append(NameHasher(secret, left_out or by_domain, ties_only))
        self._timeout, self._connecting = timeout, threading.Lock()
        self._connection: _Connection | None = _Connection(broker, timeout)
        self._outbox = _Outbox(warn=True)
        _open_producers.add(self)
        atexit.register(self.close)

    @classmethod
    def from_settings(cls, settings: "Settings") -> Self:
        return cls(Broker.from_settings(settings))

    def send(self, event: Sendable) -> None:
        """Queue an event, or raise InvalidEventError. Waits for Kafka once in every 32 MB."""
        self._outbox.send(self._connected(), self._encode(event))

    def flush(self) -> None:
        """Wait for Kafka. Raises DeliveryError with every event that failed since the last call."""
        self._outbox.flush()

    def deliver(self, events: Iterable[Sendable]) -> None:
        """Send these, unless one is invalid, and wait. Raises DeliveryError for these alone."""
        outbox = _Outbox(warn=False)
        for record in [self._encode(event) for event in events]:
            outbox.send(self._connected(), record)
        outbox.flush()

    def close(self) -> None:
        """Flush, which may raise, and disconnect. The program's end does this too."""
        atexit.unregister(self.close)
        try:
            self.flush()
        finally:
            if self._connection:
                self._connection.kafka.close(timeout=5)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connected(self) -> _Connection:
        with self._connecting:
            self._connection = self._connection or _Connection(self._broker, self._timeout)
            return self._connection

    def _start_over(self) -> None:
        """After a fork. What was queued is the parent's to deliver."""
        if self._connection:
            self._connection.abandon()
        self._connection, self._connecting = None, threading.Lock()
        self._outbox = _Outbox(warn=True)

    def _encode(self, given: Sendable) -> _Record:
        try:
            payload = given if isinstance(given, bytes) else encode(given)
        except (TypeError, ValueError) as error:
            raise InvalidEventError(f"the event cannot be written as JSON: {error}") from None
        event = decode(payload)
        for redact in self._redactions:
            redact(event)
        if self._redactions or _has_cleaned_location(event, payload):
            payload = encode(event)
        name, subject = _route(event)
        return _Record(given, payload, self._broker.topic(name), zlib.crc32(subject.encode()))


_open_producers: WeakSet[Producer] = WeakSet()


def _after_fork() -> None:
    for producer in _open_producers:
        producer._start_over()


os.register_at_fork(after_in_child=_after_fork)


@cache
def _location_fields(kind: type[BaseEvent]) -> tuple[str, ...]:
    return fields_holding(kind, Holds.LOCATION)


def _has_cleaned_location(event: Event, payload: bytes) -> bool:
    """Then the payload may hold a credential, which Kafka must not keep."""
    fields = [name for name in _location_fields(type(event)) if getattr(event, name)]
    given = msgspec.json.decode(payload, type=dict[str, msgspec.Raw]) if fields else {}
    return any(msgspec.json.decode(given[name]) != getattr(event, name) for name in fields)


def _route(event: Event) -> tuple[str, str]:
    """The topic, and what picks the partition, so that workers seldom touch the same sums."""
    if isinstance(event, Message):
        return "email", event.sender
    if isinstance(event, File):
        return "file", event.file
    return "bookmark" if isinstance(event, Bookmark) else "people", event.user
