"""Ten-fold validation by person (Wen and Lin, sections 5.3 and 5.4).

In each round one fold's rows are emptied first. Weights, inferences and predictors are made from
what is left, and the emptied rows serve only to mark the results.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tiecast.models.diversity import TOP
from tiecast.models.fit_weights import fit_channel
from tiecast.models.propagation.batch import infer_in_blocks
from tiecast.models.propagation.methods import Diffusion, Method, Paper
from tiecast.models.propagation.propagation import LANES, Propagation
from tiecast.models.propagation.weights import ChannelWeights
from tiecast.models.quality.features import FEATURES, describe
from tiecast.models.quality.live import QualityPredictor
from tiecast.models.quality.measures import Floats, Indices, precision_and_recall
from tiecast.models.quality.observations import Mask, Observations, sample_of

FOLDS = 10
_MOST_EXAMPLES = 2_000


def assign_folds(people: int) -> Indices:
    """Each person's fold, which depends on nothing that anyone wrote."""
    return np.random.default_rng(0).permutation(people) % FOLDS


class Guesses(NamedTuple):
    """What a method makes of some people."""

    top: Indices
    features: Floats
    precision: Floats  # Qp
    recall: Floats  # Qr


class Outcome(NamedTuple):
    """One method in one round. `predicted` is NaN with too few examples to learn from."""

    guesses: Guesses
    marks: Floats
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
    examples = sample_of(seen.active & (np.diff(counts.indptr) > 0), _MOST_EXAMPLES)
    truth, example_truth = observations.marked(tested), seen.marked(examples)
    weights = fit_channel(counts, seen)

    def outcome(method: Method) -> Outcome:
        propagation = Propagation.over(method, counts, seen.vectors, seen.evidence)
        both = guess(propagation, observations, np.concatenate((tested, examples)))
        guesses = Guesses._make(values[: len(tested)] for values in both)
        example_marks = example_truth.marks(both.top[len(tested) :])
        predictor = QualityPredictor()
        predictor.learn(both.features[len(tested) :], example_marks)
        predicted = predictor.predict(guesses.features)
        if predicted is None:
            predicted = np.full(len(tested), np.nan)
        return Outcome(guesses, truth.marks(guesses.top), predicted, example_marks)

    common = popular_guesses(seen, truth.vectors, seen.active)
    popularity = Outcome(common, truth.marks(common.top), np.empty(0), np.empty(0))
    outcomes = popularity, outcome(Paper()), outcome(Diffusion(weights))
    return Round(fold, hidden, tested, examples, weights, *outcomes)


def popular_guesses(seen: Observations, truth: sparse.csr_array, among: Mask) -> Guesses:
    """Everyone is given the mean vector of some people."""
    sums = among @ seen.vectors
    mean, size = (sums / (sums.sum() or 1))[None], truth.shape[0]
    overlap = precision_and_recall(np.broadcast_to(mean, truth.shape), truth)
    return Guesses(seen.top(mean).repeat(size, axis=0), np.empty((size, 0)), *overlap)


def guess(propagation: Propagation, observations: Observations, people: Indices) -> Guesses:
    """Infer some distinct people. Of their own rows, only Qp and Qr make any use."""
    contacts = propagation.flows.inward.sizes()
    near = propagation.flows.inward.matrix() @ propagation.masses
    found = [Guesses(np.empty((0, TOP), np.int64), np.empty((0, FEATURES)), *np.empty((2, 0)))]
    for some, vectors, reach in _infer(propagation, people):
        overlap = precision_and_recall(vectors, observations.vectors[some])
        vectors[reach == 0] = propagation.popular  # as the service does
        top = observations.top(vectors)
        context = propagation.popular, observations.similarity, contacts[some], reach, near[some]
        found.append(Guesses(top, describe(vectors, top, *context), *overlap))
    return Guesses(*map(np.concatenate, zip(*found, strict=True)))


def _infer(propagation: Propagation, people: Indices) -> Iterator[tuple[Indices, Floats, Floats]]:
    """Blocks of people, with their vectors and the total weight of their neighbours."""
    if propagation.method.strongest:
        for first in range(0, len(people), LANES):
            some = people[first : first + LANES]
            inferred = propagation.infer(some)
            yield some, inferred.vectors(propagation.popular), inferred.reach
        return
    reach = propagation.sweep()[0]
    for vectors in infer_in_blocks(propagation, people):
        some, people = np.split(people, [len(vectors)])
        yield some, vectors, reach[some]
