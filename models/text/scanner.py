"""The compiled loop that finds the words in UTF-8 text."""

import string
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiecast.models.compiled import kernel

MAX_WORD_BYTES = 60
_MAX_DIGITS = 3  # "sha256" is a word, "po12345" a reference

# A token is capitalised, and follows the one before with only a space or a hyphen between.
CAPITAL, ADJACENT = 1, 2

# What a byte can be part of. Each class may also appear in what those after it can.
_LETTER, _DIGIT, _ADDRESS, _URL, _GAP = range(5)
_CLASSES = np.full(256, _URL, np.uint8)
_CLASSES[: ord(" ") + 1] = _CLASSES[list(b'<>"')] = _GAP
_CLASSES[list(b"._-+/'%=")] = _ADDRESS
_CLASSES[list(string.digits.encode())] = _DIGIT
_CLASSES[list(string.ascii_letters.encode())] = _CLASSES[128:] = _LETTER

_SPACE, _AT, _COLON, _SLASH, _DOT, _PLUS, _HASH, _HYPHEN, _UNDERSCORE, _AMPERSAND = b" @:/.+#-_&"
_A, _Z, _C, _R, _W = b"AZcrw"
_NET = np.frombuffer(b"net", np.uint8)
_ENDS_CLAUSE = np.isin(np.arange(256), list(b",.;!?"))
_LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8)
FNV_BASIS, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_DOT_NET_HASH = np.uint64(int.from_bytes(b".net"))


class Tokens(NamedTuple):
    hashes: NDArray[np.uint64]  # of the bytes, with ASCII in lower case
    starts: NDArray[np.int64]
    lengths: NDArray[np.uint8]
    flags: NDArray[np.uint8]
    piece_ends: NDArray[np.int64]  # how many tokens come before each NUL


def scan(text: bytes, pieces: int) -> Tokens:
    r"""Find the words of `pieces` texts, each ended by a NUL. Addresses and URLs hold none.

    >>> text = b"C++ and x86_64, 2024: ann.lee@x.org, https://x.org/gas\0"
    >>> tokens = scan(text, 1)
    >>> [text[at : at + length] for at, length in zip(tokens.starts, tokens.lengths)]
    [b'C++', b'and', b'x86_64']
    """
    most = len(text) // 2 + 1
    hashes, starts = np.empty(most, np.uint64), np.empty(most, np.int64)
    lengths, flags = np.empty(most, np.uint8), np.empty(most, np.uint8)
    piece_ends = np.empty(pieces, np.int64)
    found = _scan(np.frombuffer(text, np.uint8), hashes, starts, lengths, flags, piece_ends)
    return Tokens(hashes[:found], starts[:found], lengths[:found], flags[:found], piece_ends)


@kernel()
def _scan(
    text: NDArray[np.uint8],
    hashes: NDArray[np.uint64],
    starts: NDArray[np.int64],
    lengths: NDArray[np.uint8],
    flags: NDArray[np.uint8],
    piece_ends: NDArray[np.int64],
) -> int:
    # The text ends in a NUL, which stops every look ahead, and stands before its start too.
    at = found = piece = last_end = 0
    safe = 0  # the tokens before this one cannot turn out to be part of an address
    dotted = False  # what was read since then may be a host name
    while at < len(text):
        byte = text[at]
        if _CLASSES[byte] <= _DIGIT:
            start = at
            if text[at - 1] == _DOT and _is_dot_net(text, at):
                start, hashed, at, is_word = at - 1, _DOT_NET_HASH, at + 3, True
            else:
                hashed, at, is_word = _read_word(text, at)
            if is_word and at - start <= MAX_WORD_BYTES:
                second = text[start + 1]
                capital = _A <= text[start] <= _Z and (second > _UNDERSCORE or at == start + 1)
                between = text[last_end]
                adjacent = start == last_end + 1 and between in (_SPACE, _HYPHEN)
                hashes[found], starts[found], lengths[found] = hashed, start, at - start
                flags[found] = capital * CAPITAL + adjacent * ADJACENT
                found += 1
                last_end = at
            continue
        at += 1
        if _CLASSES[byte] == _GAP:
            if byte == 0:
                piece_ends[piece] = found
                piece += 1
            safe, dotted = found, False
            continue
        is_url = (
            (byte == _SLASH and dotted)
            or (byte == _COLON and text[at] == _SLASH and text[at + 1] == _SLASH)
            or (byte == _DOT and at > 3 and text[at - 2] == text[at - 3] == text[at - 4] == _W)
        )
        if is_url or byte == _AT:
            found = safe
            while _CLASSES[text[at]] <= (_URL if is_url else _ADDRESS):
                at += 1
        elif _CLASSES[byte] == _URL:
            safe, dotted = found, False
        elif byte == _DOT and found > safe and _CLASSES[text[at]] == _LETTER:
            dotted = True
    return found


@kernel(inline="always")
def _read_word(text: NDArray[np.uint8], start: int) -> tuple[np.uint64, int, bool]:
    """The hash and the end of the token at `start`, and whether it may be a word."""
    at = part = start  # an identifier has several parts
    hashed, digits, letters, is_reference = FNV_BASIS, 0, 0, False
    while True:
        byte = text[at]
        while _CLASSES[byte] <= _DIGIT:
            hashed = (hashed ^ _LOWER_CASE[byte]) * FNV_PRIME
            digits += _CLASSES[byte]
            at += 1
            byte = text[at]
        letters += at - part - digits
        is_reference |= digits > _MAX_DIGITS
        if byte == _UNDERSCORE:
            joins = _CLASSES[text[at + 1]] <= _DIGIT
        elif byte == _AMPERSAND and at - start <= 2 and _CLASSES[text[at + 1]] == _LETTER:
            joins = _CLASSES[text[at + 2]] > _DIGIT or _CLASSES[text[at + 3]] > _DIGIT  # R&D, PG&E
        else:
            joins = False
        if not joins:
            break
        hashed = (hashed ^ byte) * FNV_PRIME
        at = part = at + 1
        digits = 0
    if at - start > 1 or not letters:
        return hashed, at, letters > 0 and not is_reference
    if byte == _HASH or (byte == _PLUS and text[at + 1] == _PLUS):
        return (hashed ^ byte) * FNV_PRIME, at + (1 if byte == _HASH else 2), True
    # Of single letters, only the languages C and R are words, and only where they stand alone.
    letter = _LOWER_CASE[text[start]]
    is_alone = text[start - 1] <= _SPACE and (
        byte <= _SPACE or (_ENDS_CLAUSE[byte] and text[at + 1] <= _SPACE)
    )
    return hashed, at, is_alone and letter in (_C, _R)


@kernel()
def _is_dot_net(text: NDArray[np.uint8], at: int) -> bool:
    """After a dot: whether this is ".NET" or a lone ".net", and not the end of a host's name."""
    for offset in range(3):
        if _LOWER_CASE[text[at + offset]] != _NET[offset]:
            return False
    is_apart = text[at] <= _Z or _CLASSES[text[at - 2]] > _DIGIT
    return bool(is_apart and _CLASSES[text[at + 3]] > _DIGIT and text[at + 3] != _UNDERSCORE)
