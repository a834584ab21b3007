"""A profile's vector: own interests, and inferred ones as far as little has been written."""

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array, Floats

_WORDS_FOR_HALF = 50


def own_share(words: Floats) -> Floats:
    """The weight of own interests for someone who also has inferred ones.

    >>> own_share(np.array([0.0, 50, 950]))
    array([0.  , 0.5 , 0.95])
    """
    return words / (words + _WORDS_FOR_HALF)


def blend(own: sparse.csr_array, words: Floats, inferred: Array) -> Array:
    """Rows that sum to 1, or to 0 for someone who has neither kind.

    >>> own = sparse.csr_array([[1.0, 0], [1, 0], [0, 0]])
    >>> blend(own, np.array([150.0, 150, 0]), np.array([[0, 1.0], [0, 0], [0, 1]]))
    array([[0.75, 0.25],
           [1.  , 0.  ],
           [0.  , 1.  ]])
    """
    writers = np.flatnonzero(np.diff(own.indptr))
    shares = np.where(inferred[writers].any(axis=1), own_share(words[writers]), 1)[:, None]
    blended = inferred.copy()
    blended[writers] = shares * own[writers].toarray() + (1 - shares) * blended[writers]
    return blended
