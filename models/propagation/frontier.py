"""Values spreading over a graph, at the cost of the ties that they cross."""

from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Array, Indices
from tiecast.models.propagation import kernels
from tiecast.models.propagation.rows import Rows

_CACHE_LINE = 64


class Frontier(NamedTuple):
    """Some distinct nodes, each with one value in each of several independent lanes."""

    nodes: Indices
    values: Array  # nodes x lanes
    crossed: int = 0  # ties crossed to get here, the measure of cost

    def pushed(
        self, rows: Rows, seed: "Frontier | None" = None, strongest: bool = False
    ) -> "Frontier":
        """One step on: summed at each node, or the greatest. The seed joins in, and comes first.

        >>> from scipy import sparse
        >>> rows = Rows(sparse.csr_array([[0, 0, 0.5], [0, 0, 0.25], [0, 0, 0]]))
        >>> Frontier(np.array([0, 1]), np.array([[2.0], [4.0]])).pushed(rows)
        Frontier(nodes=array([2]), values=array([[2.]]), crossed=2)
        """
        crossed = int(rows.sizes(self.nodes).sum())
        count = 0 if seed is None else len(seed.nodes)
        room = min(count + crossed, rows.width)
        nodes, values = np.empty(room, np.int64), _aligned_like(self.values, room)
        places = np.full(rows.width, -1, np.int32)
        if seed is not None:
            nodes[:count], values[:count] = seed.nodes, seed.values
            places[seed.nodes] = np.arange(count)
        given, taken = (self.nodes, self.values), (places, nodes, values)
        count = kernels.push(rows.arrays, *given, *taken, count, strongest)
        return Frontier(nodes[:count], values[:count], self.crossed + crossed)


def _aligned_like(values: Array, rows: int) -> Array:
    size = rows * values.shape[1]
    spare = np.empty(size + _CACHE_LINE, values.dtype)
    first = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[first : first + size].reshape(rows, values.shape[1])
