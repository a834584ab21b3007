"""What the live predictor knows of an inference. None of it comes from the person's own words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiecast.models.quality.measures import Floats, Indices

FEATURES = 11
_FLOOR = 1e-4


def describe(
    inferred: NDArray[Any],
    top: Indices,
    popular: Floats,
    similarity: NDArray[Any] | None,
    contacts: NDArray[Any],
    reach: Floats,
    near: Floats,
) -> Floats:
    """One row of features, each of order 1, for each inferred vector.

    `top` lists a vector's chosen topics or terms, padded with -1; terms have no `similarity`.
    `reach` is the total weight of a person's neighbours, and `near` that of their contacts.

    """
    chosen = top >= 0
    sizes = np.maximum(chosen.sum(axis=1), 1)
    scores = np.take_along_axis(inferred, top, axis=1) * chosen
    lengths = np.sqrt(np.einsum("ij,ij->i", inferred, inferred))
    likeness = inferred @ popular.astype(inferred.dtype) / (np.linalg.norm(popular) or 1)
    overlap = np.zeros(len(top))
    if similarity is not None:
        # Comparing each topic with the next stands in for all pairs, at a tenth of the cost.
        overlap = (similarity[top[:, :-1], top[:, 1:]] * chosen[:, 1:]).sum(axis=1) / sizes
    return np.column_stack(
        (
            2 * scores.max(axis=1),
            2 * scores.sum(axis=1),
            (np.log(scores + _FLOOR) * chosen).sum(axis=1) / sizes,
            2 * lengths,
            2 * likeness / np.maximum(lengths, _FLOOR),
            4 * (popular[top] * chosen).sum(axis=1),
            (np.log(popular[top] + _FLOOR) * chosen).sum(axis=1) / sizes,
            10 * overlap,
            0 * overlap,
            0 * overlap,
            np.log1p(contacts) / 2,
            np.log(reach + _FLOOR) / 2,
            2 * near / np.maximum(near + reach, _FLOOR),
        )
    )
