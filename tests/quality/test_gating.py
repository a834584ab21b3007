import numpy as np
import pytest

from tiecast.evaluation.studies.gating import classify, gating
from tiecast.models.quality.features import FEATURES
from tiecast.models.quality.live import LEAST_EXAMPLES, QualityPredictor


def examples(count, seed=0):
    random = np.random.default_rng(seed)
    features = random.random((count, FEATURES))
    return features, 0.2 + 0.5 * features[:, 0] * features[:, 1] + random.normal(0, 0.05, count)


def test_a_constant_prediction_gains_nothing_from_the_order_of_people():
    actual = np.linspace(1, 0, 4_000)

    result = gating(np.full(len(actual), 0.5), actual, criteria=[])

    assert abs(result["gain_at_25"]) < 0.05
    assert result["perfect_gain_at_25"] == pytest.approx(0.75, abs=0.001)
    assert result["correlation"] is None


def test_the_classifier_is_read_at_the_threshold_that_finds_half():
    actual = np.array([0.9, 0.1, 0.8, 0.1, 0.7, 0.1, 0.1, 0.6])

    result = classify(np.arange(8.0)[::-1], actual, criterion=0.5)

    assert result["precision_at_half_recall"] == pytest.approx(2 / 3)
    assert result["coverage"] == 3 / 8
    assert result["gain"] == pytest.approx(0.6 / actual.mean() - 1)
    assert classify(actual, actual, criterion=0.95) is None


def test_the_predictor_is_calibrated_on_people_it_has_not_seen():
    predictor = QualityPredictor()
    predictor.learn(*examples(1_000))
    features, actual = examples(2_000, seed=1)

    result = gating(predictor.predict(features), actual, criteria=[])

    assert result["calibration_error"] < 0.03
    assert result["correlation"] > 0.85
    assert 0.04 < predictor.mean_error < 0.06  # the noise alone makes 0.04


def test_the_predictor_is_scored_before_it_learns():
    predictor, (features, _) = QualityPredictor(), examples(LEAST_EXAMPLES)
    predictor.learn(features, np.full(len(features), 0.9))
    assert predictor.mean_error is None

    predictor.learn(features, np.full(len(features), 0.1))

    assert predictor.mean_error == pytest.approx(0.8, abs=0.02)


def test_a_restored_predictor_goes_on_as_if_it_had_never_stopped():
    steady = QualityPredictor()
    steady.learn(*examples(50))
    restored = QualityPredictor.from_bytes(steady.to_bytes())

    for predictor in steady, restored:
        predictor.learn(*examples(50, seed=1))

    assert restored.to_bytes() == steady.to_bytes()
    assert restored.examples == 100


def test_thresholds_cut_the_published_quality_and_none_is_suggested_if_it_says_nothing():
    actual = np.linspace(0, 1, 1_000)
    timid = gating(0.1 + actual / 5, actual, criteria=[])
    assert [row["min_quality"] for row in timid["thresholds"]] == [0, 0.15, 0.2, 0.25, 0.3]
    assert timid["thresholds"][2]["served"] == pytest.approx(0.5, abs=0.01)
    assert timid["thresholds"][2]["quality"] == pytest.approx(0.75, abs=0.01)
    assert (timid["predicts"], timid["suggested_min_quality"]) == (True, 0.25)

    blind = gating(np.random.default_rng(1).permutation(actual), actual, criteria=[])
    assert (blind["predicts"], blind["suggested_min_quality"]) == (False, None)


def test_own_words_never_make_a_profile_look_certain():
    predictor, (features, actual) = QualityPredictor(), examples(100)
    predictor.learn(features, actual)
    words, documents = np.array([0, 12_000, 1e6]), np.array([0, 3, 5_000])

    silent, handful, prolific = predictor.with_own_side(np.full(3, 0.2), words, documents)

    assert 0.2 == silent < handful < prolific < actual.mean()
