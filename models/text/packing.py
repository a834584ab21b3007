"""The bytes of stored bags, written and read a batch at a time, with no Python object per word.

A bag is a header, then for each word its UTF-8, a NUL, and two numbers in LEB128.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tiecast.models.arrays import Array, Indices
from tiecast.models.compiled import kernel
from tiecast.models.text.scanner import FNV_BASIS, FNV_PRIME, Tokens

_LONGEST_FRAME = 1 + 2 * 10


def write_entries(
    letters: Array, word_bounds: Indices, bounds: Indices, words: Array, numbers: Indices
) -> list[bytes]:
    """Word w is `letters[word_bounds[w]:word_bounds[w + 1]]`. `numbers` has two for each entry."""
    room = (word_bounds[words + 1] - word_bounds[words]).sum() + _LONGEST_FRAME * len(words)
    out, ends = np.empty(room, np.uint8), np.zeros(len(words) + 1, np.int64)
    _write(letters, word_bounds, words, numbers, out, ends)
    joined = out[: ends[-1]].tobytes()
    return [joined[start:end] for start, end in pairwise(ends[bounds].tolist())]


def read_entries(packed: Sequence[bytes]) -> tuple[bytes, Tokens, Indices]:
    """The bags joined, their words as tokens of that (a piece to a bag), and the numbers."""
    joined = b"".join(packed)
    most = len(joined) // 4
    hashes, starts = np.empty(most, np.uint64), np.empty(most, np.int64)
    lengths, numbers = np.empty(most, np.uint8), np.empty((most, 2), np.int64)
    ends = np.cumsum(np.fromiter(map(len, packed), np.int64, len(packed)))
    found = _read(np.frombuffer(joined, np.uint8), ends, hashes, starts, lengths, numbers)
    if found < 0:
        raise ValueError("a stored bag is damaged")
    tokens = Tokens(hashes[:found], starts[:found], lengths[:found], lengths[:0], ends)
    return joined, tokens, numbers[:found]


@kernel()
def _write(
    letters: Array, word_bounds: Indices, words: Array, numbers: Indices, out: Array, ends: Indices
) -> None:
    at = 0
    for entry, word in enumerate(words):
        for letter in range(word_bounds[word], word_bounds[word + 1]):
            out[at] = letters[letter]
            at += 1
        out[at] = 0
        for side in range(2):
            number = numbers[entry, side]
            while number >= 128:
                at += 1
                out[at] = number & 127 | 128
                number >>= 7
            at += 1
            out[at] = number
        at += 1
        ends[entry + 1] = at


@kernel()
def _read(
    packed: Array, ends: Indices, hashes: Array, starts: Indices, lengths: Array, numbers: Indices
) -> int:
    """Turns `ends` from places in `packed` into numbers of entries. -1 if one is cut short."""
    at = found = 0
    for bag in range(len(ends)):
        end = ends[bag]
        while at < end:
            start, hashed = at, FNV_BASIS
            while at < end and packed[at]:
                hashed = (hashed ^ packed[at]) * FNV_PRIME
                at += 1
            if at == start or at + 3 > end or at - start > 255:
                return -1
            hashes[found], starts[found], lengths[found] = hashed, start, at - start
            at += 1
            for side in range(2):
                number, shift, more = np.int64(0), 0, True
                while more:
                    if at == end or shift > 56:
                        return -1
                    number |= (np.int64(packed[at]) & 127) << shift
                    more, shift, at = packed[at] >= 128, shift + 7, at + 1
                numbers[found, side] = number
            found += 1
        ends[bag] = found
    return found
