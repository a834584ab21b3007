"""Groups of people who are tied more to each other than to the rest."""

import networkx as nx
import numpy as np
from scipy import sparse

from tiecast.models.arrays import Indices

# Louvain's method runs in pure Python, so it sees only the strongest ties of the best connected.
_CORE_PEOPLE = 3_000
_TIES_EACH = 12
_JOINING_ROUNDS = 4

UNPLACED = -1


def find_communities(weights: sparse.csr_array) -> Indices:
    """Each person's community by modularity (Blondel et al., 2008), or UNPLACED.

    People outside the core join the community to which they are most tied.

    >>> pairs = sparse.csr_array(([1.0] * 4, ([0, 1, 2, 3], [1, 0, 3, 2])), shape=(5, 5))
    >>> find_communities(pairs).tolist()
    [0, 0, 1, 1, -1]
    """
    degrees = weights.sum(axis=1)
    core = np.argsort(-degrees, kind="stable")[:_CORE_PEOPLE]
    core = core[degrees[core] > 0]
    labels = np.full(len(degrees), UNPLACED)
    if not len(core):
        return labels
    groups = nx.community.louvain_communities(_strongest_ties(weights[core][:, core]), seed=0)
    for number, members in enumerate(sorted(groups, key=min)):
        labels[core[list(members)]] = number
    for _ in range(_JOINING_ROUNDS):
        waiting = np.flatnonzero(labels == UNPLACED)
        pull = weights[waiting] @ membership(labels, len(groups))
        if not pull.nnz:
            break
        reached = np.diff(pull.indptr) > 0
        labels[waiting[reached]] = pull.argmax(axis=1)[reached]
    return labels


def membership(labels: Indices, communities: int) -> sparse.csr_array:
    """People x communities, with a one for each member."""
    members = np.flatnonzero(labels != UNPLACED)
    cells = np.ones(len(members)), (members, labels[members])
    return sparse.csr_array(cells, shape=(len(labels), communities))


def _strongest_ties(weights: sparse.csr_array) -> nx.Graph:
    graph = nx.empty_graph(weights.shape[0])
    for person in range(weights.shape[0]):
        row = slice(*weights.indptr[person : person + 2])
        others, values = weights.indices[row], weights.data[row]
        for at in np.argsort(-values, kind="stable")[:_TIES_EACH]:
            graph.add_edge(person, int(others[at]), weight=float(values[at]))
    return graph
