"""What the live predictor knows of an inference. None of it comes from the person's own words."""

from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Array, Floats, Indices
from tiecast.models.quality.surroundings import Surroundings

FEATURES = 13
_FLOOR = 1e-4


class Ranking(NamedTuple):
    """The topics or terms that were inferred for some people, one row a person."""

    top: Indices  # padded with -1
    scores: Floats  # padded with 0
    share: Floats  # of the vector that the list held before it was sharpened
    reach: Floats  # the weight of all that came from neighbours

    @classmethod
    def of_vectors(cls, vectors: Array, top: Indices, sharpness: float, reach: Floats) -> "Ranking":
        """From whole vectors that sum to 1.

        >>> Ranking.of_vectors(np.array([[0.9, 0.1]]), np.array([[0, -1]]), 2, np.ones(1)).share
        array([0.75])
        """
        scores = np.take_along_axis(vectors, top, axis=1).astype(np.float64) * (top >= 0)
        whole = (vectors ** (1 / sharpness)).sum(axis=1)
        share = (scores ** (1 / sharpness)).sum(axis=1) / np.maximum(whole, _FLOOR)
        return cls(top, scores, share, reach)


def describe(ranking: Ranking, around: Surroundings, popular: Floats) -> Floats:
    """People x `FEATURES`. The factors give each a spread of about a quarter on real mail."""
    top, scores, share, reach = ranking
    chosen = top >= 0
    return np.column_stack(
        (
            scores.max(axis=1),
            2 * scores.sum(axis=1),
            (np.log(scores + _FLOOR) * chosen).sum(axis=1) / np.maximum(chosen.sum(axis=1), 1),
            4 * share,
            4 * (popular[top] * chosen).sum(axis=1),
            np.log(reach + _FLOOR) / 3,
            1.5 * around.near / (around.near + reach + _FLOOR),
            np.log1p(around.contacts) / 5,
            np.log1p(around.sent) / 5,
            np.log1p(around.exchanged) / 6,
            np.log1p(around.evidence) * 1.5,
            np.log1p(around.voices) / 5,
            1.5 * around.agreement,
        )
    )
