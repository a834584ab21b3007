"""A short name for each topic."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.text.languages import stems_of
from tiecast.models.topics.sampling import as_shares
from tiecast.models.topics.vocabulary import Vocabulary

CANDIDATES = 10
_PARTS = 3
_COMMONNESS_PENALTY = 0.3
# In a tiny corpus, a word that recurs says more than one that does not.
_RARE, _RARITY_PENALTY = 3, 0.5
# Bags keep about every other use of a phrase, so this stands for twice as much.
_LEAST_PHRASE_SHARE = 0.15


def by_relevance(
    terms: NDArray[np.integer], probabilities: NDArray[np.floating], uses: NDArray[np.floating]
) -> NDArray[np.integer]:
    """A topic's terms by p(word | topic) / p(word) ** 0.3, which favours those that set it apart.

    >>> by_relevance(np.arange(3), np.array([0.4, 0.3, 0.2]), uses=np.array([900, 9, 9]))
    array([1, 2, 0])
    """
    appeal = np.minimum(uses[terms], _RARE) ** _RARITY_PENALTY / uses[terms] ** _COMMONNESS_PENALTY
    return terms[np.argsort(-probabilities * appeal, kind="stable")]


def choose_labels(words: Sequence[Sequence[str]], phrases: Sequence[Sequence[str]]) -> list[str]:
    """Three of each topic's words, each as its phrase if it has one. A label that is taken grows.

    >>> choose_labels([["gas", "tariff", "natural", "valve", "pump"]] * 2, [["natural gas"]] * 2)
    ['natural gas, tariff, valve', 'natural gas, tariff, valve, pump']
    """
    labels, taken = [], set()
    stems = iter(
        stems_of(
            [one for lists in zip(words, phrases, strict=True) for some in lists for one in some]
        )
    )
    for topic_words, topic_phrases in zip(words, phrases, strict=True):
        singles = [({next(stems)}, word) for word in topic_words]
        doubles = [(set(next(stems).split()), phrase) for phrase in topic_phrases]
        parts: list[str] = []
        said: set[str] = set()
        for stem, word in singles:
            fitting = (one for one in [*doubles, (stem, word)] if stem <= one[0])
            if part := next((one for one in fitting if said.isdisjoint(one[0])), None):
                said |= part[0]
                parts.append(part[1])
        length = _PARTS
        while frozenset(parts[:length]) in taken and length < len(parts):
            length += 1
        taken.add(frozenset(parts[:length]))
        labels.append(", ".join(parts[:length]))
    return labels


def typical_phrases(
    top_terms: Sequence[NDArray[np.integer]],
    vocabulary: Vocabulary,
    phrases: Sequence[str],
    weights: sparse.csr_array,
    counts: sparse.csr_array,
    uses: sparse.csr_array,
) -> list[list[str]]:
    """For each topic, the phrases in which its top terms often stand there, commonest first.

    The matrices are documents by topics, by terms and by phrases.
    """
    if not phrases:
        return []
    halves = vocabulary.find(" ".join(phrases).split()).reshape(-1, 2)
    # Squared, so that a document counts for its main topics.
    shares = sparse.csr_array(as_shares(weights).power(2).T)
    by_term, by_phrase = shares @ counts.astype(bool), shares @ uses
    typical = []
    for topic, terms in enumerate(top_terms):
        is_top = np.isin(halves, terms[:CANDIDATES])
        found = np.flatnonzero(is_top.any(axis=1))
        paired = by_phrase[[topic]].toarray()[0, found]
        alone = np.where(is_top[found], by_term[[topic]].toarray()[0, halves[found]], np.inf)
        order = np.argsort(-paired, kind="stable")
        is_typical = paired > _LEAST_PHRASE_SHARE * alone.min(axis=1)
        typical.append([phrases[one] for one in found[order][is_typical[order]]])
    return typical
