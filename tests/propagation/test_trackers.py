"""The trackers alone, on graphs large and lopsided enough to take every path through them."""

import numpy as np
import pytest
from scipy import sparse

from tests.propagation import reference
from tests.propagation.checks import least_distance
from tests.propagation.scenario import LEARNED
from tiecast.models.propagation.methods import both_ways, method_named
from tiecast.models.propagation.propagation import Own, Propagation
from tiecast.models.propagation.tracker import Trackers


def settled(method, sent, own, evidence, tolerance=0.02):
    counts, own = both_ways(sparse.csr_array(sent)), sparse.csr_array(own)
    channels = [
        Propagation.over(method_named(method, weights), counts, Own(own, evidence))
        for weights in (LEARNED.topics, LEARNED.terms, LEARNED.terms)
    ]
    trackers = Trackers.of(*channels, tolerance=tolerance)
    for tracker in trackers:
        tracker.update(np.arange(len(sent)), wanted=np.ones(len(sent), bool))
    return trackers


def exact(method, sent, own, evidence, weights):
    pairs = {(u, v): sent[u, v] for u, v in zip(*sent.nonzero(), strict=True)}
    return reference.infer(method, list(range(len(sent))), pairs, own, evidence, weights)[0]


@pytest.mark.parametrize("tolerance", [0, 0.02])
def test_hubs_that_share_their_contacts_give_everyone_the_exact_vector(tolerance):
    random = np.random.default_rng(0)
    sent = (random.random((400, 400)) < 0.003) * random.integers(1, 50, (400, 400))
    sent[:3] += random.random((3, 400)) < 0.9
    np.fill_diagonal(sent, 0)
    own = random.random((400, 30)) * (random.random((400, 30)) < 0.2)
    own = reference.normalised(own * (random.random((400, 1)) < 0.4))
    evidence = 100 * own.sum(axis=1)
    trackers = settled("diffusion", sent, own, evidence, tolerance)

    topics = exact("diffusion", sent, own, evidence, LEARNED.topics)
    assert np.abs(trackers.topics.cache.vectors(np.arange(400)) - topics).sum(axis=1).max() < 1e-5
    terms, cache = exact("diffusion", sent, own, evidence, LEARNED.terms), trackers.terms.cache
    for person in np.flatnonzero(evidence == 0):
        shown = dict(zip(cache.columns[person], cache.scores[person], strict=True))
        assert least_distance(shown, terms[person]) < 1e-9


@pytest.mark.parametrize("faint", [1e-3, 1e-8, 1e-60])
def test_a_faint_contact_is_not_lost_in_the_rounding_of_ones_own_words(faint):
    sent, own = np.array([[0, 9, 9], [0, 0, 9], [0, 0, 0]]), np.array([[0.5, 0.5], [1, 0], [0, 0]])
    for evidence in np.array([1e4, faint, 0]), np.array([faint, faint, 0]):
        cache = settled("diffusion", sent, own, evidence).topics.cache.vectors(np.arange(3))
        assert cache == pytest.approx(exact("diffusion", sent, own, evidence, LEARNED.topics), 1e-3)
