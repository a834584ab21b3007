"""Topic inference beside gensim's batched inference, under the same topics, on held-out mail."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from benchmarks.mail_store import enron_store
from benchmarks.measure import Figure, Stopwatch
from tests.topics.gensim_form import as_gensim, as_lists
from tiecast.models.topics.held_out import held_out_rows
from tiecast.models.topics.topic_model import SCALE, TopicModel
from tiecast.streams.train.run import learn_topics

DOCUMENTS = 4_000
REPEATS = 10  # of tiecast's side, which is too brief to time once


def run(data: Path) -> Iterator[Figure]:
    with enron_store(data) as store:
        for topics in 200, 1_200:
            store.settings = replace(store.settings, topics=topics)
            corpus, model = learn_topics(store)
            held_out = corpus.bags.take(held_out_rows(corpus.bags)[:DOCUMENTS])
            yield from compare(model, model.vocabulary.count(held_out))


def compare(model: TopicModel, counts: sparse.csr_array) -> Iterator[Figure]:
    peer = as_gensim(model.counts, model.prior, beta=0.02)
    corpus, sizes = as_lists(counts), counts.sum(axis=1)
    model.infer_counts(counts, sizes)  # compiles
    with Stopwatch() as ours:
        for _ in range(REPEATS):
            model.infer_counts(counts, sizes)
    with Stopwatch() as theirs:
        peer.inference(corpus)

    # Each side infers from half of a document's words, and is scored on the other half.
    shown = counts.copy()
    shown.data = np.random.default_rng(0).binomial(counts.data, 0.5)
    shown.eliminate_zeros()
    gamma = model.infer_counts(shown, shown.sum(axis=1)).weights.toarray() / SCALE + model.prior
    likelihood = completion(gamma, peer.get_topics(), counts - shown)
    peer_likelihood = completion(
        peer.inference(as_lists(shown))[0], peer.get_topics(), counts - shown
    )

    name, microseconds = f"{model.size:,} topics", 1e6 / len(corpus)
    yield Figure(f"{name}: tiecast, wall", ours.wall / REPEATS * microseconds, "us a document")
    yield Figure(f"{name}: tiecast, CPU", ours.cpu / REPEATS * microseconds, "us a document")
    yield Figure(f"{name}: gensim, wall", theirs.wall * microseconds, "us a document")
    yield Figure(f"{name}: gensim, CPU", theirs.cpu * microseconds, "us a document")
    yield Figure(f"{name}: speed-up, CPU", theirs.cpu * REPEATS / ours.cpu, "times")
    yield Figure(f"{name}: held-out log-likelihood", likelihood, "a word")
    yield Figure(f"{name}: gensim's held-out log-likelihood", peer_likelihood, "a word")
    yield Figure(f"{name}: worse than gensim's by", 100 * (likelihood / peer_likelihood - 1), "%")


def completion(gamma: np.ndarray, topics: np.ndarray, hidden: sparse.csr_array) -> float:
    theta, by_term = gamma / gamma.sum(axis=1, keepdims=True), np.ascontiguousarray(topics.T)
    total = sum(
        hidden.data[first:last] @ np.log(by_term[hidden.indices[first:last]] @ mix)
        for mix, (first, last) in zip(theta, pairwise(hidden.indptr), strict=True)
    )
    return float(total / hidden.sum())
