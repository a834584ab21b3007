"""The paper's 46 features of a person's three-degree ego network (Wen and Lin, section 6.1)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiecast.models.arrays import Floats, Indices, Mask
from tiecast.models.compiled import kernel
from tiecast.models.network import Network
from tiecast.models.own import BOOKMARK, FILE, MAIL
from tiecast.models.propagation.methods import Paper, both_ways
from tiecast.models.propagation.propagation import LANES, Own, Propagation

ROLES = ("employee", "manager", "executive")
ACTIVENESS = ("bookmarks", "files", "mail")
POSITION = ("in-degree", "out-degree", "betweenness", "role")
DEGREES = (1, 2, 3)
_TIES_TO_SEARCH = 4_000_000
_LEAST_SOURCES = 8


class Feature(NamedTuple):
    factor: str
    degree: int  # of separation; 0 is the person
    aggregate: str | None


FEATURES = [
    *(
        Feature(factor, degree, aggregate)
        for degree in DEGREES
        for aggregate in ("sum", "maximum")
        for factor in POSITION + ACTIVENESS
    ),
    *(Feature(factor, 0, None) for factor in POSITION),
]


def ego_features(network: Network, people: Indices, hidden: Sequence[Mask]) -> Floats:
    """Masks x people x `FEATURES`: equations 7 to 12, with each mask's people made inactive.

    Each is a sum or maximum of exp(-dist) times a factor, over the neighbours of one degree.
    They are not scaled here, because the range must come from the people trained on.
    """
    position = _position(network)
    documents = network.own.documents[:, [BOOKMARK, FILE, MAIL]]
    factors = np.hstack([position, *(documents * ~mask[:, None] for mask in hidden)])
    used = np.flatnonzero(factors.any(axis=0))
    pooled = np.zeros((len(people), len(DEGREES), 2, factors.shape[1]))
    pooled[..., used] = _pool(network.sent, people, factors.take(used, axis=1))

    fixed, *activeness = np.split(
        pooled, len(POSITION) + len(ACTIVENESS) * np.arange(len(hidden)), axis=3
    )
    neighbours = (np.concatenate((fixed, part), 3).reshape(len(people), -1) for part in activeness)
    return np.stack([np.hstack((rows, position[people])) for rows in neighbours])


def betweenness(sent: sparse.csr_array) -> Floats:
    """Equation 8, over the paths from a sample of people where the graph is large.

    >>> betweenness(sparse.csr_array([[0, 1, 0], [0, 0, 1], [0, 0, 0]]))
    array([0., 1., 0.])
    """
    import networkx

    graph = networkx.Graph(zip(*(ends.tolist() for ends in sent.nonzero()), strict=True))
    sources = max(_TIES_TO_SEARCH // max(graph.number_of_edges(), 1), _LEAST_SOURCES)
    found = networkx.betweenness_centrality(
        graph, sources if sources < len(graph) else None, seed=0
    )
    values = np.zeros(sent.shape[0])
    values[list(found)] = list(found.values())
    return values


def _position(network: Network) -> Floats:
    sent = network.sent
    ranks = [ROLES.index(role) if role else 0 for role in network.roles]
    return np.column_stack((sent.sum(axis=0), sent.sum(axis=1), betweenness(sent), ranks))


def _pool(sent: sparse.csr_array, people: Indices, factors: Floats) -> Floats:
    """People x degrees x (sum, maximum) x factors."""
    size = sent.shape[0]
    counts = both_ways(sent)
    tied = counts.astype(bool)
    propagation = Propagation.over(
        Paper(), counts, Own(sparse.csr_array((size, 1)), np.zeros(size))
    )
    pooled = np.zeros((len(people), len(DEGREES), 2, factors.shape[1]))
    for first in range(0, len(people), LANES):
        some = people[first : first + LANES]
        nodes, weights, _ = propagation.influence(some)
        degrees = np.full((size, len(some)), 3, np.int8)
        for degree, within in (2, tied[some] @ tied), (1, tied[some]):
            degrees[within.nonzero()[::-1]] = degree
        _add_up(weights, degrees[nodes], factors[nodes], pooled[first:])
    return pooled


@kernel()
def _add_up(weights: Floats, degrees: NDArray[np.int8], factors: Floats, pooled: Floats) -> None:
    """pooled[i, d] = the sum and the maximum of weights[k, i] * factors[k], over k of degree d."""
    for neighbour in range(len(weights)):
        for lane in range(weights.shape[1]):
            weight, degree = weights[neighbour, lane], degrees[neighbour, lane]
            if weight > 0:
                sums, maxima = pooled[lane, degree - 1, 0], pooled[lane, degree - 1, 1]
                for factor in range(factors.shape[1]):
                    share = weight * factors[neighbour, factor]
                    sums[factor] += share
                    maxima[factor] = max(maxima[factor], share)
