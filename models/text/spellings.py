"""A growing table that numbers the words seen, so that Python looks at each only once."""

from array import array

import numpy as np
from numba import njit
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from tiecast.models.arrays import grown
from tiecast.models.text.scanner import MAX_WORD_BYTES, Tokens
from tiecast.models.text.scripts import is_long_enough
from tiecast.models.text.stop_words import (
    GIVEN_NAMES,
    GIVEN_NAMES_OR_WORDS,
    MESSAGE_FILLERS,
    STOP_WORDS,
)

WORD, STOP, FILLER, NAME, NAME_IF_CAPITALISED = range(5)
_KINDS = (
    dict.fromkeys(STOP_WORDS, STOP)
    | dict.fromkeys(MESSAGE_FILLERS, FILLER)
    | dict.fromkeys(GIVEN_NAMES, NAME)
    | dict.fromkeys(GIVEN_NAMES_OR_WORDS - STOP_WORDS, NAME_IF_CAPITALISED)
)
_FIRST_CAPACITY = 1 << 10


class Spellings:
    """Words in lower case, numbered as they came. Numbers mean nothing outside one table."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.kinds: NDArray[np.uint8] = np.zeros(_FIRST_CAPACITY, np.uint8)
        # Scratch for counting: where each word last stood in the output. All -1 between uses.
        self.places = np.full(_FIRST_CAPACITY, -1, np.int64)
        self._numbers: dict[str, int] = {}
        self._slots = np.zeros((2 * _FIRST_CAPACITY, 2), np.uint64)  # a hash, and its entry + 1
        self._word_of_entry = np.zeros(_FIRST_CAPACITY, np.int32)
        self.entries = 0  # more than the words where a script beyond ASCII has capitals
        self._letters = bytearray()
        self._ends, self._hashes = array("q", [0]), array("Q")

    def number(self, text: bytes, tokens: Tokens) -> NDArray[np.int32]:
        """The number of each token's word."""
        entries = np.empty(len(tokens.hashes), np.int32)
        done = 0
        while done < len(entries):
            if self.entries == len(self.kinds):
                self._grow()
            firsts = np.empty(min(len(self.kinds) - self.entries, len(entries)), np.int64)
            done, new = _enter(tokens.hashes, done, self._slots, self.entries, entries, firsts)
            starts, lengths = tokens.starts[firsts[:new]], tokens.lengths[firsts[:new]]
            spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
            self._word_of_entry[self.entries : self.entries + new] = [
                self._add(text[start:end].decode().lower()) for start, end in spans
            ]
            self.entries += new
        return self._word_of_entry.take(entries)

    def encoded(self) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.uint64]]:
        """All words in UTF-8, the bounds of each, and its hash. They are views: keep none."""
        for word in map(str.encode, self.words[len(self._hashes) :]):
            self._letters += word
            self._ends.append(len(self._letters))
            self._hashes.append(xxh3_64_intdigest(word))
        return np.asarray(self._letters), np.asarray(self._ends), np.asarray(self._hashes)

    def _add(self, word: str) -> int:
        number = self._numbers.setdefault(word, len(self.words))
        if number == len(self.words):
            self.words.append(word)
            if not word.isascii() and not (
                is_long_enough(word) and len(word.encode()) <= MAX_WORD_BYTES
            ):
                self.kinds[number] = STOP
            elif word in _KINDS:
                self.kinds[number] = _KINDS[word]
        return number

    def _grow(self) -> None:
        capacity = 4 * len(self.kinds)
        self.kinds = grown(self.kinds, capacity)
        self.places = np.full(capacity, -1, np.int64)
        self._word_of_entry = grown(self._word_of_entry, capacity)
        used = self._slots[self._slots[:, 1] > 0]
        hashes = used[np.argsort(used[:, 1]), 0]
        self._slots = np.zeros((2 * capacity, 2), np.uint64)
        unread = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int64)
        _enter(hashes, 0, self._slots, 0, *unread)


@njit(cache=True, nogil=True)
def _enter(
    hashes: NDArray[np.uint64],
    start: int,
    slots: NDArray[np.uint64],
    known: int,
    entries: NDArray[np.int32],
    firsts: NDArray[np.int64],
) -> tuple[int, int]:
    """Look hashes up by linear probing, and add new ones until `firsts` is full."""
    mask, new = len(slots) - 1, 0
    for token in range(start, len(hashes)):
        hashed = hashes[token]
        slot = np.int64(hashed ^ (hashed >> np.uint64(29))) & mask
        while slots[slot, 0] != hashed and slots[slot, 1]:
            slot = (slot + 1) & mask
        if not slots[slot, 1]:
            if new == len(firsts):
                return token, new
            firsts[new] = token
            new += 1
            slots[slot, 0], slots[slot, 1] = hashed, known + new
        entries[token] = np.int64(slots[slot, 1]) - 1
    return len(hashes), new
