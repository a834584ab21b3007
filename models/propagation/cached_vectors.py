"""The inferred vectors that profiles are made from: whole for topics, the top for open sets."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array, Floats, Indices, Mask, grow_in_place, grown
from tiecast.models.diversity import TOP, strongest_over_floor
from tiecast.models.propagation.methods import sharpened

# A cached vector that has used no more of the tolerance than this is kept, and so is its profile.
KEPT_SHARE = 0.7


class Exact(NamedTuple):
    """Some people's z = values + priors x popular, where `values` sums to `reach`."""

    values: Array | sparse.csr_array
    reach: Floats
    priors: Floats
    popular: Floats


class Cache(Protocol):
    def grow(self, people: int) -> None: ...

    def update(self, people: Indices, exact: Exact, tolerance: float) -> tuple[Mask, Floats]:
        """Returns whose vector was replaced, and how far (L1) each z may move within the tolerance.

        A vector of sum t that moves by e moves by at most 2 e / t once normalised.
        """


class WholeVectors:
    """Knowing the whole vector, it can tell that a profile is still good and spare a rewrite."""

    def __init__(self, people: int, width: int, sharpness: float) -> None:
        self._sharpness = sharpness
        self.vectors = np.zeros((people, width), np.float32)

    def grow(self, people: int) -> None:
        grow_in_place(self.vectors, people)

    def update(self, people: Indices, exact: Exact, tolerance: float) -> tuple[Mask, Floats]:
        new = exact.values if isinstance(exact.values, np.ndarray) else exact.values.toarray()
        new += np.outer(exact.priors.astype(new.dtype), exact.popular.astype(new.dtype))
        peaks = new.max(axis=1, initial=0).astype(np.float64)
        new = sharpened(new, self._sharpness).astype(np.float32, copy=False)
        shares = new.max(axis=1, initial=1e-9).astype(np.float64)
        gaps = self.vectors[people]
        gaps -= new
        distances = np.abs(gaps, out=gaps).sum(axis=1).astype(np.float64)
        changed = distances > KEPT_SHARE * tolerance
        self.vectors[people[changed]] = new[changed]
        # By convexity, z ** q moves the most when all the change lands on its peak.
        left = tolerance - np.where(changed, 0, distances)
        return changed, peaks * ((1 + left / 2 / shares) ** (1 / self._sharpness) - 1)


class TopLists:
    """The ten strongest columns a person, however many columns there are."""

    def __init__(self, people: int) -> None:
        self.columns = np.full((people, TOP), -1)
        self.scores = np.zeros((people, TOP))

    def grow(self, people: int) -> None:
        self.columns, self.scores = grown(self.columns, people, -1), grown(self.scores, people)

    def update(self, people: Indices, exact: Exact, tolerance: float) -> tuple[Mask, Floats]:
        totals = exact.reach + exact.priors
        columns, scores = strongest_over_floor(exact.values, exact.priors, exact.popular)
        scores /= np.where(totals > 0, totals, 1)[:, None]
        differs = (columns != self.columns[people]) | (np.abs(scores - self.scores[people]) > 1e-9)
        self.columns[people], self.scores[people] = columns, scores
        return differs.any(axis=1), tolerance * totals / 2
