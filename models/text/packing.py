"""Bags as MessagePack maps of word to count, written and read a batch at a time.

Words stand in the order of their hashes, so equal bags give equal bytes and no word order is kept.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tiecast.models.text.scanner import FNV_BASIS, FNV_PRIME, Tokens
from tiecast.models.text.spellings import Spellings

_FIXMAP, _MAP16, _MAP32, _FIXSTR, _STR8, _UINT8, _UINT64 = 0x80, 0xDE, 0xDF, 0xA0, 0xD9, 0xCC, 0xCF
_LONGEST_HEADER, _LONGEST_FRAME = 5, 11  # of a bag, and around a word


def pack(
    spellings: Spellings,
    bounds: NDArray[np.int64],
    words: NDArray[np.int32],
    repeats: NDArray[np.int64],
) -> list[bytes]:
    letters, ends, hashes = spellings.encoded()
    room = (ends[words + 1] - ends[words]).sum() + _LONGEST_FRAME * len(words)
    out = np.empty(room + _LONGEST_HEADER * len(bounds), np.uint8)
    out_bounds = np.zeros(len(bounds), np.int64)
    _write(bounds, words, repeats, letters, ends, hashes, out, out_bounds)
    joined = out[: out_bounds[-1]].tobytes()
    return [joined[start:end] for start, end in pairwise(out_bounds.tolist())]


def unpack(packed: Sequence[bytes]) -> tuple[bytes, Tokens, NDArray[np.int64]]:
    """The bags joined, their words as tokens of that, a piece to a bag, and each word's count."""
    joined = b"".join(packed)
    most = len(joined) // 3
    hashes, starts = np.empty(most, np.uint64), np.empty(most, np.int64)
    lengths, repeats = np.empty(most, np.uint8), np.empty(most, np.int64)
    ends = np.cumsum(np.fromiter(map(len, packed), np.int64, len(packed)))
    found = _read(np.frombuffer(joined, np.uint8), ends, hashes, starts, lengths, repeats)
    tokens = Tokens(hashes[:found], starts[:found], lengths[:found], np.empty(0, np.uint8), ends)
    return joined, tokens, repeats[:found]


@njit(cache=True, nogil=True)
def _write(
    bounds: NDArray[np.int64],
    words: NDArray[np.int32],
    repeats: NDArray[np.int64],
    letters: NDArray[np.uint8],
    ends: NDArray[np.int64],
    hashes: NDArray[np.uint64],
    out: NDArray[np.uint8],
    out_bounds: NDArray[np.int64],
) -> None:
    at = 0
    for bag in range(len(bounds) - 1):
        first, size = bounds[bag], bounds[bag + 1] - bounds[bag]
        out[at] = _FIXMAP + size if size < 16 else _MAP32
        at = _write_integer(out, at + 1, size, 0 if size < 16 else 4)
        for place in np.argsort(hashes[words[first : first + size]]):
            word, count = words[first + place], repeats[first + place]
            length = ends[word + 1] - ends[word]
            out[at] = _FIXSTR + length if length < 32 else _STR8
            at = _write_integer(out, at + 1, length, 0 if length < 32 else 1)
            for letter in range(ends[word], ends[word + 1]):
                out[at] = letters[letter]
                at += 1
            out[at] = count if count < 128 else _UINT64
            at = _write_integer(out, at + 1, count, 0 if count < 128 else 8)
        out_bounds[bag + 1] = at


@njit(cache=True, nogil=True, inline="always")
def _write_integer(out: NDArray[np.uint8], at: int, value: int, width: int) -> int:
    for byte in range(width):
        out[at + byte] = (value >> 8 * (width - 1 - byte)) & 0xFF
    return at + width


@njit(cache=True, nogil=True, boundscheck=True)
def _read(
    packed: NDArray[np.uint8],
    ends: NDArray[np.int64],
    hashes: NDArray[np.uint64],
    starts: NDArray[np.int64],
    lengths: NDArray[np.uint8],
    repeats: NDArray[np.int64],
) -> int:
    """Turns `ends` from places in `packed` into numbers of words."""
    at = found = 0
    for bag in range(len(ends)):
        at += 5 if packed[at] == _MAP32 else 3 if packed[at] == _MAP16 else 1
        while at < ends[bag]:
            is_long = packed[at] == _STR8
            length = np.int64(packed[at + 1] if is_long else packed[at] - _FIXSTR)
            at += 2 if is_long else 1
            hashed = FNV_BASIS
            for letter in range(at, at + length):
                hashed = (hashed ^ packed[letter]) * FNV_PRIME
            hashes[found], starts[found], lengths[found] = hashed, at, length
            at += int(length) + 1
            count = np.int64(packed[at - 1])
            if count >= _UINT8:
                width, count = 1 << int(count - _UINT8), np.int64(0)
                for byte in range(at, at + width):
                    count = count << 8 | packed[byte]
                at += width
            repeats[found] = count
            found += 1
        ends[bag] = found
    return found
