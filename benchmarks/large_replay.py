"""Generating a large event file once, and measuring its replay."""

import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchmarks.measure import Figure, Stopwatch
from benchmarks.memory import PeakMemory
from tests.live.processes import TIECAST, run_tiecast
from tiecast.state.redis.store import Store


def generated(events: Path, sizes: Mapping[str, int]) -> Path:
    """The file, written by `tiecast generate` unless it is there."""
    if not events.exists():
        unfinished = events.with_suffix(".unfinished")
        options = (f"--{name}={size}" for name, size in sizes.items())
        run_tiecast(events.parent, "generate", *options, f"--out={unfinished}")
        unfinished.rename(events)
    return events


def measure_replay(events: Path, url: str, *options: str) -> Iterator[Figure]:
    """`url` is an empty Redis that this process started."""
    replay = [*TIECAST, "replay", str(events), f"--redis={url}", *options]
    with tempfile.TemporaryDirectory() as folder, PeakMemory() as memory, Stopwatch() as watch:
        subprocess.run(replay, cwd=folder, check=True)
    server = Store.open(url).redis.info()
    redis_seconds = server["used_cpu_user"] + server["used_cpu_sys"]
    yield Figure("replay until settled", watch.wall / 60, "min")
    yield Figure("its CPU, with Redis's", (watch.cpu + redis_seconds) / 60, "min")
    yield Figure("its peak memory, with Redis's", memory.gigabytes, "GB")
    yield Figure("Redis at the end", server["used_memory_rss"] / 1e9, "GB")
