"""A worker's place in the consumer group, as blocking calls for the worker."""

import asyncio
import contextlib
import time
from collections.abc import Coroutine, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import aiokafka
from aiokafka import TopicPartition
from aiokafka.conn import CloseReason
from aiokafka.errors import (
    CommitFailedError,
    IllegalStateError,
    KafkaError,
    OffsetOutOfRangeError,
)

from tiecast.errors import BrokerError
from tiecast.streams.kafka.broker import Broker
from tiecast.streams.kafka.worker.assignor import Assignor

Result = TypeVar("Result")
Offsets = Mapping[TopicPartition, int]
Records = Mapping[Any, list[aiokafka.ConsumerRecord]]

_PATIENCE = 5
_MOST_RECORDS = 10_000


class KafkaBusyError(Exception):
    """The group is rebalancing or Kafka is away. Ask again, with the assignment there is then."""


@dataclass(frozen=True, eq=False)
class Assignment:
    """What one rebalance gave this worker. A later one is another object, even if it is alike."""

    partitions: list[TopicPartition]
    stage_partitions: list[TopicPartition]
    propagate_owners: int


@contextlib.contextmanager
def waiting_for_kafka() -> Iterator[None]:
    """Around a call of kafka-python's once the worker runs, when an outage is to be waited out."""
    try:
        yield
    except BrokerError as error:
        raise KafkaBusyError(str(error)) from None


class Member:
    """The consumer runs in Faust's thread, so that heartbeats go on while the worker waits.

    `connect`, `assigned`, `revoked`, `fetch` and `leave` are for that thread, the rest for others.
    """

    def __init__(
        self, broker: Broker, group: str, topics: list[str], timeout: float, assignor: Assignor
    ) -> None:
        self._assignor = assignor
        self._reading: Assignment | None = None
        self._was_disconnected = False
        self.broker, self.group, self.topics, self.timeout = broker, group, topics, timeout
        self.assignment: Assignment | None = None
        self.confirmed_at = 0.0
        self._polling: asyncio.Timeout | None = None
        self._committing: asyncio.Future[None] | None = None

    def connect(self) -> Any:
        self._loop = asyncio.get_running_loop()
        self._consumer = aiokafka.AIOKafkaConsumer(
            **self.broker.client_options(),
            group_id=self.group,
            partition_assignment_strategy=[self._assignor],
            session_timeout_ms=int(self.timeout * 1_000),
            heartbeat_interval_ms=int(min(2, self.timeout / 4) * 1_000),
            request_timeout_ms=int(self.timeout * 1_000) + 15_000,
            max_poll_interval_ms=2**31 - 1,  # a worker that waits for Redis keeps its place
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            max_poll_records=_MOST_RECORDS,
            max_partition_fetch_bytes=2 << 20,
            fetch_max_wait_ms=1_000,
            consumer_timeout_ms=2_000,
            metadata_max_age_ms=30_000,
            retry_backoff_ms=250,
        )
        client = self._consumer._client
        on_closed = client._on_connection_closed

        def note_closing(connection: object, reason: CloseReason) -> None:
            on_closed(connection, reason)
            if reason in (CloseReason.CONNECTION_BROKEN, CloseReason.CONNECTION_TIMEOUT):
                self._was_disconnected = True

        client._on_connection_closed = note_closing
        return self._consumer

    def forget_disconnections(self) -> None:
        self._was_disconnected = False

    def assigned(self) -> None:
        # Or aiokafka would soon give up on partitions whose records await us, and spend a whole
        # fetch waiting on the idle ones.
        self._consumer._fetcher._prefetch_backoff = float("inf")
        given = sorted(self._consumer.assignment())
        self._consumer.pause(*given)
        for partition in given:
            self._consumer.seek(partition, 0)  # until Redis says where
        events = self.broker.event_topics
        self.assignment = Assignment(
            [partition for partition in given if partition.topic in events],
            [partition for partition in given if partition.topic not in events],
            self._assignor.owners,
        )
        self._end_poll()

    def revoked(self) -> None:
        self.assignment = None

    async def leave(self) -> None:
        # With Kafka away, aiokafka's `stop` may wait, or let out a cancellation of its own.
        with contextlib.suppress(TimeoutError, asyncio.CancelledError):
            async with asyncio.timeout(_PATIENCE):
                await self._consumer.stop()
        await self._consumer._client.close()

    def ranges(self, assignment: Assignment) -> dict[TopicPartition, range]:
        """The offsets from which each partition can be read."""

        async def ask() -> dict[TopicPartition, range]:
            firsts = await self._consumer.beginning_offsets(assignment.partitions)
            ends = await self._consumer.end_offsets(assignment.partitions)
            return {one: range(firsts[one], ends[one] + 1) for one in assignment.partitions}

        return self._call(assignment, ask())

    def committed(self, assignment: Assignment) -> Offsets:
        """The offsets that Kafka has for the group, which may trail those in Redis."""

        async def ask() -> Offsets:
            found = await asyncio.gather(*map(self._consumer.committed, assignment.partitions))
            return {one: at or 0 for one, at in zip(assignment.partitions, found, strict=True)}

        return self._call(assignment, ask())

    def read_from(self, assignment: Assignment, offsets: Offsets) -> None:
        async def seek() -> None:
            for partition, offset in offsets.items():
                self._consumer.seek(partition, offset)
            self._consumer.resume(*offsets)
            self._reading = assignment

        self._call(assignment, seek())

    async def fetch(self, waiting: Coroutine[Any, Any, Records]) -> Records:
        """Await records, until `interrupt` or a rebalance."""

        async def interruptible() -> Records:
            try:
                async with asyncio.timeout(None) as self._polling:
                    return await waiting
            except TimeoutError:
                return {}
            finally:
                self._polling = None

        assert self._reading is not None
        with contextlib.closing(waiting):
            return await self._guarded(self._reading, interruptible())

    def locate(self, assignment: Assignment) -> tuple[Offsets, Offsets]:
        """Where the last fetch has left each partition, and the ends that fetches have told of.

        A position also moves past transaction markers and aborted records.
        """

        async def ask() -> tuple[Offsets, Offsets]:
            positions = {one: await self._consumer.position(one) for one in assignment.partitions}
            ends = {one: self._consumer.last_stable_offset(one) for one in assignment.partitions}
            return positions, {one: end for one, end in ends.items() if end}

        if self._was_disconnected:
            # A broker that comes back may have lost the end of its log, which a claim checks.
            raise KafkaBusyError("the connection to Kafka broke")
        return self._call(assignment, ask())

    def confirm(self, assignment: Assignment, offsets: Offsets) -> None:
        """Commit offsets to Kafka, which takes them only from a current member of the group."""
        self._call(assignment, self._commit(assignment, offsets))

    def confirm_later(self, assignment: Assignment, offsets: Offsets) -> None:
        async def commit() -> None:
            with contextlib.suppress(KafkaBusyError, BrokerError):
                await self._guarded(assignment, self._commit(assignment, offsets))

        def start() -> None:
            if self._committing is None or self._committing.done():
                self._committing = asyncio.ensure_future(commit())

        self._loop.call_soon_threadsafe(start)

    def interrupt(self) -> None:
        """Make a `fetch` that is waiting return."""
        if self._polling:
            self._loop.call_soon_threadsafe(self._end_poll)

    def _end_poll(self) -> None:
        if self._polling and not self._polling.expired():
            self._polling.reschedule(0)

    async def _commit(self, assignment: Assignment, offsets: Offsets) -> None:
        # A spare worker has no share at all.
        if offsets := {**offsets, **dict.fromkeys(assignment.stage_partitions, 0)}:
            await self._consumer.commit(offsets)
        self.confirmed_at = time.monotonic()

    def _call(self, assignment: Assignment, work: Coroutine[Any, Any, Result]) -> Result:
        guarded = self._guarded(assignment, work)
        return asyncio.run_coroutine_threadsafe(guarded, self._loop).result()

    async def _guarded(self, assignment: Assignment, work: Coroutine[Any, Any, Result]) -> Result:
        try:
            self._require(assignment)
            async with asyncio.timeout(_PATIENCE):
                return await work
        except TimeoutError:
            raise KafkaBusyError("Kafka does not answer") from None
        except (CommitFailedError, IllegalStateError):
            raise KafkaBusyError("the group is rebalancing") from None
        except OffsetOutOfRangeError:
            raise KafkaBusyError("an offset has left Kafka's log") from None
        except KafkaError as error:
            if error.retriable:
                raise KafkaBusyError(f"Kafka is not ready ({error})") from None
            raise BrokerError(f"Kafka refused the worker: {error}") from None
        finally:
            work.close()

    def _require(self, assignment: Assignment) -> None:
        if self.assignment is not assignment:
            raise KafkaBusyError("the group is rebalancing")
