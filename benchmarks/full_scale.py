"""Wen and Lin's scale, generated: a replay, then a worker that starts on its store.

The events, 7 GB of them, are generated into the data folder unless they are there.
"""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, Stopwatch
from benchmarks.memory import PeakMemory
from tests.live.apache_kafka import ApacheKafka
from tests.live.processes import TIECAST, WorkerProcess, cpu_seconds, run_tiecast
from tiecast import Producer
from tiecast.state.embedded import scratch_redis
from tiecast.state.progress import STAGES, is_running, unsettled_stages
from tiecast.state.store import Store
from tiecast.state.tallies import read_counts

_SIZES = {
    "people": 400_000,
    "contributors": 25_000,
    "messages": 20_000_000,
    "bookmarks": 400_000,
    "files": 20_000,
}
_TOPICS = 1_200


def run(data: Path) -> Iterator[Figure]:
    events = data / "full-scale.jsonl"
    if not events.exists():
        sizes = [f"--{name}={size}" for name, size in _SIZES.items()]
        run_tiecast(data, "generate", *sizes, f"--subjects={_TOPICS}", "--out=unfinished.jsonl")
        (data / "unfinished.jsonl").rename(events)
    with tempfile.TemporaryDirectory() as name, scratch_redis() as url:
        folder = Path(name)
        replay = [*TIECAST, "replay", str(events), f"--topics={_TOPICS}", f"--redis={url}"]
        with PeakMemory() as memory, Stopwatch() as watch:
            subprocess.run(replay, cwd=folder, check=True)
        store = Store.open(url)
        server = store.redis.info()
        yield Figure("replay until settled", watch.wall / 60, "min")
        redis_seconds = server["used_cpu_user"] + server["used_cpu_sys"]
        yield Figure("its CPU, with Redis's", (watch.cpu + redis_seconds) / 60, "min")
        yield Figure("its peak memory, with Redis's", memory.gigabytes, "GB")
        yield Figure("Redis at the end", server["used_memory_rss"] / 1e9, "GB")
        yield from _restart(folder, store)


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
