"""Li, Guo and Zhao's scale, generated: 4.3 million bookmarks through every stage.

BENCHMARK_SHARE=0.1 runs a tenth of the users, bookmarks, URLs and tags.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, Stopwatch
from benchmarks.memory import PeakMemory
from tests.live.processes import TIECAST, run_tiecast
from tiecast.state.embedded import scratch_redis
from tiecast.state.store import Store
from tiecast.state.tag_topics import TagKeys, read_summary

_SIZES = {
    "people": 200_000,
    "contributors": 200_000,
    "bookmarks": 4_300_000,
    "urls": 1_400_000,
    "tags": 300_000,
}


def run(data: Path) -> Iterator[Figure]:
    share = float(os.environ.get("BENCHMARK_SHARE", 1))
    sizes = [f"--{name}={round(size * share)}" for name, size in _SIZES.items()]
    with tempfile.TemporaryDirectory() as name, scratch_redis() as url:
        folder = Path(name)
        run_tiecast(folder, "generate", *sizes, "--messages=0", "--files=0", "--out=events.jsonl")
        replay = [*TIECAST, "replay", "events.jsonl", f"--redis={url}"]
        with PeakMemory() as memory, Stopwatch() as watch:
            subprocess.run(replay, cwd=folder, check=True)
        store = Store.open(url)
        server, summary = store.redis.info(), read_summary(store)
        redis_seconds = server["used_cpu_user"] + server["used_cpu_sys"]
        yield Figure("posts", summary.posts)
        yield Figure("tags", store.redis.zcard(TagKeys(store.keys).counts))
        yield Figure("tag topics", summary.topics)
        yield Figure("replay until settled", watch.wall / 60, "min")
        yield Figure("its CPU, with Redis's", (watch.cpu + redis_seconds) / 60, "min")
        yield Figure("its peak memory, with Redis's", memory.gigabytes, "GB")
        yield Figure("Redis at the end", server["used_memory_rss"] / 1e9, "GB")
