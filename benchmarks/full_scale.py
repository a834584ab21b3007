"""Wen and Lin's scale, generated: a replay, then a worker that starts on its store.

The events, 7 GB of them, are generated into the data folder unless they are there.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.large_replay import generated, measure_replay
from benchmarks.measure import Figure
from benchmarks.memory import PeakMemory
from tests.live.apache_kafka import ApacheKafka
from tests.live.processes import WorkerProcess, cpu_seconds
from tiecast import Producer
from tiecast.state.progress import STAGES, is_running, unsettled_stages
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.store import Store
from tiecast.state.tallies import read_counts

_TOPICS = 1_200
_SIZES = {
    "subjects": _TOPICS,
    "people": 400_000,
    "contributors": 25_000,
    "messages": 20_000_000,
    "bookmarks": 400_000,
    "files": 20_000,
}


def run(data: Path) -> Iterator[Figure]:
    events = generated(data / "full-scale.jsonl", _SIZES)
    with tempfile.TemporaryDirectory() as folder, scratch_redis() as url:
        yield from measure_replay(events, url, f"--topics={_TOPICS}")
        yield from _restart(Path(folder), Store.open(url))


def _restart(folder: Path, store: Store) -> Iterator[Figure]:
    applied = read_counts(store)["applied"]
    with ApacheKafka(folder / "kafka") as kafka:
        with Producer(kafka.address) as producer:
            producer.send({"type": "tie", "time": 0, "user": "ann", "other": "bob"})
        settings = {"kafka": kafka.address, "redis": store.url}
        started, worker = time.monotonic(), WorkerProcess(folder / "worker.log", [], settings)
        try:
            with PeakMemory() as memory:
                worker.wait_until(lambda: read_counts(store)["applied"] > applied)
                yield Figure("a new worker consumes after", time.monotonic() - started, "s")
                while unsettled_stages(store) or not all(is_running(store, s) for s in STAGES):
                    assert worker.process.poll() is None, worker.log
                    time.sleep(0.5)
                yield Figure("and has settled after", time.monotonic() - started, "s")
                yield Figure("its CPU", cpu_seconds(worker.process.pid), "s")
            yield Figure("its peak memory, with Redis's", memory.gigabytes, "GB")
        finally:
            worker.stop()
