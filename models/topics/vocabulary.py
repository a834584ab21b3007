"""The terms that a model knows. A term is a stem, shown as its commonest spelling."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.text.bags import Bags
from tiecast.models.text.languages import stems_of
from tiecast.models.text.spellings import Spellings

__all__ = ["Vocabulary", "stems_of"]


class Vocabulary:
    """Numbers the stems of `words`, which must all differ. Each is English unless `languages` says.

    >>> from tiecast.models.text.lexicon import Document, Lexicon
    >>> bags = Lexicon().read([Document(body="a pipeline, two pipelines and golf")])
    >>> Vocabulary(["gas", "pipelines"]).count(bags).toarray()
    array([[0, 2]])
    >>> Vocabulary(["gas", "leitung"], ["", "german"]).find(["leitungen"])
    array([1], dtype=int32)
    """

    def __init__(self, words: Sequence[str], languages: Sequence[str] = ()) -> None:
        self.words = list(words)
        self.languages = list(languages) if any(languages) else []
        self._terms: dict[str, dict[str, int]] = {}  # by language, then by stem
        for language in sorted(set(self.languages)) or [""]:
            terms = np.flatnonzero(self.is_in(language)).tolist()
            stems = stems_of([self.words[term] for term in terms], language)
            self._terms[language] = dict(zip(stems, terms, strict=True))
        self._is_foreign = ~self.is_in("")
        self._spelled = {word: term for term, word in enumerate(words)} if self.languages else {}
        self._columns: WeakKeyDictionary[Spellings, NDArray[np.int32]] = WeakKeyDictionary()

    def __len__(self) -> int:
        return len(self.words)

    def is_in(self, language: str) -> NDArray[np.bool_]:
        """Which terms are stemmed as this language."""
        return np.asarray(np.array(self.languages or [""] * len(self), object) == language)

    def take(self, terms: NDArray[np.integer]) -> "Vocabulary":
        chosen = terms.tolist()
        languages = [self.languages[term] for term in chosen] if self.languages else ()
        return Vocabulary([self.words[term] for term in chosen], languages)

    def find(self, words: Sequence[str]) -> NDArray[np.int32]:
        """Each word's term, or -1. A word does not say its language, so each is tried in turn."""
        found = np.array([self._spelled.get(word, -1) for word in words], np.int32)
        for language, terms in self._terms.items():
            missing = np.flatnonzero(found < 0)
            stems = stems_of([words[at] for at in missing.tolist()], language)
            found[missing] = [terms.get(stem, -1) for stem in stems]
        return found

    def columns(self, spellings: Spellings) -> NDArray[np.int32]:
        """The term of each word in a table, or -1."""
        columns = self._columns.get(spellings, np.empty(0, np.int32))
        if new := spellings.words[len(columns) :]:
            columns = self._columns[spellings] = np.concatenate([columns, self.find(new)])
        return columns

    def respelled(self, bags: Bags) -> Bags:
        """With each word that is not English in its term's spelling. It may then stand twice."""
        if not self.languages:
            return bags
        terms = self.columns(bags.spellings)[bags.words]
        foreign = np.flatnonzero((terms >= 0) & self._is_foreign[terms])
        words = bags.words.copy()
        words[foreign] = bags.spellings.number_words([self.words[term] for term in terms[foreign]])
        return replace(bags, words=words)

    def count(self, bags: Bags) -> sparse.csr_array:
        """Documents by terms, each row in the order of its terms."""
        return bags.matrix(self.columns(bags.spellings), len(self))
