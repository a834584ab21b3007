"""Everyone on Enron: the stage from a cold start, and `paper` against two plain traversals."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from numba import njit
from scipy import sparse

from benchmarks.measure import Figure, Stopwatch, event_file
from benchmarks.profile_rig import propagator, until_settled
from tiecast.models.arrays import Floats
from tiecast.models.propagation.methods import Paper, both_ways, strengths
from tiecast.models.propagation.propagation import Own, Propagation
from tiecast.models.propagation.tracker import Trackers
from tiecast.settings import Settings
from tiecast.state.network import read_network
from tiecast.state.redis.embedded import scratch_redis
from tiecast.streams.importers.event_files import read_files
from tiecast.streams.replay import ingest_all, settle

_NUMBA_SAMPLE, _NETWORKX_SAMPLE = 2_000, 60


def run(data: Path) -> Iterator[Figure]:
    """BENCHMARK_MODEL names a model that is trained already."""
    with scratch_redis() as url:
        settings = Settings(redis=url, model=os.environ.get("BENCHMARK_MODEL"))
        store = settings.open_store(write=True)
        ingest_all(store, settings.identities(store), read_files([str(event_file(data, "enron"))]))
        settle(store, ["train"])
        with propagator(store, live=False) as stage:
            cost = until_settled(stage)
        yield Figure("diffusion, load and publish everyone, CPU with Redis", cost.cpu, "s")
        yield Figure("diffusion, load and publish everyone, wall", cost.wall, "s")
        network = read_network(store)
    yield from _compare(network.sent, network.own.vectors(), network.own.words())


def _compare(sent: sparse.csr_array, own: sparse.csr_array, words: Floats) -> Iterator[Figure]:
    count = sent.shape[0]
    shuffled = np.random.default_rng(0).permutation(count)
    _settled(sent[:9, :9], own[:9], words[:9])  # compiles
    with Stopwatch() as ours:
        exact = _settled(sent, own, words)
    yield Figure("paper, everyone, CPU", ours.cpu, "s")
    yield Figure("paper, everyone, wall", ours.wall, "s")

    # Row i lists the ties that lead to i, each with its length.
    lengths = sparse.csr_array(strengths(sent).T)
    lengths.data = 1 / lengths.data
    arrays = lengths.indptr, lengths.indices, lengths.data, own.indptr, own.indices, own.data
    graph = nx.from_scipy_sparse_array(lengths, create_using=nx.DiGraph)
    _numba(0, *arrays, own.shape[1])
    for name, size, one in (
        ("numba", _NUMBA_SAMPLE, lambda person: _numba(person, *arrays, own.shape[1])),
        ("networkx", _NETWORKX_SAMPLE, lambda person: _networkx(person, graph, own)),
    ):
        with Stopwatch() as theirs:
            vectors = np.array([one(person) for person in shuffled[:size].tolist()])
        vectors /= np.maximum(vectors.sum(axis=1, keepdims=True), 1e-300)
        assert np.allclose(vectors, exact[shuffled[:size]], atol=1e-5)
        for clock, label in ("cpu", "CPU"), ("wall", "wall"):
            everyone = getattr(theirs, clock) * count / size
            yield Figure(f"{name}, scaled up from {size:,} people, {label}", everyone, "s")
            yield Figure(f"{name} over tiecast, {label}", everyone / getattr(ours, clock), "times")


def _settled(sent: sparse.csr_array, own: sparse.csr_array, words: Floats) -> Any:
    """As the stage does it at the default tolerance, from the counts on."""
    topics = Propagation.over(Paper(), both_ways(sent), Own(own, words))
    unused = Propagation(Paper(), topics.transitions, Own(own[:, :0], 0 * words))
    tracker = Trackers.of(topics, unused, unused, tolerance=0.02).topics
    tracker.update(everyone := np.arange(len(words)), wanted=np.ones(len(words), bool))
    return tracker.cache.vectors(everyone)


@njit
def _numba(
    person: int, bounds: Any, others: Any, lengths: Any, rows: Any, topics: Any, own: Any, size: int
) -> Any:
    distances = np.full(len(bounds) - 1, np.inf)
    distances[person] = 0
    improved = distances == 0
    for _ in range(3):
        frontier = np.flatnonzero(improved)
        starts = distances[frontier]
        improved[:] = False
        for node, start in zip(frontier, starts):  # noqa: B905
            for tie in range(bounds[node], bounds[node + 1]):
                if start + lengths[tie] < distances[others[tie]]:
                    distances[others[tie]], improved[others[tie]] = start + lengths[tie], True
    distances[person] = np.inf
    vector = np.zeros(size)
    for node in np.flatnonzero(distances < np.inf):
        weight = math.exp(-distances[node])
        for entry in range(rows[node], rows[node + 1]):
            vector[topics[entry]] += weight * own[entry]
    return vector


def _networkx(person: int, graph: Any, own: sparse.csr_array) -> Any:
    """It has no shortest paths of bounded hops, so this relaxes its adjacency three times."""
    distances = frontier = {person: 0.0}
    for _ in range(3):
        improved: dict[int, float] = {}
        for node, start in frontier.items():
            for other, tie in graph[node].items():
                distance = start + tie["weight"]
                if distance < improved.get(other, distances.get(other, math.inf)):
                    improved[other] = distance
        distances, frontier = distances | improved, improved
    del distances[person]
    return np.exp(-np.array([*distances.values()])) @ own[np.array([*distances], int)]
