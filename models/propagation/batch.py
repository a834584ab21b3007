"""Inference from scratch, for evaluation and export.

>>> from scipy import sparse
>>> from tiecast.models.propagation.methods import Paper, both_ways
>>> from tiecast.models.propagation.propagation import Own
>>> sent = sparse.csr_array([[0, 1, 0], [0, 0, 1], [0, 0, 0]])
>>> declared = sparse.csr_array([[1.0, 0], [0, 1], [0, 0]])
>>> infer(Propagation.over(Paper(), both_ways(sent), Own(declared, np.ones(3)))).round(2)
array([[0.  , 1.  ],
       [1.  , 0.  ],
       [0.27, 0.73]])
"""

from collections.abc import Iterator

import numpy as np

from tiecast.models.arrays import Floats, Indices
from tiecast.models.propagation.methods import sharpened
from tiecast.models.propagation.propagation import LANES, Propagation

_LARGEST_BLOCK = 1 << 26  # values held at once


def infer(propagation: Propagation, people: Indices | None = None) -> Floats:
    """The inferred vectors of some distinct people, or everyone. Each sums to 1 or is 0."""
    people = np.arange(len(propagation.masses)) if people is None else people
    blocks = (block for block, _ in infer_in_blocks(propagation, people))
    return np.concatenate([np.zeros((0, len(propagation.popular))), *blocks])


def infer_in_blocks(propagation: Propagation, people: Indices) -> Iterator[tuple[Floats, Floats]]:
    """The people's inferred vectors in order, with their reach, a bounded block at a time.

    It walks their ego networks until that looks set to cost more than a sweep of everyone.
    """
    width, are_many = len(propagation.popular), len(people) > LANES
    circles = propagation.transitions.circles() if are_many else np.zeros(len(propagation.masses))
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
