"""What the benchmarks of the propagate stage share: a pinned store, and the stage's cost."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
from scipy import sparse

from benchmarks.measure import Stopwatch
from tiecast.models.model import Model
from tiecast.models.propagation.weights import Weights
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.store import Store
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.stage import Fetch, Ingest
from tiecast.streams.process import collect_garbage_rarely
from tiecast.streams.propagate.stage import Propagator
from tiecast.streams.train.pinning import pin


class Rig:
    """A store in which each of `words` is a topic, so that no training or inference is timed."""

    def __init__(self, url: str, words: list[str], **shape: object) -> None:
        self.words = words
        # Training picks this sharpness on Enron. It makes profiles move three times as readily.
        weights = Weights(topics=msgspec.structs.replace(Weights().topics, sharpness=3.0))
        model = Model(TopicModel(self.words, sparse.eye_array(len(words), format="csr")), weights)
        self.store = Store.create(url, **shape)
        self.store.atomically(lambda transaction: pin(transaction, model))
        self.identities = Identities(self.store, None)
        self._ingest = Ingest(self.store, self.identities, 5_000)
        self._time = 0

    def feed(self, events: Iterable[Mapping[str, Any]]) -> None:
        lines = [
            msgspec.json.encode({"time": time, **event})
            for time, event in enumerate(events, self._time)
        ]
        self._time += len(lines)
        for first in range(0, len(lines), 5_000):
            some = lines[first : first + 5_000]
            self._ingest.apply([Fetch("events", range(len(some)), some)])


@contextlib.contextmanager
def rig(words: Iterable[str], **shape: object) -> Iterator[Rig]:
    with scratch_redis() as url:
        yield Rig(url, list(words), **shape)


@contextlib.contextmanager
def propagator(store: Store, *, live: bool, parts: range | None = None) -> Iterator[Propagator]:
    collect_garbage_rarely()
    with contextlib.closing(Propagator(store, live=live, parts=parts)) as stage:
        stage.claim()
        yield stage


def until_settled(stage: Propagator) -> Stopwatch:
    """Its CPU includes what Redis spent meanwhile."""

    def redis_cpu() -> float:
        used = stage.store.redis.info("cpu")
        return float(used["used_cpu_sys"] + used["used_cpu_user"])

    before = redis_cpu()
    with Stopwatch() as watch:
        while stage.step():
            pass
    watch.cpu += redis_cpu() - before
    return watch
