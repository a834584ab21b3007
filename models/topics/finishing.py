"""From the counts that LDA learned, terms x topics, to those that a model keeps."""

import numpy as np
from scipy import sparse

# The power by a topic's mean number of words. Any more, and rare words become its keywords.
_TOPIC_SIZES, _POWERS = (3_000, 6_000), (1.0, 1.5)
_TRACE = 0.05  # a term's count in a topic, below which it is dropped


def distinct(learned: sparse.csr_array) -> sparse.csr_array:
    """Give each term mostly to the topics that use it most, by a power of its counts.

    LDA spreads general words over every topic, which makes everyone's interests look alike.

    >>> distinct(sparse.csr_array([[9e3, 3e3], [2, 2]])).toarray().round().tolist()
    [[10063.0, 1937.0], [2.0, 2.0]]
    """
    powers = learned.power(np.interp(learned.sum() / learned.shape[1], _TOPIC_SIZES, _POWERS))
    return sparse.diags_array(learned.sum(axis=1) / powers.sum(axis=1)) @ powers


def without_traces(learned: sparse.csr_array) -> sparse.csr_array:
    """Every term keeps its main topic.

    >>> without_traces(sparse.csr_array([[9, 0.01], [0.001, 0.01]])).toarray().tolist()
    [[9.0, 0.0], [0.0, 0.01]]
    """
    kept = learned.sorted_indices()
    floors = np.minimum(kept.max(axis=1).toarray(), _TRACE)
    kept.data[kept.data < np.repeat(floors, np.diff(kept.indptr))] = 0
    kept.eliminate_zeros()
    return kept


def without_idle_topics(learned: sparse.csr_array, topics: int | None) -> sparse.csr_array:
    """Largest first. Where the number is set, an idle topic shows the commonest words instead."""
    sizes = learned.sum(axis=0)
    is_used = sizes >= 1
    is_used[learned.argmax(axis=1)] = True  # every term keeps a topic
    order = np.argsort(-sizes, kind="stable")
    learned = learned[:, order[is_used[order]]]
    if not topics or learned.shape[1] == topics:
        return learned
    uses = learned.sum(axis=1)
    uses[np.argsort(-uses, kind="stable")[20:]] = 0
    idle = sparse.csr_array(uses[:, None] / uses.sum() * 1e-6)
    return sparse.hstack([learned] + [idle] * (topics - learned.shape[1]), format="csr")
