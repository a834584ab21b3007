"""The CPU that `propagate` spends on a round of real mail, with one owner and with two.

The end of Enron goes into a store that has the rest, one batch at a time, with no Kafka.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

from benchmarks.measure import Figure, event_file, option
from benchmarks.profile_rig import propagator, until_settled
from tiecast.settings import Settings
from tiecast.state.progress import parts_of, read_progress
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.store import Store
from tiecast.streams.importers.event_files import Chunk, read_files
from tiecast.streams.replay import ingest_all, settle

_ROUNDS = {1: 100, 150: 10, 800: 5, 3_000: 3}  # mails in a round, and how many such rounds


def run(data: Path) -> Iterator[Figure]:
    """BENCHMARK_MODEL names a model that is trained already."""
    events = [one for chunk in read_files([event_file(data, "enron")]) for one in chunk.payloads]
    costs = {}
    for owners in 1, 2:
        with scratch_redis() as url:
            settings = Settings(redis=url, model=option("MODEL", "") or None)
            for size, cost, recomputed, published in _rounds(settings, events, owners):
                costs[owners, size] = mean(cost)
                if owners == 1:
                    yield Figure(f"a round of {size:,}, median CPU", 1e3 * median(cost), "ms")
                    yield Figure(f"a round of {size:,}, mean CPU", 1e3 * mean(cost), "ms")
                    yield Figure(f"a round of {size:,}, vectors recomputed", recomputed)
                    yield Figure(f"a round of {size:,}, profiles published", published)
    for size in _ROUNDS:
        share = 100 * costs[2, size] / costs[1, size]
        yield Figure(f"a round of {size:,}, the busier of two owners", share, "% of one")


def _rounds(
    settings: Settings, events: list[bytes], owners: int
) -> Iterator[tuple[int, list[float], float, float]]:
    store = settings.open_store(write=True)

    def feed(start: int, end: int) -> None:
        spans = (range(at, min(at + 5_000, end)) for at in range(start, end, 5_000))
        chunks = (Chunk("enron", span, events[span.start : span.stop]) for span in spans)
        ingest_all(store, settings.identities(store), chunks)

    feed(0, done := len(events) - sum(size * count for size, count in _ROUNDS.items()))
    settle(store, ["train"])
    with ExitStack() as stack:
        shares = [parts_of("propagate")[first::owners] for first in range(owners)]
        stages = [stack.enter_context(propagator(store, live=True, parts=one)) for one in shares]
        for stage in stages:
            until_settled(stage)
        for size, count in _ROUNDS.items():
            before, costs = _counts(store), []
            for _ in range(count):
                feed(done, done := done + size)
                costs.append([until_settled(stage).cpu for stage in stages])
            recomputed, published = (
                (a - b) / count for a, b in zip(_counts(store), before, strict=True)
            )
            yield size, list(max(zip(*costs, strict=True), key=sum)), recomputed, published


def _counts(store: Store) -> tuple[int, int]:
    facts = read_progress(store)[1]["propagate"].facts
    return facts["recomputed"], facts["published"]
