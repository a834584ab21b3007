"""Documents as counts of words, without their order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.text.packing import pack
from tiecast.models.text.spellings import Spellings


@dataclass(frozen=True)
class Bags:
    """Document i has the words `words[bounds[i]:bounds[i + 1]]`, as numbers in `spellings`."""

    spellings: Spellings
    bounds: NDArray[np.int64]
    words: NDArray[np.int32]
    repeats: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """How many words each document has."""
        return np.diff(np.concatenate([[0], np.cumsum(self.repeats)])[self.bounds])

    def take(self, rows: Sequence[int] | NDArray[np.integer]) -> "Bags":
        chosen = np.asarray(rows, np.int64)
        lengths = self.bounds[chosen + 1] - self.bounds[chosen]
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        places = np.repeat(self.bounds[chosen] - bounds[:-1], lengths) + np.arange(bounds[-1])
        return Bags(self.spellings, bounds, self.words[places], self.repeats[places])

    def counts(self, row: int) -> dict[str, int]:
        """One document as an event's `terms`, in alphabetical order."""
        span = slice(*self.bounds[row : row + 2])
        words = map(self.spellings.words.__getitem__, self.words[span].tolist())
        return dict(sorted(zip(words, self.repeats[span].tolist(), strict=True)))

    def pack(self) -> list[bytes]:
        """Each document as bytes that need no table or model, and keep no trace of word order."""
        return pack(self.spellings, self.bounds, self.words, self.repeats)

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
