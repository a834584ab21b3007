"""A growing table that numbers the words seen, so that Python looks at each only once."""

import re
from array import array
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from tiecast.models.arrays import Array, Index, Indices, Mask, grown
from tiecast.models.compiled import kernel
from tiecast.models.text.languages import function_words
from tiecast.models.text.scanner import MAX_WORD_BYTES, Tokens
from tiecast.models.text.scripts import is_long_enough
from tiecast.models.text.stop_words import (
    ENGLISH_STOP_WORDS,
    GIVEN_NAMES,
    GIVEN_NAMES_OR_WORDS,
    MESSAGE_FILLERS,
    STOP_WORDS,
    word_list,
)

WORD, STOP, FILLER, NAME, NAME_OR_WORD, LETTER = range(6)
ENGLISH = 1  # the bit of `Spellings.stop_bits`
_KINDS = (
    dict.fromkeys(STOP_WORDS, STOP)
    | dict.fromkeys(MESSAGE_FILLERS, FILLER)
    | dict.fromkeys(GIVEN_NAMES, NAME)
    | dict.fromkeys(GIVEN_NAMES_OR_WORDS - STOP_WORDS, NAME_OR_WORD)
    | dict.fromkeys(word_list("numbered_words", "words"), WORD)
    | dict.fromkeys("cr", LETTER)
)
_UNITS = word_list("numbered_words", "units")
_NUMBERED_WORD = re.compile("[1-9]([a-z]{1,3})")
_FIRST_CAPACITY = 1 << 10
_MOST_CACHED_TESTS = 16


def hashes_of(words: Sequence[str]) -> NDArray[np.uint64]:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, words)), np.uint64, len(words))


def find_sorted(table: Array, values: Array) -> Indices:
    """The place of each value in a sorted table, or -1."""
    if not len(table):
        return np.full(len(values), -1)
    places = np.searchsorted(table, values).clip(max=len(table) - 1)
    return np.where(table[places] == values, places, -1)


class Spellings:
    """Words in lower case, numbered as they came. Numbers mean nothing outside one table.

    The arrays have a row for each word, and spare rows after those.
    """

    def __init__(self) -> None:
        self._index: Index[str] = Index()
        self.words = self._index.names
        self.kinds: NDArray[np.uint8] = np.zeros(0, np.uint8)
        self.stop_bits: NDArray[np.int64] = np.zeros(0, np.int64)  # one for each of LANGUAGES
        self.hashes: NDArray[np.uint64] = np.zeros(0, np.uint64)  # the same in every table
        # Scratch for counting: where each word last stood in the output. All -1 between uses.
        self.places: NDArray[np.int64] = np.zeros(0, np.int64)
        self._flags: dict[Callable[[str], bool], Mask] = {}
        self._among: tuple[NDArray[np.uint64], Mask] = self.hashes, np.zeros(0, np.bool_)
        # The scanner's hashes have a table of their own, which compiled code can search.
        self._slots = np.zeros((2 * _FIRST_CAPACITY, 2), np.uint64)  # a hash, and its entry + 1
        self._word_of_entry = np.zeros(_FIRST_CAPACITY, np.int32)
        self._entries = 0  # more than the words where a script beyond ASCII has capitals
        self._letters, self._letter_bounds = bytearray(), array("q", [0])

    def __len__(self) -> int:
        return max(self._entries, len(self.words))

    def number(self, text: bytes, tokens: Tokens) -> NDArray[np.int32]:
        """The number of each token's word."""
        entries = np.empty(len(tokens.hashes), np.int32)
        done = 0
        while done < len(entries):
            if self._entries == len(self._word_of_entry):
                self._grow()
            firsts = np.empty(min(len(self._word_of_entry) - self._entries, len(entries)), np.int64)
            done, new = _enter(tokens.hashes, done, self._slots, self._entries, entries, firsts)
            starts, lengths = tokens.starts[firsts[:new]], tokens.lengths[firsts[:new]]
            spans = zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
            self._word_of_entry[self._entries : self._entries + new] = self.number_words(
                [text[start:end].decode().lower() for start, end in spans]
            )
            self._entries += new
        return self._word_of_entry.take(entries)

    def number_words(self, words: Sequence[str]) -> NDArray[np.int32]:
        known = len(self.words)
        numbers = self._index.number(words).astype(np.int32)
        if new := self.words[known:]:
            size = len(self.words)
            self.kinds, self.stop_bits, self.hashes = (
                grown(one, size, spare=1) for one in (self.kinds, self.stop_bits, self.hashes)
            )
            self.places = grown(self.places, size, -1, spare=1)
            foreign = function_words()
            self.kinds[known:size] = list(map(_kind, new))
            self.stop_bits[known:size] = [
                ENGLISH if word in ENGLISH_STOP_WORDS else foreign.get(word, 0) for word in new
            ]
            self.hashes[known:size] = hashes_of(new)
        return numbers

    def encoded(self) -> tuple[Array, Indices]:
        """All words in UTF-8, and the bounds of each. They are views: keep neither."""
        for word in self.words[len(self._letter_bounds) - 1 :]:
            self._letters += word.encode()
            self._letter_bounds.append(len(self._letters))
        return np.asarray(self._letters), np.asarray(self._letter_bounds)

    def among(self, hashes: NDArray[np.uint64]) -> Mask:
        """Which words have one of these hashes, which are in order and never change."""
        last, flags = self._among
        if last is not hashes:
            flags = flags[:0]
        if len(flags) < len(self.words):
            found = find_sorted(hashes, self.hashes[len(flags) : len(self.words)]) >= 0
            flags = np.concatenate([flags, found])
        self._among = hashes, flags
        return flags

    def flagged(self, test: Callable[[str], bool]) -> Mask:
        """Which words pass `test`. Given the same function again, it tests only the new ones."""
        flags = self._flags.pop(test, np.zeros(0, np.bool_))
        if new := self.words[len(flags) :]:
            flags = np.concatenate([flags, np.fromiter(map(test, new), np.bool_, len(new))])
        if len(self._flags) == _MOST_CACHED_TESTS:
            del self._flags[next(iter(self._flags))]
        self._flags[test] = flags
        return flags

    def _grow(self) -> None:
        capacity = 4 * len(self._word_of_entry)
        self._word_of_entry = grown(self._word_of_entry, capacity)
        used = self._slots[self._slots[:, 1] > 0]
        hashes = used[np.argsort(used[:, 1]), 0]
        self._slots = np.zeros((2 * capacity, 2), np.uint64)
        unread = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int64)
        _enter(hashes, 0, self._slots, 0, *unread)


def _kind(word: str) -> int:
    if word in _KINDS:
        return _KINDS[word]
    if word[0] in "0123456789":
        numbered = _NUMBERED_WORD.fullmatch(word)
        return WORD if numbered and numbered[1] not in _UNITS else STOP
    if word.isascii():
        return WORD
    # A script beyond the Latin one shows its language, so its stop words can always go.
    is_stop_word = word[0] >= "\u0370" and word in function_words()
    fits = is_long_enough(word) and len(word.encode()) <= MAX_WORD_BYTES
    return WORD if fits and not is_stop_word else STOP


@kernel()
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
