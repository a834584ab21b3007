"""Lets a topic keep its number from one model to the next."""

import numpy as np
from numpy.typing import NDArray

from tiecast.models.topics.topic_model import TopicModel


def likeness(new: TopicModel, old: TopicModel) -> NDArray[np.float64]:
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
    agreement[: old.size] = likeness(new, old).T[: new.size] ** 2
    order = linear_sum_assignment(agreement, maximize=True)[1]
    return TopicModel(new.words, new.counts[:, order].sorted_indices(), new.prior)
