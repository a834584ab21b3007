"""Inference from scratch, for evaluation and export.

>>> from tiecast.models.propagation.methods import Paper
>>> sent = sparse.csr_array([[0, 1, 0], [0, 0, 1], [0, 0, 0]])
>>> declared = sparse.csr_array([[1.0, 0], [0, 1], [0, 0]])
>>> infer(Paper(), sent, declared, evidence=declared.sum(axis=1)).round(2)
array([[0.  , 1.  ],
       [1.  , 0.  ],
       [0.27, 0.73]])
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Floats, Indices
from tiecast.models.propagation.methods import Method, both_ways, sharpened
from tiecast.models.propagation.propagation import LANES, Propagation

_LARGEST_BLOCK = 1 << 26  # values held at once


def infer(
    method: Method,
    sent: sparse.csr_array,
    vectors: sparse.csr_array,
    evidence: Floats,
    people: Indices | None = None,
) -> Floats:
    """The inferred vectors of some distinct people, or everyone. Each sums to 1 or is 0."""
    propagation = Propagation.over(method, both_ways(sent), vectors, evidence)
    people = np.arange(sent.shape[0]) if people is None else people
    blocks = (block for block, _ in infer_in_blocks(propagation, people))
    return np.concatenate([np.zeros((0, vectors.shape[1])), *blocks])


def infer_in_blocks(propagation: Propagation, people: Indices) -> Iterator[tuple[Floats, Floats]]:
    """The people's inferred vectors in order, with their reach, a bounded block at a time.

    It walks their ego networks until that looks set to cost more than a sweep of everyone.
    """
    width, circles = len(propagation.popular), propagation.transitions.circles()
    step = max(_LARGEST_BLOCK // max(width, 1), LANES)
    for first in range(0, len(people), step):
        some = people[first : first + step]
        vectors, reach = np.empty((len(some), width)), np.empty(len(some))
        by_circle, spent = np.argsort(circles[some], kind="stable"), 0
        for done in range(0, len(some), LANES):
            if spent * len(some) > propagation.sweep_cost() * max(done, 1):
                reach_of_all, blocks = propagation.sweep()
                for columns, values in blocks:
                    vectors[:, columns] = values[some]
                sharpened(vectors, propagation.method.sharpness)
                reach = reach_of_all[some]
                break
            rows = by_circle[done : done + LANES]
            inferred = propagation.infer(some[rows])
            vectors[rows], reach[rows] = inferred.vectors(propagation.popular), inferred.reach
            spent += inferred.crossed
        yield vectors, reach
