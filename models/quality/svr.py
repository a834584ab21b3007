"""The paper's predictor of quality: support vector regression with a sigmoid kernel (6.2)."""

from dataclasses import dataclass

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.svm import SVR

from tiecast.models.arrays import Floats

_LEAST_SHARE = 1e-4  # of a feature's range: where the logarithm levels off


@dataclass(frozen=True)
class SvrSettings:
    """The kernel is tanh(s x.y + c). The defaults are the paper's s and SVM-Light's own others.

    >>> features = np.random.default_rng(0).random((200, 3))
    >>> predicted = tune(features, features[:, 0]).fit(features, features[:, 0]).predict(features)
    >>> bool(np.corrcoef(predicted, features[:, 0])[0, 1] > 0.8)
    True
    """

    s: float = 0.2
    c: float = 1.0
    cost: float | None = None  # None: 1 over the mean of x.x
    epsilon: float = 0.1
    logarithms: bool = False  # standardised logarithms, in place of values from 0 to 1

    def fit(self, features: Floats, quality: Floats) -> Pipeline:
        steps = [MinMaxScaler(clip=self.logarithms)]
        if self.logarithms:
            steps += [FunctionTransformer(lambda x: np.log(x + _LEAST_SHARE)), StandardScaler()]
        scaling = make_pipeline(*steps)
        scaled = scaling.fit_transform(features)
        cost = self.cost or 1 / max(float((scaled**2).sum(axis=1).mean()), _LEAST_SHARE)
        machine = SVR(kernel="sigmoid", gamma=self.s, coef0=self.c, C=cost, epsilon=self.epsilon)
        return make_pipeline(scaling, machine.fit(scaled, quality))


# The sigmoid kernel is close to a valid one only with c below zero and a small s. Past s = 0.002
# the predictions on real mail are no better than chance.
_CANDIDATES = [
    SvrSettings(s=s, c=-1.0, cost=cost, logarithms=True)
    for s, cost in ((0.0005, 1.0), (0.0005, 10.0), (0.002, 1.0))
]


def tune(features: Floats, quality: Floats) -> SvrSettings:
    """The settings that, trained on two thirds of these people, best predict the rest."""
    tested = np.arange(len(quality)) % 3 == 0

    def error(settings: SvrSettings) -> float:
        predicted = settings.fit(features[~tested], quality[~tested]).predict(features[tested])
        return float(((predicted - quality[tested]) ** 2).mean())

    return min(_CANDIDATES, key=error)
