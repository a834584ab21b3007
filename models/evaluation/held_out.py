"""Ten-fold validation by person (Wen and Lin, sections 5.3 and 5.4).

In each round one fold's rows are emptied first. Weights, inferences and predictors are made from
what is left, and the emptied rows serve only to mark the results.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tiecast.models.fit_weights import fit_channel
from tiecast.models.propagation.methods import Diffusion, Method, Paper
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.rows import Rows
from tiecast.models.propagation.weights import ChannelWeights
from tiecast.models.quality.guesses import Guesses, guess, guess_alike
from tiecast.models.quality.live import FIRST_LESSONS, QualityPredictor
from tiecast.models.quality.measures import Floats, Indices
from tiecast.models.quality.observations import Mask, Observations, sample_of

FOLDS = 10


def assign_folds(people: int) -> Indices:
    """Each person's fold, which depends on nothing that anyone wrote."""
    return np.random.default_rng(0).permutation(people) % FOLDS


class Outcome(NamedTuple):
    """One method in one round. `predicted` is NaN with too few examples to learn from."""

    guesses: Guesses
    predicted: Floats
    example_marks: Floats


@dataclass(frozen=True)
class Round:
    fold: int
    hidden: Mask
    tested: Indices
    examples: Indices  # the active people outside the fold, from whom predictors learn
    weights: ChannelWeights
    popularity: Outcome
    paper: Outcome
    diffusion: Outcome


def run_round(
    counts: sparse.csr_array, observations: Observations, people: Indices, fold: int
) -> Round:
    """Test those of `people` who are in the fold. `counts` is `both_ways(sent)`."""
    hidden = assign_folds(counts.shape[0]) == fold
    seen = observations.without(hidden)
    tested = people[hidden[people]]
    examples = sample_of(seen.active & (np.diff(counts.indptr) > 0), FIRST_LESSONS)
    truth, example_truth = observations.marked(tested), seen.marked(examples)
    weights, ties = fit_channel(counts, seen), Rows(counts)

    def outcome(method: Method) -> Outcome:
        propagation = Propagation.over(method, counts, seen.vectors, seen.evidence)
        lessons = guess(propagation, ties, examples, example_truth)
        predictor = QualityPredictor()
        predictor.learn(lessons.features[lessons.reached], lessons.marks[lessons.reached])
        guesses = guess(propagation, ties, tested, truth)
        predicted = predictor.predict(guesses.features)
        if predicted is None:
            return Outcome(guesses, np.full(len(tested), np.nan), lessons.marks)
        of_popular = guess_alike(propagation.popular, example_truth).marks.mean()
        return Outcome(guesses, np.where(guesses.reached, predicted, of_popular), lessons.marks)

    popularity = Outcome(guess_alike(seen.active @ seen.vectors, truth), np.empty(0), np.empty(0))
    outcomes = popularity, outcome(Paper()), outcome(Diffusion(weights))
    return Round(fold, hidden, tested, examples, weights, *outcomes)
