"""Topics on Enron beside tomotopy's Gibbs sampler: coherence, unused topics and training time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tomotopy
from scipy import sparse

from benchmarks.mail_store import enron_store
from benchmarks.measure import Figure, Stopwatch
from tiecast.models.topics.training import training_counts
from tiecast.streams.train.run import learn_topics

TOP_WORDS = 10


def run(data: Path) -> Iterator[Figure]:
    yield from compare(data, 200, sweeps=200)


def compare(data: Path, topics: int, sweeps: int) -> Iterator[Figure]:
    with enron_store(data, topics=topics) as store, Stopwatch() as ours:
        corpus, model = learn_topics(store)
    counts = model.vocabulary.count(model.cleaned(corpus.bags))
    with Stopwatch() as theirs:
        peer = tomotopy_words(training_counts(corpus, counts, topics), topics, sweeps)
    coherence = npmi(top_terms(model.probabilities.toarray()), counts).mean()
    peer_coherence = npmi(top_terms(peer), counts).mean()
    name = f"{topics:,} topics"
    yield Figure(f"{name}: training, wall", ours.wall, "s")
    yield Figure(f"{name}: training, CPU", ours.cpu, "s")
    yield Figure(f"{name}: tomotopy, wall", theirs.wall, "s")
    yield Figure(f"{name}: tomotopy, CPU", theirs.cpu, "s")
    yield Figure(f"{name}: NPMI", coherence)
    yield Figure(f"{name}: tomotopy's NPMI", peer_coherence)
    yield Figure(f"{name}: NPMI over tomotopy's", 100 * coherence / peer_coherence, "%")
    yield Figure(f"{name}: unused", 100 * unused_share(model.infer(corpus.bags).weights), "%")


def tomotopy_words(counts: sparse.csr_array, topics: int, sweeps: int) -> np.ndarray:
    """Topics x terms, from the same documents and terms, with tomotopy's default priors."""
    model = tomotopy.LDAModel(k=topics, seed=0)
    for row in np.split(np.arange(counts.nnz), counts.indptr[1:-1]):
        model.add_doc(np.repeat(counts.indices[row], counts.data[row]).astype(str).tolist())
    model.optim_interval = 0  # re-estimating the priors would triple its time
    model.train(sweeps, workers=1)
    words = np.zeros((topics, counts.shape[1]))
    words[:, list(map(int, model.used_vocabs))] = list(
        map(model.get_topic_word_dist, range(topics))
    )
    return words


def top_terms(topics: np.ndarray) -> np.ndarray:
    return np.argsort(-topics, axis=1, kind="stable")[:, :TOP_WORDS]


def npmi(tops: np.ndarray, counts: sparse.csr_array) -> np.ndarray:
    """For each topic, the mean over its pairs of top words, by the documents that share them."""
    present = sparse.csc_array(counts > 0, dtype=np.float64)
    pairs = np.triu_indices(TOP_WORDS, 1)
    scores = []
    for terms in tops:
        together = (present[:, terms].T @ present[:, terms]).toarray() / counts.shape[0]
        joint = np.maximum(together[pairs], 1e-300)
        apart = np.outer(together.diagonal(), together.diagonal())[pairs]
        scores.append(np.where(together[pairs] > 0, np.log(joint / apart) / -np.log(joint), -1))
    return np.mean(scores, axis=1)


def unused_share(weights: sparse.csr_array) -> float:
    """Topics that are the main topic of no document."""
    main = weights[np.flatnonzero(np.diff(weights.indptr))].argmax(axis=1)
    return 1 - len(np.unique(main)) / weights.shape[1]
