"""All ten rounds for one kind of interest, and the comparison of the methods."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tiecast.evaluation.studies.gating import Result, gating, spread
from tiecast.evaluation.studies.held_out import (
    FOLDS,
    Outcome,
    Round,
    assign_folds,
    run_round,
)
from tiecast.evaluation.studies.parallel import side_by_side
from tiecast.evaluation.studies.skipping import require
from tiecast.models.arrays import Floats
from tiecast.models.quality.measures import standard_error
from tiecast.models.quality.observations import Observations, sample_of
from tiecast.models.quality.predictions import predict_alike

METHODS = ("popularity", "paper", "diffusion")
CRITERIA = (0.2, 0.3, 0.4, 0.5, 0.6)
LEAST_FOR_PREDICTION = 50


@dataclass(frozen=True)
class Validation:
    """Values for the tested people come in the order of the rounds."""

    observations: Observations
    rounds: list[Round]

    def gather(self, method: str, field: Callable[[Outcome], Floats]) -> Floats:
        return np.concatenate([field(getattr(one, method)) for one in self.rounds])

    def qualities(self, method: str) -> Floats:
        return self.gather(method, lambda outcome: outcome.predictions.qualities)

    def require_enough_to_predict(self) -> None:
        require(
            len(self.qualities("paper")) >= LEAST_FOR_PREDICTION,
            f"predicting quality needs {LEAST_FOR_PREDICTION} people to test",
        )


def validate(counts: sparse.csr_array, observations: Observations, most_people: int) -> Validation:
    """`counts` is `both_ways(sent)`."""
    require(counts.nnz, "there are no ties, so nothing can be inferred from neighbours")
    people = sample_of(observations.active & (np.diff(counts.indptr) > 0), most_people)
    known = "declared terms" if observations.are_terms else "five varied documents"
    require(len(people) >= FOLDS, f"{FOLDS} people need a tie and {known}; {len(people)} have both")
    folds = np.unique(assign_folds(counts.shape[0])[people]).tolist()
    rounds = side_by_side(lambda fold: run_round(counts, observations, people, fold), folds)
    return Validation(observations, rounds)


def compare_topics(validation: Validation) -> Result:
    """C for each method, and its lift over giving everyone the same vector."""
    qualities = {method: validation.qualities(method) for method in METHODS}
    result = {method: spread(qualities[method]) for method in METHODS}
    for method in METHODS:
        lifts = qualities[method] - qualities["popularity"]
        result[method] |= {
            "lift": float(lifts.mean()),
            "lift_standard_error": standard_error(lifts),
            "histogram": np.bincount(
                (qualities[method] * 10).clip(0, 9).astype(int), None, 10
            ).tolist(),
        }
    return result


def compare_terms(validation: Validation) -> Result:
    """Precision at k, and equation 6's Qp and Qr, for each method."""
    result = {}
    for method in METHODS:
        qualities = validation.qualities(method)
        result[method] = {
            "precision_at_k": float(qualities.mean()),
            "sd": float(qualities.std()),
            "n": len(qualities),
            "qp": spread(validation.gather(method, lambda outcome: outcome.predictions.precision)),
            "qr": spread(validation.gather(method, lambda outcome: outcome.predictions.recall)),
        }
    return result


def compare_lifts(validation: Validation) -> Result:
    """`diffusion`'s lift as a multiple of `paper`'s, over two readings of "popular"."""
    observations = validation.observations
    of_all = []
    for one in validation.rounds:
        seen, truth = observations.without(one.hidden), observations.truth_of(one.tested)
        of_all.append(predict_alike(seen.vectors.sum(axis=0), truth).qualities)
    paper, diffusion = validation.qualities("paper"), validation.qualities("diffusion")

    def over(baseline: Floats) -> Result:
        lifts = paper - baseline
        # A multiple of a lift that may be nothing would be noise.
        is_clear = lifts.mean() > 2 * standard_error(lifts)
        ratio = float((diffusion - baseline).mean() / lifts.mean()) if is_clear else None
        return {"popularity": float(baseline.mean()), "ratio": ratio}

    return {
        "active_people": over(validation.qualities("popularity")),
        "all_writers": over(np.concatenate(of_all)),
    }


def gate_live(validation: Validation, method: str) -> Result:
    """Gating by the service's own predictor."""
    validation.require_enough_to_predict()
    predicted = validation.gather(method, lambda outcome: outcome.predicted)
    require(not np.isnan(predicted).any(), "a fold left too few active people to learn from")
    return gating(predicted, validation.qualities(method), CRITERIA)
