"""The inferred vectors that profiles are made from: whole for topics, the top for open sets."""

from typing import Protocol, Self

import numpy as np

from tiecast.models.diversity import TOP, keep_strongest, strongest
from tiecast.models.propagation.methods import Floats, sharpened
from tiecast.models.propagation.rows import Indices, grown

# A held vector that has used no more of the tolerance than this is kept, and so is its profile.
KEPT_SHARE = 0.7
_VALUES_AT_ONCE = 1 << 16


class Held(Protocol):
    def grow(self, people: int) -> None: ...

    def needed(self, popular: Floats) -> Indices:
        """The columns that may matter even to someone whom they do not reach."""

    def draft(self, people: int) -> Self:
        """An empty one of the same kind, to `add` fresh columns to."""

    def add(self, columns: Indices, values: Floats) -> None: ...

    def adopt(
        self, people: Indices, draft: Self, rows: Indices, totals: Floats, tolerance: float
    ) -> tuple[Indices, Floats]:
        """Take in the draft's rows, which hold z and sum to `totals`.

        Returns who changed, and how far (L1) each z may move before what is held leaves the
        tolerance. A vector of sum t that moves by e moves by at most 2 e / t once normalised.
        """


class WholeVectors:
    """Knowing the whole vector, it can tell that a profile is still good and spare a rewrite."""

    def __init__(self, people: int, width: int, sharpness: float) -> None:
        self._sharpness = sharpness
        self.vectors = np.zeros((people, width), np.float32)

    def grow(self, people: int) -> None:
        if people > len(self.vectors):
            # In place, since this may be gigabytes. No view of it is ever handed out.
            self.vectors.resize((people, self.vectors.shape[1]), refcheck=False)

    def needed(self, popular: Floats) -> Indices:
        return np.arange(len(popular))

    def draft(self, people: int) -> "WholeVectors":
        return WholeVectors(people, self.vectors.shape[1], self._sharpness)

    def add(self, columns: Indices, values: Floats) -> None:
        if len(columns):
            self.vectors[:, columns[0] : columns[-1] + 1] = values

    def adopt(
        self,
        people: Indices,
        draft: "WholeVectors",
        rows: Indices,
        totals: Floats,
        tolerance: float,
    ) -> tuple[Indices, Floats]:
        changed, allowances = np.zeros(len(people), bool), np.zeros(len(people))
        step = _VALUES_AT_ONCE // (self.vectors.shape[1] + 1) + 1
        for first in range(0, len(people), step):
            some = slice(first, first + step)
            old, new = self.vectors[people[some]], draft.vectors[rows[some]]
            peaks = new.max(axis=1, initial=0).astype(np.float64)
            shares = sharpened(new, self._sharpness).max(axis=1, initial=1e-9).astype(np.float64)
            distances = np.abs(new - old).sum(axis=1)
            changed[some] = moved = distances > KEPT_SHARE * tolerance
            self.vectors[people[some][moved]] = new[moved]
            # By convexity, z ** q moves the most when all the change lands on its peak.
            left = tolerance - np.where(moved, 0, distances.astype(np.float64))
            allowances[some] = peaks * ((1 + left / 2 / shares) ** (1 / self._sharpness) - 1)
        return people[changed], allowances


class TopLists:
    """The ten strongest columns a person, however many columns there are."""

    def __init__(self, people: int) -> None:
        self.columns = np.full((people, TOP), -1)
        self.scores = np.zeros((people, TOP))

    def grow(self, people: int) -> None:
        self.columns, self.scores = grown(self.columns, people, -1), grown(self.scores, people)

    def needed(self, popular: Floats) -> Indices:
        best = strongest(popular[None], TOP)[0]
        return best[best >= 0]

    def draft(self, people: int) -> "TopLists":
        return TopLists(people)

    def add(self, columns: Indices, values: Floats) -> None:
        keep_strongest(values, columns, self.columns, self.scores)

    def adopt(
        self, people: Indices, draft: "TopLists", rows: Indices, totals: Floats, tolerance: float
    ) -> tuple[Indices, Floats]:
        columns = draft.columns[rows]
        scores = draft.scores[rows] / np.where(totals > 0, totals, 1)[:, None]
        differs = (columns != self.columns[people]) | (np.abs(scores - self.scores[people]) > 1e-9)
        self.columns[people], self.scores[people] = columns, scores
        return people[differs.any(axis=1)], tolerance * totals / 2
