"""Two-word phrases, found among the pairs that bags keep."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Indices, Mask
from tiecast.models.text.bags import Bags
from tiecast.models.text.languages import stems_of
from tiecast.models.text.spellings import find_sorted
from tiecast.models.topics.vocabulary import Vocabulary


class Phrases:
    """Some phrases of two words, each matched in any inflection.

    >>> from tiecast.models.text.lexicon import Document, Lexicon
    >>> bags = Lexicon().read([Document(body="Shadow stacks, or a stack's shadow")])
    >>> Phrases(["shadow stack"]).added_to(bags).counts(0)
    {'shadow': 2, 'shadow stack': 1, 'stack': 1, 'stacks': 1}
    """

    def __init__(self, spelled: Sequence[str]) -> None:
        self.spelled = list(spelled)
        halves = [word for phrase in spelled for word in phrase.split()]
        self._words = Vocabulary(list(dict(zip(stems_of(halves), halves, strict=True)).values()))
        self._width = len(self._words)
        firsts, seconds = self._words.find(halves).astype(np.int64).reshape(-1, 2).T
        self._keys, self._phrase_of_key = np.unique(
            firsts * self._width + seconds, return_index=True
        )

    def __len__(self) -> int:
        return len(self.spelled)

    def find(self, bags: Bags) -> tuple[Indices, Indices, Indices]:
        """For each use: the entries of its first and second word, and which phrase it is."""
        firsts, seconds = bags.pairs
        columns = self._words.columns(bags.spellings).astype(np.int64)
        left, right = columns[bags.words[firsts]], columns[bags.words[seconds]]
        known = np.flatnonzero((left >= 0) & (right >= 0))
        keys = left[known] * self._width + right[known]
        places = find_sorted(self._keys, keys)
        found = places >= 0
        return firsts[known[found]], seconds[known[found]], self._phrase_of_key[places[found]]

    def count(self, bags: Bags) -> sparse.csr_array:
        """Documents x phrases."""
        firsts, _, phrases = self.find(bags)
        uses = np.ones(len(phrases), np.int64), (bags.rows[firsts], phrases)
        return sparse.csr_array(uses, (len(bags), len(self)))

    def added_to(self, bags: Bags) -> Bags:
        """Each phrase as one more word of the documents that use it, as often as its rarer half."""
        if not self.spelled:
            return bags
        firsts, seconds, phrases = self.find(bags)
        once = np.unique(bags.rows[firsts] * len(self) + phrases, return_index=True)[1]
        firsts, seconds, phrases = firsts[once], seconds[once], phrases[once]
        words = bags.spellings.number_words([self.spelled[one] for one in phrases.tolist()])
        repeats = np.minimum(bags.repeats[firsts], bags.repeats[seconds])
        return bags.with_words(bags.rows[firsts], words, repeats)

    def removed_from(self, bags: Bags, rows: Mask | None = None) -> Bags:
        """Without both words of each phrase, in all documents or in those that `rows` marks."""
        dropped = np.zeros(len(bags.words), np.bool_)
        dropped[np.concatenate(self.find(bags)[:2])] = True
        return bags.without_entries(dropped, rows)
