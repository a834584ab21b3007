"""The inferred vectors that profiles are made from: whole for topics, the top for open sets."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array, Floats, Indices, grown
from tiecast.models.diversity import TOP, strongest_over_floor
from tiecast.models.propagation import kernels
from tiecast.models.propagation.rows import DenseRows


class Exact(NamedTuple):
    """Some people's z = values + priors x popular, where `values` sums to `reach`."""

    values: Array | sparse.csr_array
    reach: Floats
    priors: Floats
    popular: Floats

    def sharpened(self, sharpness: float) -> tuple[Array, Floats]:
        """The normalised z^q, made in place of dense `values`, and each z's q-norm."""
        values = self.values if isinstance(self.values, np.ndarray) else self.values.toarray()
        popular, norms = self.popular.astype(values.dtype), np.empty(len(values))
        totals = self.reach + self.priors
        kernels.sharpen(values, totals, self.priors, popular, float(sharpness), norms)
        return values, norms


class Cache(Protocol):
    def grow(self, people: int) -> None: ...

    def update(self, people: Indices, exact: Exact, limits: Floats) -> tuple[Floats, Floats]:
        """Replace the vectors that are further (L1) from the exact ones than their limits.

        Returns how far each was, and each z's q-norm.
        """


class WholeVectors:
    """Knowing the whole vector, it can tell that a profile is still good and spare a rewrite."""

    def __init__(self, width: int, sharpness: float) -> None:
        self._sharpness = sharpness
        self._rows = DenseRows(width, np.float32)

    def grow(self, people: int) -> None:
        self._rows.grow(people)

    def vectors(self, people: Indices) -> Array:
        """Of people who have been updated since the last `clear`."""
        return self._rows.table[self._rows.places[people]]

    def clear(self) -> None:
        self._rows.clear()

    def update(self, people: Indices, exact: Exact, limits: Floats) -> tuple[Floats, Floats]:
        new, norms = exact.sharpened(self._sharpness)
        places, distances = self._rows.place(people), np.empty(len(people))
        kernels.replace_moved(self._rows.table, places, new, limits, distances)
        return distances, norms


class TopLists:
    """The ten strongest columns a person, however many columns there are."""

    def __init__(self) -> None:
        self.columns, self.scores = np.full((0, TOP), -1), np.zeros((0, TOP))

    def grow(self, people: int) -> None:
        self.columns, self.scores = grown(self.columns, people, -1), grown(self.scores, people)

    def update(self, people: Indices, exact: Exact, limits: Floats) -> tuple[Floats, Floats]:
        """The top alone does not tell how far a vector has moved, so any change counts as far."""
        totals = exact.reach + exact.priors
        columns, scores = strongest_over_floor(exact.values, exact.priors, exact.popular)
        scores /= np.where(totals > 0, totals, 1)[:, None]
        differs = (columns != self.columns[people]) | (np.abs(scores - self.scores[people]) > 1e-9)
        self.columns[people], self.scores[people] = columns, scores
        return np.where(differs.any(axis=1), np.inf, 0), totals
