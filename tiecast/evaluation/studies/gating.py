"""What an app gains by using only the inferences that are predicted to be good (section 6.3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score

from tiecast.models.arrays import Floats

Result = dict[str, Any]

_CURVE = np.linspace(0.05, 1, 20).round(2)
_LEAST_CORRELATION = 0.1
_LEAST_SERVED = 0.25  # by the suggested threshold


def spread(qualities: Floats) -> Result:
    """The columns of the paper's Table 1.

    >>> spread(np.array([0.25, 0.75]))
    {'mean': 0.5, 'sd': 0.25, 'min': 0.25, 'max': 0.75, 'n': 2}
    """
    values = {
        "mean": qualities.mean(),
        "sd": qualities.std(),
        "min": qualities.min(),
        "max": qualities.max(),
    }
    return {name: float(value) for name, value in values.items()} | {"n": len(qualities)}


def gating(predicted: Floats, actual: Floats, criteria: Sequence[float]) -> Result:
    """A gain is the mean quality of the best-predicted people over everyone's, less 1.

    >>> quality = np.repeat([0.2, 0.2, 0.2, 0.6], 10)
    >>> result = gating(quality + 0.01, quality, criteria=[0.5])
    >>> round(result["gain_at_25"], 3), round(result["calibration_error"], 3)
    (1.0, 0.01)
    """
    order = _best_first(predicted)
    ranked = actual[order]
    deciles = [
        {"predicted": float(predicted[part].mean()), "actual": float(actual[part].mean())}
        for part in np.array_split(order[::-1], 10)
    ]
    varies = np.ptp(predicted) > 0 and np.ptp(actual) > 0
    correlation = float(np.corrcoef(predicted, actual)[0, 1]) if varies else None
    # Chance alone gives a correlation of about 1 / sqrt(n).
    predicts = (correlation or 0) > max(_LEAST_CORRELATION, 2 / len(actual) ** 0.5)
    rows = thresholds(predicted, actual)
    enough = [row["min_quality"] for row in rows if row["served"] >= _LEAST_SERVED]
    return {
        "n": len(actual),
        "mean": float(actual.mean()),
        "correlation": correlation,
        "predicts": predicts,
        "thresholds": rows,
        "suggested_min_quality": enough[-1] if predicts and len(enough) > 1 else None,
        "gain_at_25": _gain(ranked, 0.25),
        "gain_at_10": _gain(ranked, 0.1),
        "perfect_gain_at_25": _gain(np.sort(actual)[::-1], 0.25),
        "calibration_error": max(abs(one["predicted"] - one["actual"]) for one in deciles),
        "deciles": deciles,
        "gains": [[float(coverage), _gain(ranked, coverage)] for coverage in _CURVE],
        "criteria": [found for one in criteria if (found := classify(predicted, actual, one))],
    }


def thresholds(predicted: Floats, actual: Floats) -> list[Result]:
    """Whom each `min_quality` serves, and their true quality. A row that repeats is left out.

    >>> for row in thresholds(np.array([0.12, 0.31]), np.array([0.25, 0.75])):
    ...     print(row)
    {'min_quality': 0.0, 'served': 1.0, 'quality': 0.5, 'n': 2}
    {'min_quality': 0.15, 'served': 0.5, 'quality': 0.75, 'n': 1}
    """
    rows: list[Result] = []
    for least in 0.0, *_CURVE.tolist():
        served = actual[predicted.round(3) >= least]  # rounded as in a profile
        if len(served) and (not rows or len(served) < rows[-1]["n"]):
            share, quality = len(served) / len(actual), float(served.mean())
            rows.append(
                {"min_quality": least, "served": share, "quality": quality, "n": len(served)}
            )
    return rows


def classify(predicted: Floats, actual: Floats, criterion: float) -> Result | None:
    """How well the prediction finds those whose quality exceeds the criterion (Figure 2).

    Coverage, mean and gain are those of the threshold that finds half of them. There is no
    result if everyone, or nobody, exceeds it.
    """
    good = actual > criterion
    if good.all() or not good.any():
        return None
    order = _best_first(predicted)
    ranked, found = actual[order], np.cumsum(good[order])

    def served(recall: float) -> int:
        return int(np.searchsorted(found, recall * found[-1])) + 1

    half = served(0.5)
    return {
        "criterion": criterion,
        "base_rate": float(good.mean()),
        "average_precision": float(average_precision_score(good, predicted)),
        "precision_at_half_recall": float(found[half - 1] / half),
        "coverage": half / len(actual),
        "mean": float(ranked[:half].mean()),
        "sd": float(ranked[:half].std()),
        "gain": _gain(ranked, half / len(actual)),
        "curve": [[float(at), float(found[served(at) - 1] / served(at))] for at in _CURVE],
    }


def _best_first(predicted: Floats) -> Any:
    """Equal predictions are shuffled, so that the order of names cannot pass for skill."""
    return np.lexsort((np.random.default_rng(0).random(len(predicted)), -predicted))


def _gain(ranked: Floats, coverage: float) -> float:
    best = ranked[: max(round(len(ranked) * coverage), 1)]
    return float(best.mean() / ranked.mean() - 1) if ranked.any() else 0.0
