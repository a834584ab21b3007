"""Wen and Lin's scale, generated: a replay, then a worker that starts twice on its store.

The events, 7 GB of them, are generated into the data folder unless they are there.
BENCHMARK_SHRINK=20 takes a twentieth of the people and events.
"""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.large_replay import generated, measure_replay
from benchmarks.measure import Figure, option
from benchmarks.memory import PeakMemory
from tests.live.apache_kafka import ApacheKafka
from tests.live.processes import WorkerProcess
from tiecast.state.progress import STAGES, is_running, read_progress, unsettled_stages
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.store import Store
from tiecast.streams.identity import Identities
from tiecast.streams.importers.event_files import Chunk, read_files
from tiecast.streams.replay import ingest_all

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
    shrink = int(option("SHRINK", "1"))
    sizes = {name: size // shrink for name, size in _SIZES.items()} | {"subjects": _TOPICS}
    events = generated(data / f"full-scale-{shrink}.jsonl", sizes)
    with tempfile.TemporaryDirectory() as name, scratch_redis() as url:
        yield from measure_replay(events, url, f"--topics={_TOPICS}")
        folder, store = Path(name), Store.open(url)
        with ApacheKafka(folder / "kafka") as kafka:
            settings = {"kafka": kafka.address, "redis": url}
            yield from _restart("after no change", folder / "first.log", settings, store)
            # A change that `propagate` has not seen may have moved anyone, so all are compared.
            ingest_all(store, Identities(store, None), [_a_new_mail(events)])
            yield from _restart("after one mail", folder / "second.log", settings, store)


def _a_new_mail(events: Path) -> Chunk:
    payloads = (payload for chunk in read_files([events]) for payload in chunk.payloads)
    mail = next(event for event in map(json.loads, payloads) if event["type"] == "email")
    return Chunk("mail", [1], [json.dumps(mail | {"id": "one more"}).encode()])


def _restart(when: str, log: Path, settings: dict[str, str], store: Store) -> Iterator[Figure]:
    started, worker = time.monotonic(), WorkerProcess(log, [], settings)
    try:
        with PeakMemory() as memory:
            worker.wait_until(lambda: all(is_running(store, stage) for stage in STAGES))
            time.sleep(0.5)  # until its first step, a stage shows its previous owner's progress
            while unsettled_stages(store):
                assert worker.process.poll() is None, worker.log
                time.sleep(0.2)
            yield Figure(f"{when}, a new worker settles in", time.monotonic() - started, "s")
        progress = read_progress(store)[1]
        for stage, one in progress.items():
            yield Figure(f"{when}, CPU of {stage}", one.facts["cpu_seconds"], "s")
        yield Figure(f"{when}, profiles rewritten", progress["propagate"].facts["published"])
        yield Figure(f"{when}, peak memory, with Redis's", memory.gigabytes, "GB")
    finally:
        worker.stop()
