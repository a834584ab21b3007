"""What a held-out person said may change their qualities, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from tests.quality.networks import SIMILARITY, team_network
from tiecast.evaluation.studies.held_out import assign_folds, run_round
from tiecast.evaluation.studies.regression import Regression
from tiecast.evaluation.studies.validation import Validation
from tiecast.models.own import OwnInterests
from tiecast.models.propagation.methods import both_ways
from tiecast.models.quality.observations import Observations

NETWORK = team_network(people=520)
EVERYONE = np.arange(len(NETWORK.people))
FOLDS = assign_folds(len(EVERYONE))


def reworded(network, who):
    """These people write three times as much, on other topics, and declare another term."""

    def moved(rows, factor):
        rows = rows.toarray()
        rows[who] = factor * np.roll(rows[who], 1, axis=1)
        return sparse.csr_array(rows)

    documents = network.own.documents * np.where(who, 3, 1)[:, None]
    own = OwnInterests([moved(sums, 3) for sums in network.own.sums], documents)
    return replace(network, own=own, declared=moved(network.declared, 1))


def topics_of(network):
    return Observations.of_topics(network.own, SIMILARITY)


def terms_of(network):
    return Observations.of_terms(network.declared)


def first_round(network, observe):
    return run_round(both_ways(network.sent), observe(network), EVERYONE, fold=0)


@pytest.mark.parametrize("observe", [topics_of, terms_of])
def test_held_out_words_reach_no_neighbour_weight_or_predictor(observe):
    before = first_round(NETWORK, observe)
    after = first_round(reworded(NETWORK, FOLDS == 0), observe)

    assert len(before.weights.bands) > 1, "the weights were not fitted"
    assert after.weights == before.weights
    assert np.array_equal(after.popularity.predictions.top, before.popularity.predictions.top)
    for one, other in (before.paper, after.paper), (before.diffusion, after.diffusion):
        assert np.array_equal(one.example_qualities, other.example_qualities)
        assert np.array_equal(one.predictions.top, other.predictions.top)
        assert np.array_equal(one.predictions.features, other.predictions.features)
        assert np.array_equal(one.predicted, other.predicted)
        assert one.predictions.qualities.mean() > 0.7 > 0.2 > other.predictions.qualities.mean()


@pytest.mark.parametrize("observe", [topics_of, terms_of])
def test_the_words_of_another_fold_do_reach_them(observe):
    before = first_round(NETWORK, observe)
    after = first_round(reworded(NETWORK, FOLDS == 1), observe)

    assert after.weights != before.weights
    assert not np.array_equal(after.diffusion.predictions.top, before.diffusion.predictions.top)
    assert not np.array_equal(after.diffusion.predicted, before.diffusion.predicted)


def test_held_out_words_do_not_reach_the_papers_predictor():
    def predicted(network):
        folds = Validation(topics_of(network), [first_round(network, topics_of)])
        return Regression(network, folds, None).predict()

    assert np.array_equal(predicted(reworded(NETWORK, FOLDS == 0)), predicted(NETWORK))
    assert not np.array_equal(predicted(reworded(NETWORK, FOLDS == 1)), predicted(NETWORK))
