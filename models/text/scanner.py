"""The compiled loop that finds the words in UTF-8 text."""

import string
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

MAX_WORD_BYTES = 60
_MAX_DIGITS = 2  # "mp3" is a word, "po12345" a reference

# A token is capitalised, and follows the one before with only a space between.
CAPITALISED, ADJACENT = 1, 2

# What a byte can be part of. Each class may also appear in what those after it can.
_LETTER, _DIGIT, _ADDRESS, _URL, _GAP = range(5)
_CLASSES = np.full(256, _URL, np.uint8)
_CLASSES[: ord(" ") + 1] = _CLASSES[list(b'<>"')] = _GAP
_CLASSES[list(b"._-+/'%=")] = _ADDRESS
_CLASSES[list(string.digits.encode())] = _DIGIT
_CLASSES[list(string.ascii_letters.encode())] = _CLASSES[128:] = _LETTER

_SPACE, _AT, _COLON, _SLASH, _DOT, _PLUS, _HASH, _A, _Z, _W = b" @:/.+#AZw"
_LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8)
FNV_BASIS, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


class Tokens(NamedTuple):
    hashes: NDArray[np.uint64]  # of the bytes, with ASCII in lower case
    starts: NDArray[np.int64]
    lengths: NDArray[np.uint8]
    flags: NDArray[np.uint8]
    piece_ends: NDArray[np.int64]  # how many tokens come before each NUL


def scan(text: bytes, pieces: int) -> Tokens:
    r"""Find the words of `pieces` texts, each ended by a NUL. Addresses and URLs hold none.

    >>> text = b"C++ and MP3s, 2024: ann.lee@x.org, https://x.org/gas\0"
    >>> tokens = scan(text, 1)
    >>> [text[at : at + length] for at, length in zip(tokens.starts, tokens.lengths)]
    [b'C++', b'and', b'MP3s']
    """
    most = len(text) // 2 + 1
    hashes, starts = np.empty(most, np.uint64), np.empty(most, np.int64)
    lengths, flags = np.empty(most, np.uint8), np.empty(most, np.uint8)
    piece_ends = np.empty(pieces, np.int64)
    found = _scan(np.frombuffer(text, np.uint8), hashes, starts, lengths, flags, piece_ends)
    return Tokens(hashes[:found], starts[:found], lengths[:found], flags[:found], piece_ends)


@njit(cache=True, nogil=True)
def _scan(
    text: NDArray[np.uint8],
    hashes: NDArray[np.uint64],
    starts: NDArray[np.int64],
    lengths: NDArray[np.uint8],
    flags: NDArray[np.uint8],
    piece_ends: NDArray[np.int64],
) -> int:
    at = found = piece = last_end = 0
    safe = 0  # the tokens before this one cannot turn out to be part of an address
    dotted = False  # what was read since then may be a host name
    while at < len(text):
        byte = text[at]
        if _CLASSES[byte] <= _DIGIT:
            start, digits, hashed = at, 0, FNV_BASIS
            while _CLASSES[byte] <= _DIGIT:
                hashed = (hashed ^ _LOWER_CASE[byte]) * FNV_PRIME
                digits += _CLASSES[byte]
                at += 1
                byte = text[at]
            if at - start == 1 and (byte == _HASH or (byte == _PLUS and text[at + 1] == _PLUS)):
                hashed = (hashed ^ byte) * FNV_PRIME
                at += 1 if byte == _HASH else 2
            length = at - start
            is_number = digits > _MAX_DIGITS or (digits > 0 and _CLASSES[text[start]] == _DIGIT)
            if 1 < length <= MAX_WORD_BYTES and not is_number:
                capital = _A <= text[start] <= _Z and text[start + 1] > _Z
                adjacent = start == last_end + 1 and text[last_end] <= _SPACE
                hashes[found], starts[found], lengths[found] = hashed, start, length
                flags[found] = capital * CAPITALISED + adjacent * ADJACENT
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
