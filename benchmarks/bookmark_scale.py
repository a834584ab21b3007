"""Li, Guo and Zhao's scale, generated: 4.3 million bookmarks through every stage.

The events, 0.8 GB of them, are generated into the data folder unless they are there.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.large_replay import generated, measure_replay
from benchmarks.measure import Figure
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.store import Store
from tiecast.state.tags.topics import TagKeys, read_summary

_SIZES = {
    "people": 200_000,
    "contributors": 200_000,
    "messages": 0,
    "files": 0,
    "bookmarks": 4_300_000,
    "urls": 1_400_000,
    "tags": 300_000,
}


def run(data: Path) -> Iterator[Figure]:
    events = generated(data / "bookmark-scale.jsonl", _SIZES)
    with scratch_redis() as url:
        yield from measure_replay(events, url)
        store = Store.open(url)
        summary = read_summary(store)
        yield Figure("posts", summary.posts)
        yield Figure("tags", store.redis.zcard(TagKeys(store.keys).counts))
        yield Figure("tag topics", summary.topics)
