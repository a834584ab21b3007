"""Values spreading over a graph, at the cost of the ties that they cross."""

from typing import NamedTuple

import numpy as np

from tiecast.models.propagation import kernels
from tiecast.models.propagation.methods import Floats
from tiecast.models.propagation.rows import Indices, Rows


class Front(NamedTuple):
    """Some distinct nodes, each with one value in each of several independent lanes."""

    nodes: Indices
    values: Floats  # nodes x lanes
    crossed: int = 0  # ties crossed to get here, the measure of cost

    def pushed(self, rows: Rows, seed: "Front | None" = None, strongest: bool = False) -> "Front":
        """One step on: summed at each node, or the greatest. The seed joins in, and comes first.

        >>> from scipy import sparse
        >>> rows = Rows(sparse.csr_array([[0, 0, 0.5], [0, 0, 0.25], [0, 0, 0]]))
        >>> Front(np.array([0, 1]), np.array([[2.0], [4.0]])).pushed(rows)
        Front(nodes=array([2]), values=array([[2.]]), crossed=2)
        """
        crossed = int(rows.sizes(self.nodes).sum())
        count = 0 if seed is None else len(seed.nodes)
        room = min(count + crossed, rows.width)
        nodes, values = np.empty(room, np.int64), np.empty((room, self.values.shape[1]))
        places = np.full(rows.width, -1, np.int32)
        if seed is not None:
            nodes[:count], values[:count] = seed.nodes, seed.values
            places[seed.nodes] = np.arange(count)
        given, taken = (self.nodes, self.values), (places, nodes, values)
        count = kernels.push(rows.arrays, *given, *taken, count, strongest)
        return Front(nodes[:count], values[:count], self.crossed + crossed)
