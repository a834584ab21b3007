"""Documents as counts of words, without their order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.arrays import Indices, Mask
from tiecast.models.text.languages import LANGUAGES
from tiecast.models.text.packing import read_entries, write_entries
from tiecast.models.text.spellings import Spellings

# How a document wrote a word: some time in lower case, or always capitalised. In a message, also
# as or after a given name that is a word too ("Mark Price"), or after one that is not.
LOWER_CASE, CAPITALISED, MAYBE_NAME, LIKE_SURNAME = range(4)

# A packed bag is its language, a colon, and for each word count * 4 + case and its partner.
# Stores of format 1 hold MessagePack maps of word to count, whose first byte is 0x80 or more.
_HEADERS = [name.encode() + b":" for name in LANGUAGES]
_LANGUAGE_NUMBERS = {name.encode(): number for number, name in enumerate(LANGUAGES)}
_decode_format_1 = msgspec.msgpack.Decoder(dict[str, int]).decode


@dataclass(frozen=True)
class Bags:
    """Document i has the entries `bounds[i]:bounds[i + 1]`, one for each of its words.

    All that is left of word order is pairs: two words that stood side by side, and may be a phrase.
    Pairs do not overlap in the text, and span no stop word or punctuation, so they make no chain.
    """

    spellings: Spellings
    bounds: NDArray[np.int64]
    words: NDArray[np.int32]  # numbers in `spellings`
    repeats: NDArray[np.int64]
    cases: NDArray[np.uint8]
    partners: NDArray[np.int32]  # how many entries on the second word of its pair is; 0 if none
    languages: NDArray[np.uint8]  # of each document, as a place in LANGUAGES

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """How many words each document has."""
        return np.diff(np.concatenate([[0], np.cumsum(self.repeats)])[self.bounds])

    @cached_property
    def rows(self) -> Indices:
        """The document of each entry."""
        return np.repeat(np.arange(len(self)), np.diff(self.bounds))

    @cached_property
    def pairs(self) -> tuple[Indices, Indices]:
        """The entries of each pair's first and second word."""
        firsts = np.flatnonzero(self.partners)
        return firsts, firsts + self.partners[firsts]

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> "Bags":
        chosen = np.asarray(rows, np.int64)
        lengths = self.bounds[chosen + 1] - self.bounds[chosen]
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        entries = np.repeat(self.bounds[chosen] - bounds[:-1], lengths) + np.arange(bounds[-1])
        columns = self.words, self.repeats, self.cases, self.partners
        words, repeats, cases, partners = (column[entries] for column in columns)
        return Bags(self.spellings, bounds, words, repeats, cases, partners, self.languages[chosen])

    def select(self, entries: Indices) -> "Bags":
        """Only these entries, given document by document. A pair goes with either of its words."""
        places = np.full(len(self.words), -1)
        places[entries] = np.arange(len(entries))
        seconds = places[entries + self.partners[entries]]
        partners = np.where(seconds < 0, 0, seconds - places[entries]).astype(np.int32)
        bounds = np.concatenate([[0], np.cumsum(places >= 0)])[self.bounds]
        kept = self.words[entries], self.repeats[entries], self.cases[entries]
        return Bags(self.spellings, bounds, *kept, partners, self.languages)

    def without_entries(self, dropped: Mask, rows: Mask | None = None) -> "Bags":
        """Drop some entries, from all documents or from those that `rows` marks."""
        if rows is not None:
            dropped = dropped & rows[self.rows]
        return self.select(np.flatnonzero(~dropped)) if dropped.any() else self

    def without(self, spellings: Mask, rows: Mask | None = None) -> "Bags":
        """Drop the words that `spellings` marks, as `Spellings.flagged` does."""
        return self.without_entries(spellings[self.words], rows)

    def without_surnames(self) -> "Bags":
        """Drop what follows a given name in a message, be it "Dasovich" or "Price"."""
        return self.without_entries(self.cases >= MAYBE_NAME)

    def with_words(self, rows: Indices, words: NDArray[np.int32], repeats: Indices) -> "Bags":
        """Add to each of `rows`, which must ascend, a word that it does not have."""
        ends = self.bounds[rows + 1]
        return replace(
            self,
            bounds=self.bounds + np.searchsorted(rows, np.arange(len(self.bounds))),
            words=np.insert(self.words, ends, words),
            repeats=np.insert(self.repeats, ends, repeats),
            cases=np.insert(self.cases, ends, LOWER_CASE),
            partners=np.insert(self.partners, ends, 0),
        )

    def counts(self, row: int) -> dict[str, int]:
        """One document as an event's `terms`, in alphabetical order."""
        span = slice(*self.bounds[row : row + 2])
        words = map(self.spellings.words.__getitem__, self.words[span].tolist())
        return dict(sorted(zip(words, self.repeats[span].tolist(), strict=True)))

    def matrix(self, columns: NDArray[np.int32], width: int) -> sparse.csr_array:
        """Documents by columns, given each spelling's column, or -1 to leave it out."""
        placed = columns.take(self.words)
        kept = placed >= 0
        counts = sparse.csr_array(
            (self.repeats * kept, placed * kept, self.bounds.astype(np.int32)), (len(self), width)
        )
        counts.eliminate_zeros()
        counts.sum_duplicates()
        return counts

    def pack(self) -> list[bytes]:
        """Each document as bytes that need no table or model.

        Words stand in the order of their hashes, so equal bags give equal bytes.
        """
        hashes = (self.spellings.hashes[self.words] >> np.uint64(24)).astype(np.int64)
        bags = self.select(np.argsort(self.rows << 40 | hashes))
        zigzag = bags.partners << 1 ^ bags.partners >> 31
        numbers = np.column_stack([bags.repeats << 2 | bags.cases, zigzag])
        entries = write_entries(*self.spellings.encoded(), self.bounds, bags.words, numbers)
        return list(map(bytes.__add__, map(_HEADERS.__getitem__, self.languages.tolist()), entries))

    @classmethod
    def unpack(cls, packed: Sequence[bytes], spellings: Spellings) -> "Bags":
        """Raises ValueError if a bag is damaged."""
        if old := [at for at, bag in enumerate(packed) if bag >= b"\x80"]:
            upgraded = iter(_from_format_1([packed[at] for at in old], spellings).pack())
            packed = [next(upgraded) if bag >= b"\x80" else bag for bag in packed]
        parts = [bag.partition(b":") for bag in packed]
        joined, tokens, numbers = read_entries([entries for _, _, entries in parts])
        coded, zigzag = numbers.T
        return cls(
            spellings,
            np.concatenate([[0], tokens.piece_ends]),
            spellings.number(joined, tokens),
            coded >> 2,
            (coded & 3).astype(np.uint8),
            (zigzag >> 1 ^ -(zigzag & 1)).astype(np.int32),
            np.array([_LANGUAGE_NUMBERS.get(language, 0) for language, _, _ in parts], np.uint8),
        )


def _from_format_1(packed: Sequence[bytes], spellings: Spellings) -> Bags:
    maps = list(map(_decode_format_1, packed))
    words = spellings.number_words(list(chain.from_iterable(maps)))
    return Bags(
        spellings,
        np.cumsum([0, *map(len, maps)]),
        words,
        np.fromiter(chain.from_iterable(map(dict.values, maps)), np.int64, len(words)),
        np.zeros(len(words), np.uint8),
        np.zeros(len(words), np.int32),
        np.full(len(maps), _LANGUAGE_NUMBERS[b""], np.uint8),
    )
