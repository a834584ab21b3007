"""Exact inferences for some people, with all that is needed to mark them and to learn from them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Floats, Indices, Mask
from tiecast.models.diversity import TOP
from tiecast.models.propagation.methods import sharpened
from tiecast.models.propagation.propagation import LANES, Propagation
from tiecast.models.propagation.rows import Rows
from tiecast.models.quality.features import FEATURES, Listing, describe
from tiecast.models.quality.measures import precision_and_recall
from tiecast.models.quality.observations import Truth
from tiecast.models.quality.surroundings import surroundings

_LARGEST_SWEEP = 1 << 25  # values held at once


class Predictions(NamedTuple):
    """One row a person. Those whom nothing reaches get the popular list, as in the service."""

    top: Indices
    marks: Floats  # C, or precision at k
    precision: Floats  # Qp
    recall: Floats  # Qr
    reached: Mask
    features: Floats

    def rows(self, rows: slice) -> "Predictions":
        return Predictions._make(values[rows] for values in self)


def guess(propagation: Propagation, counts: Rows, people: Indices, truth: Truth) -> Predictions:
    """Infer some distinct people. Their `truth` serves only for the marks, Qp and Qr."""
    popular, done = propagation.popular, 0
    found = [_nobody()]
    for vectors, reach in _infer(propagation, people):
        rows = slice(done, done := done + len(reach))
        overlap = precision_and_recall(vectors, truth.vectors[rows])
        vectors[reach == 0] = popular
        top = truth.marking.top(vectors)
        listing = Listing.of_vectors(vectors, top, propagation.method.sharpness, reach)
        features = describe(listing, surroundings(propagation, counts, people[rows]), popular)
        found.append(Predictions(top, truth.marks(top, rows), *overlap, reach > 0, features))
    return Predictions(*map(np.concatenate, zip(*found, strict=True)))


def guess_alike(weights: Floats, truth: Truth) -> Predictions:
    """Give everyone one vector."""
    vector, size = (weights / (weights.sum() or 1))[None], truth.vectors.shape[0]
    top = truth.marking.top(vector).repeat(size, axis=0)
    overlap = precision_and_recall(np.broadcast_to(vector, truth.vectors.shape), truth.vectors)
    return Predictions(top, truth.marks(top), *overlap, np.zeros(size, bool), np.empty((size, 0)))


def _nobody() -> Predictions:
    marks, precision, recall = np.empty((3, 0))
    top, features = np.empty((0, TOP), np.int64), np.empty((0, FEATURES))
    return Predictions(top, marks, precision, recall, np.empty(0, bool), features)


def _infer(propagation: Propagation, people: Indices) -> Iterator[tuple[Floats, Floats]]:
    """Blocks of the people's vectors, with the weight of all that reached each."""
    for first in range(0, len(people), LANES):
        inferred = propagation.infer(people[first : first + LANES])
        yield inferred.vectors(propagation.popular), inferred.reach
        rest = people[first + LANES :]
        fits = len(rest) * len(propagation.popular) <= _LARGEST_SWEEP
        if fits and propagation.sweep_cost() < inferred.crossed * len(rest) / LANES:
            reach, _, blocks = propagation.sweep()
            vectors = np.hstack([values[rest] for _, values in blocks])
            yield sharpened(vectors, inferred.sharpness), reach[rest]
            return
