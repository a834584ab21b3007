"""Predicts the quality of an inference, and learns as active people's profiles are refreshed."""

from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from tiecast.models.arrays import Floats
from tiecast.models.propagation.blend import own_share
from tiecast.models.quality.features import FEATURES

if TYPE_CHECKING:
    from river.linear_model import BayesianLinearRegression

LEAST_EXAMPLES = 20
FIRST_EXAMPLES = 3_000  # the most that are learned from a population at once
_MEMORY = 20_000  # examples, after which one counts for 1/e
_RIDGE = 1.0
# Each feature times this is a term too. It is large beside their spread, so that the ridge pulls
# hard on the products, gently on the features, and hardly on the mean.
_CONSTANT = 1.7
# Fitted to what the people of a company and of a mailing list wrote in the next period.
_OWN_PULL, _DOCUMENTS_FOR_HALF = 0.7, 0.5
_PAIRS = np.triu_indices(FEATURES + 1)


class _State(msgspec.Struct):
    examples: int = 0
    scored: int = 0
    total_error: float = 0.0
    total_quality: float = 0.0
    centre: list[float] = []
    least: list[float] = []
    greatest: list[float] = []
    coefficients: list[float] = []
    # river offers only pickle, so its attributes are kept, with the version that can read them.
    river: str = ""
    scalars: dict[str, Any] = {}
    arrays: dict[str, list[Any]] = {}


class QualityPredictor:
    """Ridge regression, online, on the features of `describe` and their products.

    An active person's own interests tell how good the inference from their neighbours was, and
    that is the label. Each example is predicted before it is learned, which gives `mean_error`.

    >>> features = np.random.default_rng(0).random((500, FEATURES))
    >>> predictor = QualityPredictor()
    >>> predictor.predict(features) is None
    True
    >>> predictor.learn(features, features[:, 0])
    >>> restored = QualityPredictor.from_bytes(predictor.to_bytes())
    >>> bool(abs(restored.predict(features) - features[:, 0]).mean() < 0.01)
    True
    """

    def __init__(self) -> None:
        self._state = _State()
        self._regression: BayesianLinearRegression | None = None

    @property
    def examples(self) -> int:
        return self._state.examples

    @property
    def mean_error(self) -> float | None:
        """The mean absolute error on examples that had not yet been learned."""
        return self._state.total_error / self._state.scored if self._state.scored else None

    def predict(self, features: Floats) -> Floats | None:
        """A quality from 0 to 1 for each row, or None until there have been enough examples."""
        state = self._state
        if state.examples < LEAST_EXAMPLES:
            return None
        form = np.zeros((FEATURES + 1, FEATURES + 1))
        form[_PAIRS] = state.coefficients
        # Products run wild outside the range that they were learned on.
        rows = self._centred(np.clip(features, state.least, state.greatest))
        return np.asarray(np.clip(np.einsum("ij,ij->i", rows @ form, rows), 0, 1))

    def with_own_side(self, inferred: Floats, words: Floats, documents: Floats) -> Floats:
        """The expected C of whole profiles against the next period, from their `inferred` side's.

        People move on, so their own past foretells their future no better than a typical
        inference fits: own words pull the quality to that mean, and below it while they are few.
        """
        typical = self._state.total_quality / max(self._state.examples, 1)
        own = typical * documents / (documents + _DOCUMENTS_FOR_HALF)
        return inferred + _OWN_PULL * own_share(words) * (own - inferred)

    def learn(self, features: Floats, actual: Floats) -> None:
        """In portions that double what is known, so that a first large batch is scored too."""
        state = self._state
        if len(features) and not state.examples:
            state.centre = state.least = state.greatest = features.mean(axis=0).tolist()
        while len(features):
            portion = max(state.examples, LEAST_EXAMPLES)
            self._score_then_learn(features[:portion], actual[:portion])
            features, actual = features[portion:], actual[portion:]

    def to_bytes(self) -> bytes:
        state = self._state
        if self._regression is not None:
            state.river = version("river")
            for name, value in vars(self._regression).items():
                if isinstance(value, np.ndarray):
                    state.arrays[name] = value.tolist()
                else:
                    state.scalars[name] = value
        return msgspec.msgpack.encode(state)

    @classmethod
    def from_bytes(cls, packed: bytes) -> "QualityPredictor":
        """What is damaged, or from another release of river or other features, starts afresh."""
        predictor = cls()
        try:
            state = msgspec.msgpack.decode(packed, type=_State)
        except msgspec.DecodeError:
            return predictor
        if state.river == version("river") and len(state.centre) == FEATURES:
            predictor._state = state
            predictor._learner()  # importing river later would hold up a live update
        return predictor

    def _score_then_learn(self, features: Floats, actual: Floats) -> None:
        regression, state = self._learner(), self._state
        predicted = self.predict(features)
        if predicted is not None:
            state.scored += len(actual)
            state.total_error += float(abs(predicted - actual).sum())
        state.least = np.minimum(state.least, features.min(axis=0)).tolist()
        state.greatest = np.maximum(state.greatest, features.max(axis=0)).tolist()

        rows = self._centred(features)
        products = rows[:, _PAIRS[0]] * rows[:, _PAIRS[1]]
        for row, label in zip(products.tolist(), actual.tolist(), strict=True):
            regression.learn_one(dict(enumerate(row)), label)
        state.examples += len(actual)
        state.total_quality += float(actual.sum())
        state.coefficients = [regression.predict_one({at: 1.0}) for at in range(len(_PAIRS[0]))]

    def _centred(self, features: Floats) -> Floats:
        return np.column_stack((np.full(len(features), _CONSTANT), features - self._state.centre))

    def _learner(self) -> "BayesianLinearRegression":
        if self._regression is None:
            from river.linear_model import BayesianLinearRegression

            self._regression = BayesianLinearRegression(
                alpha=_RIDGE / _MEMORY, smoothing=1 - 1 / _MEMORY
            )
            arrays = {name: np.array(value) for name, value in self._state.arrays.items()}
            vars(self._regression).update(self._state.scalars | arrays)
        return self._regression
