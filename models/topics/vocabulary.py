"""The terms that a model knows. A term is a stem, shown as its commonest spelling."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from Stemmer import Stemmer

from tiecast.models.text.bags import Bags
from tiecast.models.text.spellings import Spellings


def stems_of(words: Sequence[str]) -> list[str]:
    """Snowball's English stems, and its Russian ones for Cyrillic. Neither alters other scripts.

    >>> stems_of(["pipelines", "трубопроводы", "管道"])
    ['pipelin', 'трубопровод', '管道']
    """
    english, russian = Stemmer("english", 0).stemWord, Stemmer("russian", 0).stemWord
    return [russian(word) if "\u0400" <= word[0] <= "\u04ff" else english(word) for word in words]


class Vocabulary:
    """Numbers the stems of `words`, which must all differ.

    >>> from tiecast.models.text.lexicon import Document, Lexicon
    >>> bags = Lexicon().read([Document(body="a pipeline, two pipelines and golf")])
    >>> Vocabulary(["gas", "pipelines"]).count(bags).toarray()
    array([[0, 2]])
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._terms = {stem: term for term, stem in enumerate(stems_of(words))}
        self._columns: WeakKeyDictionary[Spellings, NDArray[np.int32]] = WeakKeyDictionary()

    def __len__(self) -> int:
        return len(self.words)

    def find(self, words: Sequence[str]) -> NDArray[np.int32]:
        """Each word's term, or -1."""
        return np.array([self._terms.get(stem, -1) for stem in stems_of(words)], np.int32)

    def count(self, bags: Bags) -> sparse.csr_array:
        """Documents by terms, each row in the order of its terms."""
        columns = self._columns.get(bags.spellings, np.empty(0, np.int32))
        if new := bags.spellings.words[len(columns) :]:
            columns = self._columns[bags.spellings] = np.concatenate([columns, self.find(new)])
        return bags.matrix(columns, len(self))
