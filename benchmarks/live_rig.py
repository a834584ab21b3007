"""What the benchmarks of the live service share: Apache Kafka, Redis and a model of Enron."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measure import event_file
from tests.live.apache_kafka import ApacheKafka
from tests.live.deployment import Deployment
from tests.live.processes import RedisServer, cpu_seconds, run_tiecast
from tiecast.streams.importers.event_files import read_files


class Rig(NamedTuple):
    folder: Path
    kafka: ApacheKafka
    redis: RedisServer
    model: Path
    events: list[bytes]

    def deployment(self, **settings: str) -> Deployment:
        address, model = self.kafka.address, str(self.model)
        return Deployment(self.folder, address, self.redis.url, model=model, **settings)

    def write(self, name: str, events: list[bytes]) -> Path:
        with (path := self.folder / f"{name}.jsonl").open("wb") as file:
            file.writelines(event + b"\n" for event in events)
        return path

    def cpu(self, *pids: int) -> float:
        """Of these processes, their descendants and Redis, but not of Kafka."""
        return sum(map(cpu_seconds, (*pids, self.redis.process.pid)))


@contextmanager
def enron_rig(data: Path) -> Iterator[Rig]:
    """BENCHMARK_MODEL names a model that is trained already."""
    enron = event_file(data, "enron")
    events = [payload for chunk in read_files([enron]) for payload in chunk.payloads]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = Path(os.environ.get("BENCHMARK_MODEL") or folder / "model").resolve()
        if model.is_relative_to(folder.resolve()):
            run_tiecast(folder, "train", enron, "--out", model)
        with ApacheKafka(folder / "kafka") as kafka, RedisServer(folder / "redis") as redis:
            yield Rig(folder, kafka, redis, model, events)


def milliseconds(seconds: list[float], percentile: float) -> float:
    return 1_000 * float(np.percentile(seconds, percentile))
