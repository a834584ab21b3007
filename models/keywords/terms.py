"""From bags of words to each document's terms, and how much it uses each."""

from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tiecast.models.arrays import Array, Index, Indices, grown
from tiecast.models.compiled import kernel
from tiecast.models.keywords.weights import SUBJECT_WEIGHT, ids_of, term_ids
from tiecast.models.text.bags import Bags
from tiecast.models.text.spellings import Spellings

USE_SCALE = 256


class Uses(NamedTuple):
    """Document i uses the terms of `words[bounds[i]:bounds[i + 1]]`, each once."""

    bounds: Indices
    words: NDArray[np.int32]
    weights: NDArray[np.uint16]  # in 1/USE_SCALE


class Terms:
    """Numbers the words that may be keywords, and the terms that they spell.

    >>> from tiecast.models.text.lexicon import Document, Lexicon
    >>> terms, read = Terms(lambda word: word == "golf"), Lexicon().read
    >>> uses = terms.uses(read([Document(body="pipeline pipelines golf")]), read([Document()]))
    >>> terms.words.named(uses.words)
    ['pipeline']
    """

    def __init__(self, is_barred: Callable[[str], bool]) -> None:
        self._is_barred = is_barred
        self.words: Index[str] = Index()
        self.term_of = np.zeros(0, np.int32)  # by word; -1 if it is barred
        self.word_hashes = np.zeros(0, np.uint64)  # these settle draws, whatever came first
        self.ids = np.zeros(0, np.uint64)  # by term
        self._terms: Index[int] = Index()
        self._numbers: WeakKeyDictionary[Spellings, Array] = WeakKeyDictionary()

    def __len__(self) -> int:
        return len(self._terms)

    def uses(self, bodies: Bags, subjects: Bags) -> Uses:
        """Row i of both is document i."""
        parts = [(bags.bounds, self._number(bags), bags.repeats) for bags in (bodies, subjects)]
        return Uses(*_merge(parts[0], parts[1], self.term_of, self.word_hashes, len(self)))

    def _number(self, bags: Bags) -> NDArray[np.int32]:
        spellings = bags.spellings
        numbers = self._numbers.get(spellings, np.zeros(0, np.int32))
        if new := spellings.words[len(numbers) :]:
            known = len(self.words)
            more = self.words.number(new).astype(np.int32)
            numbers = self._numbers[spellings] = np.concatenate([numbers, more])
            self._describe(known)
        return np.asarray(numbers[bags.words])

    def _describe(self, start: int) -> None:
        words, end = self.words.names[start:], len(self.words)
        ids = term_ids(words)
        terms = self._terms.number(ids.tolist())
        self.ids = grown(self.ids, len(self), spare=0.25)
        self.ids[terms] = ids
        self.term_of = grown(self.term_of, end, spare=0.25)
        self.term_of[start:end] = np.where(list(map(self._is_barred, words)), -1, terms)
        self.word_hashes = grown(self.word_hashes, end, spare=0.25)
        self.word_hashes[start:end] = ids_of([word.encode() for word in words])


@kernel()
def _merge(
    body: tuple[Array, Array, Array],
    subject: tuple[Array, Array, Array],
    term_of: Array,
    word_hashes: Array,
    terms: int,
) -> tuple[Array, Array, Array]:
    """use = (1 + ln count + SUBJECT_WEIGHT if in the subject) / sqrt(the vector's length)."""
    room = len(body[1]) + len(subject[1])
    bounds, words = np.zeros(len(body[0]), np.int64), np.empty(room, np.int32)
    weights, counts = np.empty(room, np.uint16), np.zeros((room, 2))
    places, filled = np.full(terms, -1, np.int64), 0
    for document in range(len(bounds) - 1):
        start = filled
        for field, (field_bounds, field_words, repeats) in enumerate((body, subject)):
            for entry in range(field_bounds[document], field_bounds[document + 1]):
                word = field_words[entry]
                term = term_of[word]
                if term < 0:
                    continue
                if places[term] < start:
                    places[term], words[filled] = filled, word
                    filled += 1
                elif word_hashes[word] < word_hashes[words[places[term]]]:
                    words[places[term]] = word
                counts[places[term], field] += repeats[entry]
        squares = 0.0
        for at in range(start, filled):
            use = 1 + np.log(counts[at, 0]) if counts[at, 0] else 0.0
            counts[at, 0] = use + SUBJECT_WEIGHT * (counts[at, 1] > 0)
            squares += counts[at, 0] ** 2
        for at in range(start, filled):
            weights[at] = max(round(counts[at, 0] / squares**0.25 * USE_SCALE), 1)
        bounds[document + 1] = filled
    return bounds, words[:filled], weights[:filled]
