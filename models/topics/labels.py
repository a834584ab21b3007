"""A short name for each topic."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_WORDS = 3
_CANDIDATES = 10
_COMMONNESS_PENALTY = 0.3
# In a tiny corpus, a word that recurs says more than one that does not.
_RARE, _RARITY_PENALTY = 3, 0.5


def choose_labels(
    words: Sequence[str], probabilities: sparse.csr_array, frequencies: NDArray[np.floating]
) -> list[str]:
    """Three of each topic's top ten words, by p(word | topic) / p(word) ** 0.3.

    That favours words which set the topic apart. A label that is taken grows by a word.

    >>> topics = sparse.csr_array([[0.4, 0.3, 0.2, 0.1], [0.4, 0.3, 0.2, 0.1]])
    >>> choose_labels(["enron", "gas", "pipeline", "tariff"], topics, np.array([900, 9, 9, 9]))
    ['gas, pipeline, enron', 'gas, pipeline, enron, tariff']
    """
    appeal = np.minimum(frequencies, _RARE) ** _RARITY_PENALTY / frequencies**_COMMONNESS_PENALTY
    labels, taken = [], set()
    for start, end in pairwise(probabilities.indptr):
        best = start + np.argsort(-probabilities.data[start:end], kind="stable")[:_CANDIDATES]
        terms = probabilities.indices[best]
        relevance = probabilities.data[best] * appeal[terms]
        ranked = [words[term] for term in terms[np.argsort(-relevance, kind="stable")]]
        length = _WORDS
        while frozenset(ranked[:length]) in taken and length < len(ranked):
            length += 1
        taken.add(frozenset(ranked[:length]))
        labels.append(", ".join(ranked[:length]))
    return labels
