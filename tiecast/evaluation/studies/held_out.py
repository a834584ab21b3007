"""Ten-fold validation by person (Wen and Lin, sections 5.3 and 5.4).

In each round one fold's rows are emptied first. Weights, inferences and predictors are made from
what is left, and the emptied rows serve only to measure the results.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Floats, Indices, Mask
from tiecast.models.fitting import fit_channel
from tiecast.models.propagation.methods import Diffusion, Method, Paper
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.rows import Rows
from tiecast.models.propagation.weights import ChannelWeights
from tiecast.models.quality.live import FIRST_EXAMPLES, QualityPredictor
from tiecast.models.quality.observations import Observations, Truth, sample_of
from tiecast.models.quality.predictions import Predictions, predict, predict_alike

FOLDS = 10
_TIES_TO_CROSS, _FEWEST, _MOST = 500_000_000, 320, 2_000


def assign_folds(people: int) -> Indices:
    """Each person's fold, which depends on nothing that anyone wrote."""
    return np.random.default_rng(0).permutation(people) % FOLDS


def affordable(counts: sparse.csr_array) -> int:
    """How many people to infer by `paper` beside those tested. Each costs much of the graph."""
    return int(np.clip(_TIES_TO_CROSS // max(counts.nnz, 1), _FEWEST, _MOST))


def published_quality(
    propagation: Propagation, truth: Truth, taught: Predictions, predictions: Predictions
) -> tuple[QualityPredictor, Floats]:
    """The service's predictor, learned from the people of `truth`, and what it says of others."""
    predictor = QualityPredictor()
    predictor.learn(taught.features[taught.reached], taught.qualities[taught.reached])
    predicted = predictor.predict(predictions.features)
    if predicted is None:
        return predictor, np.full(len(predictions.reached), np.nan)
    if not predictions.reached.all():
        predicted[~predictions.reached] = predict_alike(propagation.popular, truth).qualities.mean()
    return predictor, predicted


class Outcome(NamedTuple):
    """One method in one round. `predicted` is NaN with too few examples to learn from."""

    predictions: Predictions
    predicted: Floats
    examples: Indices  # active people outside the fold, from whom predictors learn
    example_qualities: Floats


@dataclass(frozen=True)
class Round:
    fold: int
    hidden: Mask
    tested: Indices
    weights: ChannelWeights
    popularity: Outcome
    paper: Outcome
    diffusion: Outcome


def run_round(
    counts: sparse.csr_array, observations: Observations, people: Indices, fold: int
) -> Round:
    """Test those of `people` who are in the fold. `counts` is `both_ways(sent)`."""
    hidden = assign_folds(counts.shape[0]) == fold
    seen, tested = observations.without(hidden), people[hidden[people]]
    weights, ties = fit_channel(counts, seen), Rows(counts)

    def outcome(method: Method, most_examples: int) -> Outcome:
        examples = sample_of(seen.active & (np.diff(counts.indptr) > 0), most_examples)
        propagation = seen.propagation(method, counts)
        everyone = np.concatenate((examples, tested))
        both = predict(propagation, ties, everyone, observations.truth_of(everyone))
        taught, predictions = both.rows(slice(len(examples))), both.rows(slice(len(examples), None))
        predicted = published_quality(propagation, seen.truth_of(examples), taught, predictions)[1]
        return Outcome(predictions, predicted, examples, taught.qualities)

    common = predict_alike(seen.active @ seen.vectors, observations.truth_of(tested))
    popularity = Outcome(common, np.empty(0), np.empty(0, np.int64), np.empty(0))
    outcomes = outcome(Paper(), affordable(counts)), outcome(Diffusion(weights), FIRST_EXAMPLES)
    return Round(fold, hidden, tested, weights, popularity, *outcomes)
