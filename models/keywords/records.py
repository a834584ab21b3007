"""The index's records, as they are both computed and stored. Weights are `weights.to_codes`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tiecast.models.arrays import Array, Indices, Mask

# Days count from 1970-01-01. Counts stop at 255.
SUMMARY = np.dtype([("norm", "u1"), ("activity", "u1"), ("latest", "<u2")])
ENTRY = np.dtype(
    [
        ("term", "<u8"),
        ("weight", "u1"),
        ("written", "u1"),
        ("received", "u1"),
        ("saved", "u1"),
        ("confirmed", "u1"),
        ("last", "<u2"),
    ]
)
POSTING = np.dtype([("person", "<u2"), ("weight", "u1"), ("last", "<u2")])
CORRESPONDENT = np.dtype([("person", "<u4"), ("weight", "u1")])
FREQUENCY = np.dtype([("documents", "<u4"), ("writers", "<u4")])


@dataclass(frozen=True)
class Ragged:
    """Rows of different lengths: row i is `values[bounds[i]:bounds[i + 1]]`.

    >>> Ragged.unpack([b"ab", b"", b"c"], np.dtype("u1")).select(np.array([0, 1, 1], bool)).pack()
    [b'b', b'', b'c']
    """

    bounds: Indices
    values: Array

    @classmethod
    def unpack(cls, packed: Sequence[bytes], kind: np.dtype) -> "Ragged":
        bounds = np.cumsum([0, *map(len, packed)]) // kind.itemsize
        return cls(bounds, np.frombuffer(b"".join(packed), kind))

    def pack(self) -> list[bytes]:
        joined, ends = self.values.tobytes(), (self.bounds * self.values.itemsize).tolist()
        return [joined[start:end] for start, end in pairwise(ends)]

    @cached_property
    def rows(self) -> Indices:
        """The row of each value."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def span(self, row: int) -> slice:
        return slice(self.bounds[row], self.bounds[row + 1])

    def __getitem__(self, row: int) -> Array:
        return self.values[self.span(row)]

    def select(self, kept: Mask) -> "Ragged":
        places = np.flatnonzero(kept)
        return Ragged(np.searchsorted(places, self.bounds), take(self.values, places))


def take(records: Array, places: Indices) -> Array:
    """`records[places]`. As plain bytes, numpy copies records several times faster."""
    return records.view(f"V{records.itemsize}").take(places).view(records.dtype)
