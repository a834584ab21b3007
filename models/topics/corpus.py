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

    def writers_needed(self, min_writers: int) -> int:
        """By a term seen only in mail or chat, so that no keyword gives away one conversation."""
        return min_writers if len(np.unique(self.writers)) > FEW_WRITERS else 1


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
    """The terms that are common enough to learn, and safe to show as keywords."""
    bags = corpus.bags
    every = whole_vocabulary(bags)
    if not len(every):
        return every
    present = every.count(bags).astype(bool).astype(np.int64)

    sightings, public = present.sum(axis=0), ~corpus.private
    public_sightings = public @ present
    allowed = sightings >= _least_sightings(len(bags))
    writers = np.unique(corpus.writers, return_inverse=True)[1]
    wrote = sparse.csr_array((np.ones(len(bags)), (writers, np.arange(len(bags)))))
    writer_counts = np.bincount((wrote @ present).indices, minlength=len(every))
    allowed &= (public_sightings > 0) | (writer_counts >= corpus.writers_needed(min_writers))
    allowed |= public_sightings >= _least_sightings(int(public.sum()))  # few bookmarks, much mail
    ranked = np.argsort(-sightings, kind="stable")
    return Vocabulary([every.words[term] for term in np.sort(ranked[allowed[ranked]][:MAX_TERMS])])


def _least_sightings(documents: int) -> int:
    return min(1 + documents // _DOCUMENTS_PER_SIGHTING, _MOST_SIGHTINGS)
