"""The demo's Redis, broker and worker."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tiecast.client import Client
from tiecast.errors import SettingsError, StoreError, TiecastError
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.store import Store
from tiecast.streams.kafka.embedded import embedded_kafka
from tiecast.streams.kafka.producer import Producer

Found = TypeVar("Found")


@dataclass
class Service:
    store: Store
    client: Client
    kafka: str
    producer: Producer
    worker: subprocess.Popen[bytes]
    log: Path

    def check(self) -> None:
        ended, log = self.worker.poll() is not None, self.log.read_text()
        if ended or "ended with status" in log:
            raise TiecastError(f"the demo's worker has failed. Its log:\n{log}")

    def wait_for(self, look: Callable[[], Found | None]) -> Found:
        while not (found := look()):
            self.check()
            time.sleep(0.01)
        return found


@contextmanager
def running_service(redis_url: str | None, namespace: str, method: str) -> Iterator[Service]:
    """The user's settings play no part, so that made-up people never reach a real store."""
    with ExitStack() as stack:
        url = redis_url or stack.enter_context(scratch_redis())
        with suppress(StoreError):
            Store.open(url, namespace).close()
            raise SettingsError(
                f"this Redis has a store in the namespace `{namespace}`; "
                "give the demo another --namespace"
            )
        store = Store.create(url, namespace, method=method)
        stack.callback(store.clear)
        kafka = stack.enter_context(embedded_kafka())
        log = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tiecast-"))) / "log"
        settings = {"TIECAST_REDIS": url, "TIECAST_NAMESPACE": namespace, "TIECAST_KAFKA": kafka}
        worker = stack.enter_context(_worker(settings, log))
        client = stack.enter_context(Client(url, namespace))
        client.producer = stack.enter_context(Producer(kafka))
        yield Service(store, client, kafka, client.producer, worker, log)


@contextmanager
def _worker(settings: dict[str, str], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    inherited = {name: one for name, one in os.environ.items() if not name.startswith("TIECAST_")}
    with log.open("wb") as output:
        worker = subprocess.Popen(
            [sys.executable, "-m", "tiecast", "worker"],
            cwd=log.parent,
            env=inherited | settings,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        yield worker
    finally:
        worker.kill()  # nothing of the demo is kept, so there is nothing to drain
        worker.wait()
