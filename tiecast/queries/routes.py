"""The strongest path of at most three ties between one person and everyone else."""

import numpy as np

from tiecast.models.propagation.front import Front
from tiecast.models.propagation.rows import Rows

_MOST_TIES = 3


class Routes:
    """`onward` has the rate of each tie that leads away from `start`; `back` is its transpose.

    >>> from scipy import sparse
    >>> rates = sparse.csr_array([[0, 0.5, 0.1], [0.5, 0, 0.5], [0.1, 0.5, 0]])
    >>> routes = Routes(0, Rows(rates), Rows(rates))
    >>> routes.path(2), routes.strengths
    ([0, 1, 2], array([0.  , 0.5 , 0.25]))
    """

    def __init__(self, start: int, onward: Rows, back: Rows) -> None:
        self._start, self._back = start, back
        # Row h holds the greatest product of rates over walks of exactly h + 1 ties.
        self._best = np.zeros((_MOST_TIES, len(onward)))
        front = Front(np.array([start]), np.ones((1, 1)))
        for best in self._best:
            front = front.pushed(onward, strongest=True)
            front.values[front.nodes == start] = 0
            best[front.nodes] = front.values[:, 0]
        self.strengths = self._best.max(axis=0)

    def path(self, end: int) -> list[int]:
        """From the start to someone whose strength is above 0."""
        path, back = [end], self._back
        for best in self._best[: self._best[:, end].argmax()][::-1]:
            ties = slice(back.starts[path[-1]], back.ends[path[-1]])
            contacts = back.columns[ties]
            path.append(int(contacts[(best[contacts] * back.values[ties]).argmax()]))
        return [self._start, *reversed(path)]
