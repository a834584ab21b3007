from dataclasses import replace

import numpy as np
from scipy import sparse

from tests.quality.networks import SIMILARITY, TEAMS, team_network
from tiecast.models.fitting import fit_weights
from tiecast.models.propagation.batch import infer
from tiecast.models.propagation.methods import Diffusion, both_ways
from tiecast.models.propagation.weights import Weights
from tiecast.models.quality.observations import Observations


def precision(network, weights):
    terms = Observations.of_terms(network.declared)
    inferred = infer(terms.propagation(Diffusion(weights.terms), both_ways(network.sent)))
    return terms.truth_of(np.arange(len(inferred))).qualities(terms.measure.top(inferred)).mean()


def test_where_friends_say_nothing_the_weights_turn_to_popularity():
    def strangers(seed):
        random = np.random.default_rng(seed)
        terms = random.choice(TEAMS, 600, p=[0.4, 0.25, 0.2, 0.15])
        declared = sparse.csr_array(np.eye(TEAMS)[terms])
        return replace(team_network(600, seed=seed), declared=declared)

    fitted, unseen = fit_weights(strangers(0)), strangers(1)

    popularity = unseen.declared.mean(axis=0).max()
    assert precision(unseen, fitted) > popularity - 0.01 > precision(unseen, Weights())


def test_where_opposites_meet_the_weights_turn_to_the_second_step():
    def opposites(seed):
        network = team_network(400, loyalty=1, seed=seed)
        return replace(network, sent=network.sent[:, np.arange(400) ^ 1])

    fitted, unseen = fit_weights(opposites(0)), opposites(1)

    assert precision(unseen, fitted) > 0.95
    assert precision(unseen, Weights()) < 0.05


def test_the_same_network_gives_the_same_weights():
    fitted = fit_weights(team_network(), SIMILARITY)

    assert fitted == fit_weights(team_network(), SIMILARITY)
    assert fitted.topics != Weights().topics
    assert fitted.terms != Weights().terms


def test_a_handful_of_people_leave_the_defaults():
    assert fit_weights(team_network(people=36), SIMILARITY) == Weights()
