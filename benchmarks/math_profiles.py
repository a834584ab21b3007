"""The propagate stage on `math`: 176,000 people, 1.4 million ties and 17,000 tag topics."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import Figure, event_file
from benchmarks.profile_rig import propagator, rig, until_settled
from tiecast.streams.events import Bookmark, decode
from tiecast.streams.importers.event_files import read_files
from tiecast.streams.replay import ingest_all, settle

_TOPICS, _TIES = 200, 100


def run(data: Path) -> Iterator[Figure]:
    files = [str(event_file(data, "math"))]
    with rig(_commonest_words(files)) as bench, propagator(bench.store, live=True) as stage:
        ingest_all(bench.store, bench.identities, read_files(files))
        settle(bench.store, ["tags"])
        start = until_settled(stage)
        yield Figure("start until settled, CPU with Redis", start.cpu, "s")
        yield Figure("start until settled, wall", start.wall, "s")

        # Each end of a new tie is drawn in proportion to the ties that they have.
        ends = np.random.default_rng(0).choice(stage.mirror.counts.matrix().indices, (_TIES, 2))
        names, costs = stage.mirror.people.names, []
        for user, other in ends:
            bench.feed([{"type": "tie", "user": names[user], "other": names[other]}])
            costs.append(1e3 * until_settled(stage).cpu)
    yield Figure("a new tie, median CPU", float(np.median(costs)), "ms")
    yield Figure("a new tie, p99 CPU", float(np.percentile(costs, 99)), "ms")


def _commonest_words(files: list[str]) -> list[str]:
    """Of the tags that come first, which spares training a model."""
    words: Counter[str] = Counter()
    for chunk in read_files(files):
        for event in map(decode, chunk.payloads):
            if isinstance(event, Bookmark):
                words.update(re.findall("[a-z]{4,}", " ".join(event.tags or ())))
        if words.total() > 100_000:
            break
    return [word for word, _ in words.most_common(_TOPICS)]
