"""Reading the caller's own words, as the terms of keywords and as topics."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tiecast.errors import InputError
from tiecast.models.arrays import Floats
from tiecast.models.keywords.terms import USE_SCALE, Terms
from tiecast.models.keywords.weights import TermIds, term_ids
from tiecast.models.model import Model
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.models.text.own_words import bare_subject
from tiecast.state.model_keys import KEYWORDS

MAX_TEXTS = 10_000
MAX_CHARACTERS = 10_000_000
_MOST_TOPICS = 3
_LONGEST_SUBJECT = 200
_MOST_WORDS_REMEMBERED = 200_000


class Reading(NamedTuple):
    """Some texts, as the terms that they have between them."""

    ids: TermIds  # in order
    words: list[str]  # each term as one of the texts spells it
    uses: sparse.csr_array  # texts by terms


class Interpreter:
    """One version of the model. Threads may share it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._lock = threading.Lock()
        self._lexicon, self._terms = Lexicon(), Terms(lambda _: False)

    def read(self, texts: Sequence[str]) -> Reading:
        """A short first line of several counts as a subject."""
        _refuse_excess(texts)
        with self._lock:
            if len(self._terms.words) > _MOST_WORDS_REMEMBERED:
                self._lexicon, self._terms = Lexicon(), Terms(lambda _: False)
            terms = self._terms
            documents = [Document(body=one) for one in (*texts, *map(_subject, texts))]
            bags, rows = self.model.terms(self._lexicon.read(documents)), np.arange(len(texts))
            uses = terms.uses(bags.take(rows), bags.take(rows + len(texts)))
            ids, firsts, columns = np.unique(
                terms.ids[terms.term_of[uses.words]], return_index=True, return_inverse=True
            )
            words = terms.words.named(uses.words[firsts])
        entries = uses.weights / USE_SCALE, columns, uses.bounds
        return Reading(ids, words, sparse.csr_array(entries, (len(texts), len(ids))))

    def topic_shares(self, texts: Sequence[str]) -> Floats:
        """Texts by topics."""
        if self.model.topics is None:
            return np.zeros((len(texts), 0))
        with self._lock:
            bags = self._lexicon.read(Document(body=text) for text in texts)
            weights = self.model.topics.infer(bags).weights.toarray()
        return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1))

    def topics_of(self, words: str) -> dict[int, float]:
        """The few topics whose published words have some of these, with shares, strongest first."""
        chances: dict[int, float] = {}
        for term in self.read([words]).ids.tolist():
            for topic, chance in self._topics_by_term.get(term, ()):
                chances[topic] = chances.get(topic, 0) + chance
        best = sorted(chances, key=lambda topic: (-chances[topic], topic))[:_MOST_TOPICS]
        return {topic: chances[topic] / sum(map(chances.__getitem__, best)) for topic in best}

    @cached_property
    def _topics_by_term(self) -> dict[int, list[tuple[int, float]]]:
        topics = self.model.topics
        found: dict[int, list[tuple[int, float]]] = {}
        for topic in range(topics.size) if topics else ():
            if topics and not topics.hidden[topic]:
                keywords = topics.keywords(topic, KEYWORDS)
                ids = term_ids([word for word, _ in keywords]).tolist()
                for term, (_, chance) in zip(ids, keywords, strict=True):
                    found.setdefault(term, []).append((topic, chance))
        return found


def _subject(text: str) -> str:
    first, _, rest = text.partition("\n")
    return bare_subject(first) if rest.strip() and len(first) <= _LONGEST_SUBJECT else ""


def _refuse_excess(texts: Sequence[str]) -> None:
    if len(texts) > MAX_TEXTS or sum(map(len, texts)) > MAX_CHARACTERS:
        raise InputError(f"give at most {MAX_TEXTS:,} texts and {MAX_CHARACTERS:,} characters")
