"""From the counts that LDA learned to a model's topics: joined, pruned and numbered."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.topics.sampling import as_shares
from tiecast.models.topics.topic_model import TopicModel

_SAME_SUBJECT = 0.65  # a cosine, once what all topics share is taken away
_ALIKE_IN_ALL = 0.92  # and with it, for a corpus that is nearly all one subject
_SCRAP = 0.5  # documents' worth of words
_RETURNS_REMOVED = 0.8


def merge_topics(
    counts: sparse.csr_array, usage: sparse.csr_array, target: int | None
) -> NDArray[np.int64]:
    """A new number for each topic, given documents x terms `counts` and x topics `usage`.

    Topics are compared by the words around the documents that use them. Two halves of a subject
    agree in those even where they share no word themselves. The closest groups are joined until
    `target` are left, or, without a target, until none are close. Groups are compared by the mean
    over their members: as a sum, a large group would resemble everything and swallow the rest.

    >>> counts = sparse.csr_array([[2, 2, 0], [2, 2, 0], [0, 0, 4]])
    >>> merge_topics(counts, sparse.csr_array([[2, 0, 2], [2, 0, 2], [0, 4, 0]]), None)
    array([0, 1, 0])
    """
    from scipy.cluster.hierarchy import cut_tree, linkage
    from scipy.spatial.distance import squareform

    shares = as_shares(usage).toarray()
    contexts, documents = _contexts(counts, shares), shares.sum(axis=0)
    own = contexts - np.outer(documents / documents.sum(), contexts.sum(axis=0))
    closeness = np.maximum(_cosines(own), _cosines(contexts) - _ALIKE_IN_ALL + _SAME_SUBJECT)
    # A scrap of a topic is too small to compare well, and goes with the nearest of the others.
    sized = np.argsort(-documents, kind="stable")[: max((documents >= _SCRAP).sum(), target or 1)]
    groups = np.zeros(1, np.int64)
    if len(sized) > 1:
        distances = squareform(closeness[np.ix_(sized, sized)], checks=False)
        tree = linkage(np.maximum(1 - distances, 0), "average")
        left = min(target, len(sized)) if target else 1 + (tree[:, 2] > 1 - _SAME_SUBJECT).sum()
        groups = cut_tree(tree, left).ravel() if left < len(sized) else np.arange(left)
    labels = groups[closeness[:, sized].argmax(axis=1)]
    labels[sized] = groups
    return np.asarray(labels, np.int64)


def _cosines(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    units = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return np.asarray(units @ units.T)


def _contexts(counts: sparse.csr_array, shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """Topics x terms: where a walk ends that goes from topic to document, word, document, word."""
    rarity = np.log((counts.shape[0] + 0.1) / np.maximum(counts.count_nonzero(axis=0), 1))
    steps = as_shares(counts @ sparse.diags_array(rarity))
    traffic = np.maximum(steps.sum(axis=0), 1e-12)[:, None]
    # In a small corpus most walks would only come back to the document that they left.
    returning = _RETURNS_REMOVED * steps.power(2) @ (1 / traffic)
    reached = (steps @ (steps.T @ shares / traffic) - returning * shares) / (1 - returning)
    return np.asarray((steps.T @ reached / np.sqrt(traffic)).T)


# The power by a topic's mean number of words. Any more, and rare words become its keywords.
_TOPIC_SIZES, _POWERS = (3_000, 6_000), (1.0, 2.0)
_TRACE = 0.05  # a term's count in a topic, below which it is dropped


def sharpened(learned: sparse.csr_array) -> sparse.csr_array:
    """Give each term mostly to the topics that use it most, by a power of its counts.

    LDA spreads general words over every topic, which makes everyone's interests look alike.

    >>> sharpened(sparse.csr_array([[9e3, 3e3], [2, 2]])).toarray().round().tolist()
    [[10800.0, 1200.0], [2.0, 2.0]]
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


def cosines(new: TopicModel, old: TopicModel) -> NDArray[np.float64]:
    """New topics x old topics: the cosine of their word distributions."""
    old_terms = old.vocabulary.find(new.words)
    shared = np.flatnonzero(old_terms >= 0)
    return np.asarray(
        (new.directions[:, shared] @ old.directions[:, old_terms[shared]].T).toarray()
    )


def renumbered(new: TopicModel, old: TopicModel) -> TopicModel:
    """`new`, with its topics in the order that agrees best with `old`.

    >>> from scipy import sparse
    >>> old = TopicModel(["gas", "golf"], sparse.csr_array([[5, 0], [0, 5]]))
    >>> new = TopicModel(["chess", "gas", "golf"], sparse.csr_array(np.eye(3)))
    >>> [renumbered(new, old).label(topic) for topic in range(3)]
    ['gas', 'golf', 'chess']
    """
    from scipy.optimize import linear_sum_assignment

    # Squared, so that one true match outweighs two vague ones.
    agreement = np.zeros((new.size, new.size))
    agreement[: old.size] = cosines(new, old).T[: new.size] ** 2
    order = linear_sum_assignment(agreement, maximize=True)[1]
    phrases, floors = (
        [some[topic] for topic in order] if some else []
        for some in (new.notes.phrases, new.notes.floors)
    )
    notes = replace(new.notes, phrases=phrases, floors=floors)
    return TopicModel(new.words, new.counts[:, order].sorted_indices(), new.prior, notes)
