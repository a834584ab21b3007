"""Documents to bags of words, a batch at a time."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiecast.models.compiled import kernel
from tiecast.models.text.bags import CAPITALISED, LIKE_SURNAME, LOWER_CASE, MAYBE_NAME, Bags
from tiecast.models.text.markup import without_markup
from tiecast.models.text.own_words import own_subject, own_text
from tiecast.models.text.scanner import ADJACENT, CAPITAL, scan
from tiecast.models.text.scripts import spaced
from tiecast.models.text.spellings import (
    ENGLISH,
    FILLER,
    LETTER,
    NAME,
    NAME_OR_WORD,
    STOP,
    Spellings,
)

MAX_SPELLINGS = 1 << 20
# What shows that a text is not English. Fewer would take code and lists of tags for prose.
_LEAST_STOP_WORDS, _LEAST_STOP_WORD_SHARE = 3, 0.15


class Document(NamedTuple):
    title: str | None = None
    body: str | None = None
    terms: Mapping[str, int] | None = None
    message: bool = False  # keep only what the sender wrote, and drop given names


class Lexicon:
    """Reads documents. What it has read before changes only its speed. For one thread at a time.

    >>> mail = Document("Re: Golf", "Ask Jeff about gas. Gas pipelines!", message=True)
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
        return Bags.unpack(packed, self._table())

    def _table(self) -> Spellings:
        if len(self._spellings) > MAX_SPELLINGS:
            self._spellings = Spellings()  # earlier bags keep the old table alive while they last
        return self._spellings

    def _count(
        self, text: bytes, repeats: NDArray[np.int64], ends: list[int], messages: list[bool]
    ) -> Bags:
        spellings = self._table()
        tokens = scan(text, len(repeats))
        numbers = spellings.number(text, tokens)
        bounds = np.zeros(len(ends) + 1, np.int64)
        words, counts = np.empty(len(numbers), np.int32), np.zeros(len(numbers), np.int64)
        cases, partners = np.empty(len(numbers), np.uint8), np.zeros(len(numbers), np.int32)
        languages = np.empty(len(ends), np.uint8)
        _count_words(
            numbers,
            tokens.flags,
            tokens.piece_ends,
            repeats,
            np.array(ends, np.int64),
            np.array(messages, np.bool_),
            spellings.kinds,
            spellings.stop_bits,
            spellings.places,
            bounds,
            words,
            counts,
            cases,
            partners,
            languages,
        )
        used = slice(bounds[-1])
        return Bags(
            spellings, bounds, words[used], counts[used], cases[used], partners[used], languages
        )


def _prose(title: str | None, body: str | None, message: bool) -> str:
    title = own_subject(title) if title and message else title
    body = body and without_markup(body, message=message)
    body = own_text(body) if body and message else body
    return f"{title or ''} \n{body or ''}".replace("\0", " ")


def _pieces(terms: Mapping[str, int]) -> str:
    pieces = "\0".join(terms)
    if pieces.count("\0") < len(terms):
        return pieces
    return "\0".join(term.replace("\0", " ") for term in terms)


@kernel()
def _count_words(
    numbers: NDArray[np.int32],
    flags: NDArray[np.uint8],
    piece_ends: NDArray[np.int64],
    repeats: NDArray[np.int64],
    document_ends: NDArray[np.int64],
    messages: NDArray[np.bool_],
    kinds: NDArray[np.uint8],
    stop_bits: NDArray[np.int64],
    places: NDArray[np.int64],
    bounds: NDArray[np.int64],
    words: NDArray[np.int32],
    counts: NDArray[np.int64],
    cases: NDArray[np.uint8],
    partners: NDArray[np.int32],
    languages: NDArray[np.uint8],
) -> None:
    token = piece = filled = 0
    for document in range(len(document_ends)):
        text = piece
        languages[document], stopped = _languages(numbers[token : piece_ends[text]], stop_bits)
        while piece < document_ends[document]:
            after_name = 0  # the case that the next word gets if it is capitalised
            unpaired = -1  # the entry that the next word may pair with
            while token < piece_ends[piece]:
                word, flag = numbers[token], flags[token]
                kind, first = kinds[word], unpaired
                case = CAPITALISED if flag & CAPITAL else LOWER_CASE
                token, unpaired = token + 1, -1
                if messages[document]:
                    as_surname = after_name if flag == CAPITAL + ADJACENT else 0
                    after_name = LIKE_SURNAME if kind == NAME else 0
                    if kind == NAME_OR_WORD and case == CAPITALISED:
                        case = after_name = MAYBE_NAME
                    is_initial = kind == LETTER and (as_surname > 0 or case == LOWER_CASE)
                    if kind in (NAME, FILLER) or (is_initial and piece == text):
                        continue
                    case = max(case, as_surname)
                if kind == STOP or stop_bits[word] & stopped or repeats[piece] <= 0:
                    continue
                if places[word] < 0:
                    places[word], words[filled], cases[filled] = filled, word, case
                    filled += 1
                entry = places[word]
                counts[entry] += repeats[piece]
                is_lower = case == LOWER_CASE or cases[entry] == LOWER_CASE
                cases[entry] = LOWER_CASE if is_lower else max(case, cases[entry])
                if first < 0 or not flag & ADJACENT:
                    unpaired = entry
                elif not partners[first]:
                    partners[first] = entry - first
            piece += 1
        bounds[document + 1] = filled
        for place in range(bounds[document], filled):
            places[words[place]] = -1


@kernel()
def _languages(words: NDArray[np.int32], stop_bits: NDArray[np.int64]) -> tuple[int, int]:
    """A text's language, told by its stop words, and the bits of that and of any second one."""
    english = foreign = 0
    for word in words:
        english += stop_bits[word] == ENGLISH
        foreign += stop_bits[word] > ENGLISH
    needed = max(_LEAST_STOP_WORDS, english + 1, len(words) * _LEAST_STOP_WORD_SHARE)
    main = chosen = 0
    for _ in range(2 if foreign >= needed else 0):
        uses = np.zeros(64, np.int64)
        different = np.full((64, _LEAST_STOP_WORDS), -1)  # the first few stop words of each
        for word in words:
            bits = 0 if stop_bits[word] & (chosen | ENGLISH) else stop_bits[word]
            for language in range(63 if bits else 0):
                if bits >> language & 1:
                    uses[language] += 1
                    for slot in range(_LEAST_STOP_WORDS):
                        if different[language, slot] < 0 or different[language, slot] == word:
                            different[language, slot] = word
                            break
        best = most = 0
        for language in range(63):
            if uses[language] > most and different[language, -1] >= 0:
                best, most = language, uses[language]
        if most < needed:
            break
        main, chosen = main or best, chosen | 1 << best
    return main, chosen
