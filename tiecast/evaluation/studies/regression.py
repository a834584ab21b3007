"""The paper's predictor under ten-fold validation, and its ablations (sections 6.3 and 6.4)."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from tiecast.evaluation.studies.gating import Result, classify, gating
from tiecast.evaluation.studies.held_out import Round
from tiecast.evaluation.studies.parallel import side_by_side
from tiecast.evaluation.studies.skipping import require
from tiecast.evaluation.studies.validation import CRITERIA, Validation
from tiecast.models.arrays import Floats, Indices
from tiecast.models.network import Network
from tiecast.models.quality.ego_features import (
    ACTIVENESS,
    DEGREES,
    FEATURES,
    POSITION,
    Feature,
    ego_features,
)
from tiecast.models.quality.svr import SvrSettings, tune

_ABLATION_CRITERION = 0.4
_TERM_CRITERIA = (0.5, 0.6, 0.7)
_EVERY_FEATURE = np.arange(len(FEATURES))


def _where(field: str, *values: object) -> Callable[[Feature], bool]:
    return lambda feature: getattr(feature, field) in values


# For each of the paper's figures, the features that each curve leaves out.
_ABLATIONS = {
    "3a": {"the person": _where("degree", 0), "neighbours": _where("degree", *DEGREES)},
    "3b": {f"degree {degree}": _where("degree", degree) for degree in DEGREES},
    "3c": {source: _where("factor", source) for source in ACTIVENESS},
    "3d": {"sums": _where("aggregate", "sum"), "maxima": _where("aggregate", "maximum")},
    "4": {"activeness": _where("factor", *ACTIVENESS)}
    | {factor: _where("factor", factor) for factor in POSITION},
}


class Regression:
    """Predicts C under `paper` from the 46 features, with a fold's words out of both."""

    def __init__(self, network: Network, topics: Validation, terms: Validation | None) -> None:
        topics.require_enough_to_predict()
        rounds = topics.rounds
        require(
            min(len(one.paper.examples) for one in rounds) >= 10, "a fold left too few examples"
        )
        self._rounds = rounds
        self._actual = topics.qualities("paper")
        wanted = [one.paper.examples for one in rounds]
        wanted += [one.tested for one in rounds + (terms.rounds if terms else [])]
        self._people = np.unique(np.concatenate(wanted))
        features = ego_features(network, self._people, [one.hidden for one in rounds])
        self._features = {one.fold: rows for one, rows in zip(rounds, features, strict=True)}
        tuned = side_by_side(
            lambda one: tune(self._rows(one, one.paper.examples), one.paper.example_qualities),
            rounds,
        )
        self._tuned = dict(zip(self._features, tuned, strict=True))
        self._predicted = self.predict()

    def predict(self, columns: Indices = _EVERY_FEATURE, tuned: bool = True) -> Floats:
        return np.concatenate(
            side_by_side(lambda one: self._predict(one, one.tested, columns, tuned), self._rounds)
        )

    def gate_topics(self) -> Result:
        commonest = Counter(self._tuned.values()).most_common(1)[0][0]
        return {
            "paper_settings": gating(self.predict(tuned=False), self._actual, CRITERIA)
            | {"settings": asdict(SvrSettings())},
            "tuned": gating(self._predicted, self._actual, CRITERIA)
            | {"settings": asdict(commonest)},
        }

    def gate_terms(self, terms: Validation) -> Result:
        """Section 6.4: the regression that learned C picks whose declared terms to infer."""
        terms.require_enough_to_predict()
        trained = {one.fold: one for one in self._rounds}
        rounds = [one for one in terms.rounds if one.fold in trained]
        require(len(rounds) == len(terms.rounds), "a fold has nobody with enough text")
        predicted = np.concatenate([self._predict(trained[one.fold], one.tested) for one in rounds])
        recall = terms.gather("paper", lambda outcome: outcome.predictions.recall)
        precision = terms.gather("paper", lambda outcome: outcome.predictions.precision)
        # What was predicted is C, so it is not calibrated to either of these.
        unscaled: Result = {"calibration_error": None, "deciles": [], "thresholds": []}
        unscaled["suggested_min_quality"] = None
        return {
            "qr": gating(predicted, recall, _TERM_CRITERIA) | unscaled,
            "qp": gating(predicted, precision, _TERM_CRITERIA) | unscaled,
        }

    def ablate(self) -> Result:
        """Figures 3 and 4. A curve is None where the data gives its features no values."""
        criterion = _ABLATION_CRITERION
        if not 0.05 < (self._actual > criterion).mean() < 0.95:
            criterion = float(np.median(self._actual))
        whole = classify(self._predicted, self._actual, criterion)
        require(whole, "nearly everyone's C is the same")
        varies = np.any([np.ptp(rows, axis=0) for rows in self._features.values()], axis=0)

        def without(is_left_out: Callable[[Feature], bool]) -> Result | None:
            left_out = np.array([is_left_out(feature) for feature in FEATURES])
            if not (varies & left_out).any():
                return None
            return classify(self.predict(np.flatnonzero(~left_out)), self._actual, criterion)

        figures = {
            figure: {name: without(is_left_out) for name, is_left_out in curves.items()}
            for figure, curves in _ABLATIONS.items()
        }
        return {"criterion": criterion, "all_features": whole, "figures": figures}

    def _predict(
        self, one: Round, people: Indices, columns: Indices = _EVERY_FEATURE, tuned: bool = True
    ) -> Floats:
        settings = self._tuned[one.fold] if tuned else SvrSettings()
        machine = settings.fit(
            self._rows(one, one.paper.examples)[:, columns], one.paper.example_qualities
        )
        return np.asarray(machine.predict(self._rows(one, people)[:, columns]))

    def _rows(self, one: Round, people: Indices) -> Floats:
        return np.asarray(self._features[one.fold][np.searchsorted(self._people, people)])
