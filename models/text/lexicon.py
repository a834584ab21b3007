"""Documents to bags of words, a batch at a time."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tiecast.models.text.bags import Bags
from tiecast.models.text.markup import without_markup
from tiecast.models.text.own_words import own_subject, own_text
from tiecast.models.text.packing import unpack
from tiecast.models.text.scanner import ADJACENT, CAPITALISED, scan
from tiecast.models.text.scripts import spaced
from tiecast.models.text.spellings import FILLER, NAME, NAME_IF_CAPITALISED, STOP, Spellings

MAX_SPELLINGS = 1 << 20


class Document(NamedTuple):
    title: str | None = None
    body: str | None = None
    terms: Mapping[str, int] | None = None
    message: bool = False  # keep only what the sender wrote, and drop people's names


class Lexicon:
    """Reads documents. What it has read before changes only its speed. For one thread at a time.

    >>> mail = Document("Re: Golf", "Ask Jeff Dasovich about gas. Gas pipelines!", message=True)
    >>> bags = Lexicon().read([mail, Document(terms={"Gas-Pipelines": 2, "the": 9})])
    >>> bags.counts(0), bags.counts(1)
    ({'gas': 2, 'pipelines': 1}, {'gas': 2, 'pipelines': 2})
    """

    def __init__(self) -> None:
        self._spellings = Spellings()

    def read(self, documents: Iterable[Document]) -> Bags:
        # A document is a run of pieces, each ended by a NUL: its text, then each of its terms.
        texts: list[str] = []
        repeats: list[int] = []
        ends, messages = [], []
        for title, body, terms, message in documents:
            texts.append(spaced(_prose(title, body, message)) if title or body else "")
            repeats.append(1)
            if terms:
                texts.append(spaced(_pieces(terms)))
                repeats.extend(terms.values())
            ends.append(len(repeats))
            messages.append(message)
        text = "\0".join([*texts, ""]).encode()
        return self._count(text, np.array(repeats, np.int64), ends, messages)

    def unpack(self, contents: Iterable[bytes | str]) -> Bags:
        """The reverse of `Bags.pack`. A string among the bags is read as plain text."""
        packed: list[Any] = list(contents)
        if texts := [at for at, content in enumerate(packed) if isinstance(content, str)]:
            bags = self.read(Document(body=packed[at]) for at in texts)
            for at, bag in zip(texts, bags.pack(), strict=True):
                packed[at] = bag
        joined, tokens, repeats = unpack(packed)
        spellings = self._table()
        bounds = np.concatenate([[0], tokens.piece_ends])
        return Bags(spellings, bounds, spellings.number(joined, tokens), repeats)

    def _table(self) -> Spellings:
        if self._spellings.entries > MAX_SPELLINGS:
            self._spellings = Spellings()  # earlier bags keep the old table alive while they last
        return self._spellings

    def _count(
        self, text: bytes, repeats: NDArray[np.int64], ends: list[int], messages: list[bool]
    ) -> Bags:
        spellings = self._table()
        tokens = scan(text, len(repeats))
        numbers = spellings.number(text, tokens)
        bounds = np.zeros(len(ends) + 1, np.int64)
        words, counts = np.empty(len(numbers), np.int32), np.empty(len(numbers), np.int64)
        _count_words(
            numbers,
            tokens.flags,
            tokens.piece_ends,
            repeats,
            np.array(ends, np.int64),
            np.array(messages, np.bool_),
            spellings.kinds,
            spellings.places,
            bounds,
            words,
            counts,
        )
        return Bags(spellings, bounds, words[: bounds[-1]], counts[: bounds[-1]])


def _prose(title: str | None, body: str | None, message: bool) -> str:
    title, body = title or "", without_markup(body or "", message=message)
    if message:
        title, body = own_subject(title), own_text(body)
    return f"{title} \n{body}".replace("\0", " ")


def _pieces(terms: Mapping[str, int]) -> str:
    pieces = "\0".join(terms)
    if pieces.count("\0") < len(terms):
        return pieces
    return "\0".join(term.replace("\0", " ") for term in terms)


@njit(cache=True, nogil=True)
def _count_words(
    numbers: NDArray[np.int32],
    flags: NDArray[np.uint8],
    piece_ends: NDArray[np.int64],
    repeats: NDArray[np.int64],
    document_ends: NDArray[np.int64],
    messages: NDArray[np.bool_],
    kinds: NDArray[np.uint8],
    places: NDArray[np.int64],
    bounds: NDArray[np.int64],
    words: NDArray[np.int32],
    counts: NDArray[np.int64],
) -> None:
    token = piece = filled = 0
    for document in range(len(document_ends)):
        while piece < document_ends[document]:
            after_name = False
            while token < piece_ends[piece]:
                word, flag = numbers[token], flags[token]
                kind = kinds[word]
                token += 1
                if messages[document]:
                    is_surname = after_name and flag == CAPITALISED + ADJACENT
                    after_name = kind == NAME or (
                        kind == NAME_IF_CAPITALISED and flag & CAPITALISED != 0
                    )
                    if after_name or is_surname or kind == FILLER:
                        continue
                if kind == STOP or repeats[piece] <= 0:
                    continue
                if places[word] < 0:
                    places[word], words[filled], counts[filled] = filled, word, 0
                    filled += 1
                counts[places[word]] += repeats[piece]
            piece += 1
        bounds[document + 1] = filled
        for place in range(bounds[document], filled):
            places[words[place]] = -1
