"""The Faust app, and the only file that imports Faust.

Faust runs the worker's life cycle and its membership of the consumer group, and its consumer
delivers each fetch whole. Its agents are left out: they cost ten times as much per event, and
acknowledge a batch even when it fails. Reaching beneath them takes private API, which is why
Faust's version is pinned.
"""

import asyncio
import logging
import tempfile
from collections.abc import AsyncIterator, Iterable
from typing import TYPE_CHECKING, Any

import faust
import mode
from faust.app.base import BootStrategy
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, AppT

from tiecast.errors import BrokerError

if TYPE_CHECKING:
    from tiecast.streams.kafka.worker.member import Member
    from tiecast.streams.kafka.worker.worker import Worker


# Faust would log under this module's name, which is heard by default.
_faust_log = logging.getLogger("faust")


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    logger = _faust_log

    @property
    def _member(self) -> "Member":
        return _worker_of(self.app).member

    def _create_worker_consumer(self, transport: driver.Transport) -> Any:
        return self._member.connect()

    async def _fetch_records(self, *arguments: Any, **options: Any) -> Any:
        return await self._member.fetch(super()._fetch_records(*arguments, **options))

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self._member.revoked()

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._member.assigned()
        self.app.on_rebalance_end()

    async def on_thread_stop(self) -> None:
        if self._consumer is not None:
            await self._member.leave()
        await super().on_thread_stop()

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's watchdog would take the paused stage topics for stalled ones."""

    def on_crash(self, msg: str, *fmt: Any, **kwargs: Any) -> None:
        """`run` reports the cause in one line."""


class _Consumer(driver.Consumer):
    logger = _faust_log

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def getmany(self, timeout: float) -> AsyncIterator[Any]:
        """Faust's fetcher calls this in a loop. The worker gets the records, and agents none."""
        assert isinstance(self.app, _App)
        worker, ended = self.app.worker, self.app.ended
        try:
            await self._deliver(worker, timeout)
        except Exception as error:
            ended.set_exception(error)
        if worker.stopping.is_set() and not ended.done():
            ended.set_result(None)
        if ended.done():
            await asyncio.Event().wait()  # until Faust cancels its fetcher
        return
        yield  # makes this a generator, as Faust expects

    async def _deliver(self, worker: "Worker", timeout: float) -> None:
        try:
            await asyncio.to_thread(worker.prepare)
            self._set_active_tps(self.assignment())
            records, _ = await self._wait_next_records(timeout)
            await asyncio.to_thread(worker.apply, records or {})
        except Exception as error:
            await asyncio.to_thread(worker.recover, error)


class _Transport(driver.Transport):
    Consumer = _Consumer


class _Boot(BootStrategy):
    def server(self) -> Iterable[mode.ServiceT]:
        """No producer, tables, agents or web server."""
        return [self.app.consumer, self.app._fetcher]  # type: ignore[attr-defined]


class _App(faust.App):
    BootStrategy = _Boot
    logger = _faust_log
    worker: "Worker"
    ended: asyncio.Future[None]

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    async def on_started(self) -> None:
        await self.consumer.subscribe(self.worker.member.topics)

    async def on_stop(self) -> None:
        """The worker has drained by now, and there are no streams to wait for."""


def _worker_of(app: AppT) -> "Worker":
    assert isinstance(app, _App)
    return app.worker


def run(worker: "Worker") -> None:
    """Join the group and work until `worker.stop()`; then drain and leave."""

    async def main(folder: str) -> None:
        loop = asyncio.get_running_loop()
        app = _App(worker.member.group, datadir=folder, web_enabled=False, loop=loop)
        app.worker, app.ended = worker, loop.create_future()
        try:
            try:
                await app.start()
            except Exception as error:
                raise BrokerError(f"cannot join Kafka's consumer group: {error!r}") from None
            await app.ended
        finally:
            try:
                await asyncio.to_thread(worker.drain)
            finally:
                await app.stop()

    with tempfile.TemporaryDirectory(prefix="tiecast-") as folder:
        asyncio.run(main(folder))
