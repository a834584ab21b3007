"""The documents that a model learns from, and the words that it may learn."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.text.bags import Bags
from tiecast.models.topics.vocabulary import Vocabulary, stems_of

MAX_TERMS = 50_000
FEW_WRITERS = 10
_DOCUMENTS_PER_SIGHTING = 3_000  # a term needs one more sighting for each so many documents
_MOST_SIGHTINGS = 4


class Corpus(NamedTuple):
    bags: Bags
    writers: NDArray[np.int64]  # any numbers that tell the documents' writers apart
    private: NDArray[np.bool_]  # mail or chat


def whole_vocabulary(bags: Bags) -> Vocabulary:
    """Every stem, under its commonest spelling."""
    spelled = bags.spellings.words
    uses = np.bincount(bags.words, bags.repeats, len(spelled)).tolist()
    seen = sorted(np.flatnonzero(uses).tolist(), key=lambda word: (-uses[word], spelled[word]))
    commonest: dict[str, str] = {}
    words = [spelled[word] for word in seen]
    for stem, word in zip(stems_of(words), words, strict=True):
        commonest.setdefault(stem, word)
    return Vocabulary(sorted(commonest.values()))


def choose_vocabulary(corpus: Corpus, min_writers: int) -> Vocabulary:
    """The terms that are common enough to learn, and safe to show as keywords.

    A term seen only in mail or chat needs `min_writers` different writers, so that no keyword
    gives away one conversation. With ten writers or fewer it needs one.
    """
    bags = corpus.bags
    every = whole_vocabulary(bags)
    if not len(every):
        return every
    present = every.count(bags).astype(bool).astype(np.int64)

    sightings = present.sum(axis=0)
    allowed = sightings >= min(1 + len(bags) // _DOCUMENTS_PER_SIGHTING, _MOST_SIGHTINGS)
    people, writers = np.unique(corpus.writers, return_inverse=True)
    if len(people) > FEW_WRITERS:
        wrote = sparse.csr_array((np.ones(len(bags)), (writers, np.arange(len(bags)))))
        writer_counts = np.bincount((wrote @ present).indices, minlength=len(every))
        is_public = ~np.asarray(corpus.private, bool) @ present > 0
        allowed &= is_public | (writer_counts >= min_writers)
    ranked = np.argsort(-sightings, kind="stable")
    return Vocabulary([every.words[term] for term in np.sort(ranked[allowed[ranked]][:MAX_TERMS])])
