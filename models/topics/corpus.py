"""The documents that a model learns from, and the words that it may learn."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.arrays import Indices, Mask
from tiecast.models.privacy.circles import widely_used_terms
from tiecast.models.text.bags import Bags
from tiecast.models.text.languages import LANGUAGES, stems_of
from tiecast.models.topics.vocabulary import Vocabulary

MAX_TERMS = 50_000
_DOCUMENTS_PER_SIGHTING = 3_000  # a term needs one more sighting for each so many documents
_MOST_SIGHTINGS = 4


class Corpus(NamedTuple):
    bags: Bags
    writers: Indices  # people's numbers, from 0
    private: Mask  # mail and chat that is not public, and personal items
    recipients: sparse.csr_array | None = None  # documents x people
    display_names: Collection[str] = ()  # the words of people's names
    addresses: Collection[str] = ()  # and of addresses such as ann.lee@


class Rules(NamedTuple):
    """What a model may learn."""

    min_writers: int
    is_sensitive: Callable[[str], bool] = lambda word: False
    is_barred: Callable[[str], bool] = lambda word: False  # even in public


class Evidence(NamedTuple):
    """For each term."""

    public: Indices  # documents that use it in public
    private: Indices  # and in private, or 0 if private content may not give it away
    writers: Indices  # of those documents


def weigh_evidence(
    corpus: Corpus, counts: sparse.csr_array, words: list[str], rules: Rules
) -> Evidence:
    """For the terms of documents x terms `counts`. A public use does not unlock a private one."""
    private = np.flatnonzero(corpus.private)
    present = counts.astype(bool).astype(np.int64)
    recipients = None if corpus.recipients is None else corpus.recipients[private]
    is_open = widely_used_terms(
        present[private], corpus.writers[private], recipients, rules.min_writers
    )
    is_open[is_open] = [not rules.is_sensitive(words[term]) for term in np.flatnonzero(is_open)]
    present = without_private_uses(present, corpus.private, ~is_open)
    places = corpus.writers, np.arange(len(corpus.writers))
    shape = corpus.writers.max(initial=0) + 1, len(corpus.writers)
    by_writer = sparse.csr_array((np.ones(len(corpus.writers)), places), shape) @ present
    writers = np.bincount(by_writer.indices, minlength=len(words))
    return Evidence(~corpus.private @ present, corpus.private @ present, writers)


def without_private_uses(counts: sparse.csr_array, private: Mask, terms: Mask) -> sparse.csr_array:
    """Documents x terms `counts`, less the uses of some terms in the private documents."""
    dropped = np.repeat(private, np.diff(counts.indptr)) & terms[counts.indices]
    kept = counts.copy()
    kept.data[dropped] = 0
    kept.eliminate_zeros()
    return kept


def whole_vocabulary(bags: Bags) -> Vocabulary:
    """Every stem, under its commonest spelling. A word is stemmed in its commonest language."""
    spelled = bags.spellings.words
    uses = np.bincount(bags.words, bags.repeats, len(spelled)).tolist()
    seen = sorted(np.flatnonzero(uses).tolist(), key=lambda word: (-uses[word], spelled[word]))
    languages = _languages_of_words(bags)[seen]
    commonest: dict[tuple[str, str], str] = {}
    for number in np.unique(languages):
        words = [spelled[seen[at]] for at in np.flatnonzero(languages == number).tolist()]
        for stem, word in zip(stems_of(words, LANGUAGES[number]), words, strict=True):
            commonest.setdefault((LANGUAGES[number], stem), word)
    terms = sorted((word, language) for (language, _), word in commonest.items())
    return Vocabulary([word for word, _ in terms], [language for _, language in terms])


def choose_vocabulary(corpus: Corpus, rules: Rules) -> tuple[Vocabulary, Evidence]:
    """The terms that are common enough to learn, and safe to show."""
    every = whole_vocabulary(corpus.bags)
    if not len(every):
        return every, Evidence(*np.zeros((3, 0), np.int64))
    evidence = weigh_evidence(corpus, every.count(corpus.bags), every.words, rules)
    sightings = evidence.public + evidence.private
    allowed = sightings >= _least_sightings(len(corpus.bags))
    # A few bookmarks among much mail need their words too.
    allowed |= evidence.public >= _least_sightings(int((~corpus.private).sum()))
    allowed[allowed] = [not rules.is_barred(every.words[term]) for term in np.flatnonzero(allowed)]
    ranked = np.argsort(-sightings, kind="stable")
    terms = np.sort(ranked[allowed[ranked]][:MAX_TERMS])
    return every.take(terms), Evidence(*(column[terms] for column in evidence))


def _languages_of_words(bags: Bags) -> NDArray[np.int64]:
    """A text too short to show its language may be in any, so it counts for less."""
    size = len(bags.spellings.words)
    if not bags.languages.any():
        return np.zeros(size, np.int64)
    languages = bags.languages[bags.rows]
    votes = np.where(languages > 0, 3, 1), (bags.words, languages)
    return np.asarray(sparse.csr_array(votes, (size, len(LANGUAGES))).argmax(axis=1), np.int64)


def _least_sightings(documents: int) -> int:
    return min(1 + documents // _DOCUMENTS_PER_SIGHTING, _MOST_SIGHTINGS)
