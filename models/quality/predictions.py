"""Exact inferences for some people, with their quality and the features that predict it."""

from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Floats, Indices, Mask
from tiecast.models.diversity import TOP
from tiecast.models.propagation.batch import infer_in_blocks
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.rows import Rows
from tiecast.models.quality.features import FEATURES, Ranking, describe
from tiecast.models.quality.measures import precision_and_recall
from tiecast.models.quality.observations import Truth
from tiecast.models.quality.surroundings import surroundings


class Predictions(NamedTuple):
    """One row a person. Those whom nothing reaches get the popular list, as in the service."""

    top: Indices
    qualities: Floats  # C, or precision at k
    precision: Floats  # Qp
    recall: Floats  # Qr
    reached: Mask
    features: Floats

    def rows(self, rows: slice) -> "Predictions":
        return Predictions._make(values[rows] for values in self)


def predict(propagation: Propagation, counts: Rows, people: Indices, truth: Truth) -> Predictions:
    """Infer some distinct people. Their `truth` serves only for the qualities, Qp and Qr."""
    popular, done = propagation.popular, 0
    found = [_nobody()]
    for vectors, reach in infer_in_blocks(propagation, people):
        rows = slice(done, done := done + len(reach))
        overlap = precision_and_recall(vectors, truth.vectors[rows])
        vectors[reach == 0] = popular
        top = truth.measure.top(vectors)
        ranking = Ranking.of_vectors(vectors, top, propagation.method.sharpness, reach)
        features = describe(ranking, surroundings(propagation, counts, people[rows]), popular)
        found.append(Predictions(top, truth.qualities(top, rows), *overlap, reach > 0, features))
    return Predictions(*map(np.concatenate, zip(*found, strict=True)))


def predict_alike(weights: Floats, truth: Truth) -> Predictions:
    """Give everyone one vector."""
    vector, size = (weights / (weights.sum() or 1))[None], truth.vectors.shape[0]
    top = truth.measure.top(vector).repeat(size, axis=0)
    overlap = precision_and_recall(np.broadcast_to(vector, truth.vectors.shape), truth.vectors)
    return Predictions(
        top, truth.qualities(top), *overlap, np.zeros(size, bool), np.empty((size, 0))
    )


def _nobody() -> Predictions:
    qualities, precision, recall = np.empty((3, 0))
    top, features = np.empty((0, TOP), np.int64), np.empty((0, FEATURES))
    return Predictions(top, qualities, precision, recall, np.empty(0, bool), features)
