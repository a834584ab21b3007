import itertools
import math

import networkx
import numpy as np
import pytest

from tests.quality.networks import team_network
from tiecast.models.quality.ego_features import FEATURES, ROLES, ego_features


def by_the_paper(network, person, hidden):
    """Equations 3 to 12, one path at a time."""
    sent = network.sent.toarray()
    counts = sent + sent.T
    graph = networkx.Graph(counts)
    logarithms = np.log(np.maximum(counts, 10)) * (counts > 0)
    strength = logarithms / logarithms.max(axis=1, keepdims=True)
    mail, bookmarks, files = (network.own.documents * ~hidden[:, None]).T
    factors = {"mail": mail, "bookmarks": bookmarks, "files": files} | {
        "in-degree": sent.sum(axis=0),
        "out-degree": sent.sum(axis=1),
        "betweenness": networkx.betweenness_centrality(graph),
        "role": [ROLES.index(role) for role in network.roles],
    }
    degrees = networkx.single_source_shortest_path_length(graph, person, cutoff=3)
    weights = {
        other: max(
            math.exp(-sum(1 / strength[tie] for tie in itertools.pairwise(path)))
            for path in networkx.all_simple_paths(graph, other, person, cutoff=3)
        )
        for other in degrees
        if other != person
    }
    for factor, degree, aggregate in FEATURES:
        shares = [weights[one] * factors[factor][one] for one in weights if degrees[one] == degree]
        pooled = {"sum": sum(shares), "maximum": max(shares, default=0)}
        yield pooled[aggregate] if degree else factors[factor][person]


def test_the_46_features_follow_the_papers_equations():
    network = team_network(people=60)
    network.own.documents[:, 1:] = np.random.default_rng(0).integers(9, size=(60, 2))
    masks = [np.zeros(60, bool), np.arange(60) % 3 == 0]

    features = ego_features(network, np.arange(60), masks)

    assert features.shape == (2, 60, 46)
    for (number, mask), person in itertools.product(enumerate(masks), (0, 7, 59)):
        assert features[number, person] == pytest.approx(list(by_the_paper(network, person, mask)))
