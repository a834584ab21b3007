"""Learns topics from a corpus."""

import numpy as np

from tiecast.models.topics.corpus import Corpus, choose_vocabulary
from tiecast.models.topics.gibbs import GibbsSampler
from tiecast.models.topics.topic_model import TopicModel


def train_topics(corpus: Corpus, topics: int | None, min_writers: int) -> TopicModel | None:
    """None if the corpus has no word that may be learned."""
    vocabulary = choose_vocabulary(corpus, min_writers)
    if not len(vocabulary):
        return None
    counts = vocabulary.count(corpus.bags)
    counts.data = np.minimum(counts.data, 3)
    counts = counts[np.diff(counts.indptr) > 0]
    size = topics or min(counts.shape[0], round(3 * counts.shape[0] ** 0.37), 200)
    sampler = GibbsSampler(counts, size, seed=0)
    for _ in range(80):
        sampler.sweep(alpha=0.02, beta=0.01)
    return TopicModel(vocabulary.words, sampler.term_counts())
