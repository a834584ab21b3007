"""A person's own interests, from three weighted sources (Wen and Lin, section 4.1)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

MAIL, BOOKMARK, FILE = SOURCES = (0, 1, 2)
SOURCE_WEIGHTS = np.array([0.4, 0.4, 0.2])
_DOCUMENTS_FOR_HALF_WEIGHT = 5


@dataclass(frozen=True)
class OwnInterests:
    """What some people wrote, one row a person.

    >>> mail, bookmarks = sparse.csr_array([[90.0, 0]]), sparse.csr_array([[0, 4.0]])
    >>> own = OwnInterests((mail, bookmarks, 0 * mail), documents=np.array([[15.0, 5, 0]]))
    >>> own.vectors().toarray().round(2), own.words()
    (array([[0.6, 0.4]]), array([94.]))
    """

    sums: Sequence[sparse.csr_array]  # for each source, people x topics, in words
    documents: NDArray[np.float64]  # people x sources

    def vectors(self, sources: Sequence[int] = SOURCES) -> sparse.csr_array:
        """Rows that sum to 1 or are empty: each source normalised, at weight w n / (n + 5)."""
        totals = self._totals()
        shares = SOURCE_WEIGHTS * self.documents / (self.documents + _DOCUMENTS_FOR_HALF_WEIGHT)
        shares *= (totals > 0) & np.isin(SOURCES, sources)
        divisors = shares.sum(axis=1, keepdims=True) * totals
        scales = np.divide(shares, divisors, out=np.zeros_like(shares), where=divisors > 0)
        first, *others = (_scaled(self.sums[source], scales[:, source]) for source in sources)
        return sum((other for other in others if other.nnz), first)

    def words(self, sources: Sequence[int] = SOURCES) -> NDArray[np.float64]:
        """How many words the model knew of all that each person wrote."""
        return np.asarray(self._totals()[:, sources].sum(axis=1))

    def _totals(self) -> NDArray[np.float64]:
        return np.column_stack([sums.sum(axis=1) for sums in self.sums])


def _scaled(rows: sparse.csr_array, scales: NDArray[np.float64]) -> sparse.csr_array:
    data = rows.data * np.repeat(scales, np.diff(rows.indptr))
    return sparse.csr_array((data, rows.indices, rows.indptr), shape=rows.shape)
