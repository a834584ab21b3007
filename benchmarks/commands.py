"""The store's own commands on each public data set, and how a replay's cost grows."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, Stopwatch, event_file
from tests.live.processes import TIECAST, run_tiecast
from tiecast.state.redis.embedded import scratch_redis

_DATA_SETS = "delicious", "blogcatalog", "citeulike", "enron", "math"


def run(data: Path) -> Iterator[Figure]:
    for name in _DATA_SETS:
        with scratch_redis() as url:
            yield from _timed(
                f"{name}: replay, with training", url, "replay", event_file(data, name)
            )
            yield from _timed(f"{name}: status", url, "status")
            for what in "ties", "people":
                yield from _timed(f"{name}: export {what}", url, "export", what)
    yield from _growth()


def _timed(name: str, url: str, *arguments: object) -> Iterator[Figure]:
    command = [*TIECAST, *map(str, arguments), f"--redis={url}"]
    with Stopwatch() as watch:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    yield Figure(name, watch.wall, f"s ({watch.cpu:.1f} s of CPU)")


def _growth() -> Iterator[Figure]:
    seconds = []
    with tempfile.TemporaryDirectory() as name:
        for people in 8_000, 80_000:
            run_tiecast(name, "generate", f"--people={people}", "--subjects=60", "--out=e.jsonl")
            with scratch_redis() as url:
                label = f"generated, {people:,} people: replay, with training"
                [figure] = _timed(label, url, "replay", Path(name, "e.jsonl"))
            seconds.append(figure.value)
            yield figure
    yield Figure("ten times the people and events costs", seconds[1] / seconds[0], "times")
