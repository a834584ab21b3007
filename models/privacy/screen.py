"""Keeping sensitive subjects and credentials out of the words of private documents."""

import re
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.privacy.sensitive import SensitiveTerms
from tiecast.models.text.bags import Bags
from tiecast.models.text.lexicon import Document
from tiecast.models.text.spellings import Spellings

# A word that may announce a credential, and the text in which it does: "the PIN is 1234".
_ALWAYS_ANNOUNCES = (
    "password",
    "passwords",
    "passcode",
    "passphrase",
    "passwd",
    "passwort",
    "kennwort",
    "contraseña",
)
_ANNOUNCES = (*_ALWAYS_ANNOUNCES, "pw", "pwd", "pin", "token", "secret", "key")
_ANNOUNCEMENT = re.compile(
    rf"(?:{'|'.join(_ALWAYS_ANNOUNCES)})\b[^\n.:=]{{0,40}}?"
    r"(?:[:=]|\b(?:is|ist|lautet|es|was|will be|set to|changed to)\b)"
    r"|\b(?:pwd?|pin|secret|(?:api|access|auth|secret|licen[cs]e)[ _-]?(?:key|token))\s{0,3}"
    r"(?:[:=]|is\b)|\btoken\s{0,3}[:=]|private key-----"
)
_DROPPED, _TELLING, _ANNOUNCING, _ALWAYS_ANNOUNCING = 1, 2, 4, 8


class Screen:
    """For one thread at a time. Each spelling is tested once.

    >>> from tiecast.models.text.lexicon import Lexicon
    >>> texts = "valve, then the doctor", "chemotherapy wig", "The password is swordfish"
    >>> documents = [Document(body=text) for text in texts]
    >>> bags = Screen(SensitiveTerms()).clean(Lexicon().read(documents), [True] * 3, documents)
    >>> [bags.counts(row) for row in range(3)]
    [{'valve': 1}, {}, {}]
    """

    def __init__(self, terms: SensitiveTerms) -> None:
        self.terms = terms
        pairs = sorted(terms.telling.pairs)
        words = sorted({word for pair in pairs for word in pair})
        self._phrase_words = {word: number for number, word in enumerate(words)}
        self._phrases = sparse.csr_array(
            np.array([[word in pair for pair in pairs] for word in words], np.int32).reshape(
                len(words), len(pairs)
            )
        )
        self._known: WeakKeyDictionary[Spellings, NDArray[np.int32]] = WeakKeyDictionary()

    def clean(
        self,
        bags: Bags,
        private: Sequence[bool] | NDArray[np.bool_],
        documents: Sequence[Document] | None = None,
    ) -> Bags:
        """Empty the private bags that tell of a sensitive subject, and weed the other private ones.

        A bag has no word order. So where it has both words of a listed phrase, or a word that may
        announce a credential, its text in `documents` decides. Without text it is emptied.
        """
        private = np.asarray(private, np.bool_)
        if not private.any():
            return bags
        flags, phrase_words = self._describe(bags.spellings)
        rows = bags.rows
        entries = flags[bags.words]
        found = np.zeros(len(bags), np.int32)
        flagged = np.flatnonzero(entries)
        np.bitwise_or.at(found, rows[flagged], entries[flagged])
        emptied = private & (found & _TELLING > 0)
        paired = self._may_have_phrase(rows, phrase_words[bags.words], len(bags))
        for row in np.flatnonzero(
            private & ~emptied & (paired | (found & _ANNOUNCING > 0))
        ).tolist():
            document = documents[row] if documents else Document()
            if document.terms or not (document.title or document.body):
                emptied[row] = paired[row] or found[row] & _ALWAYS_ANNOUNCING
            text = f"{document.title or ''}\n{document.body or ''}".lower()
            emptied[row] |= bool(
                (paired[row] and self.terms.telling.has_phrase(text))
                or (found[row] & _ANNOUNCING and _ANNOUNCEMENT.search(text))
            )
        return bags.without_entries(emptied[rows] | (private[rows] & (entries & _DROPPED > 0)))

    def _may_have_phrase(
        self, rows: NDArray[np.int64], phrase_words: NDArray[np.int32], count: int
    ) -> NDArray[np.bool_]:
        at = np.flatnonzero(phrase_words >= 0)
        shape = count, len(self._phrase_words)
        present = sparse.csr_array(
            (np.ones(len(at), np.int32), (rows[at], phrase_words[at])), shape
        )
        return np.asarray(((present @ self._phrases) > 1).sum(axis=1) > 0)

    def _describe(self, spellings: Spellings) -> NDArray[np.int32]:
        """For each spelling its flags, and its number among the words of phrases or -1."""
        known = self._known.get(spellings, np.empty((2, 0), np.int32))
        if new := spellings.words[known.shape[1] :]:
            more = [list(map(self._flags, new)), [self._phrase_words.get(one, -1) for one in new]]
            known = self._known[spellings] = np.hstack([known, np.array(more, np.int32)])
        return known

    def _flags(self, word: str) -> int:
        last = word.rpartition("_")[2]  # as in db_password
        flags = _ANNOUNCING * (last in _ANNOUNCES) | _ALWAYS_ANNOUNCING * (
            last in _ALWAYS_ANNOUNCES
        )
        if self.terms.is_sensitive(word):
            flags |= _DROPPED | _TELLING * self.terms.telling.matches(word)
        return flags
