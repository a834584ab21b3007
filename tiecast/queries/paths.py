"""The strongest path of at most three ties between one person and everyone else."""

from functools import cached_property

import numpy as np

from tiecast.models.arrays import Floats
from tiecast.models.propagation.frontier import Frontier
from tiecast.models.propagation.rows import Rows

_MOST_TIES = 3


class StrongestPaths:
    """`onward` has the rate of each tie that leads away from `start`; `back` is its transpose.

    >>> from scipy import sparse
    >>> rates = sparse.csr_array([[0, 0.5, 0.1], [0.5, 0, 0.5], [0.1, 0.5, 0]])
    >>> routes = StrongestPaths(0, Rows(rates), Rows(rates))
    >>> routes.path(2), routes.strengths
    ([0, 1, 2], array([0.  , 0.5 , 0.25]))
    """

    def __init__(self, start: int, onward: Rows, back: Rows) -> None:
        self._start, self._onward, self._back = start, onward, back
        # Row h holds the greatest product of rates over walks of exactly h ties.
        self._best = np.zeros((_MOST_TIES, len(onward)))
        self._best[0, start] = 1
        for ties in range(1, _MOST_TIES):
            self._best[ties] = self._extended(self._best[ties - 1])

    @cached_property
    def strengths(self) -> Floats:
        """Of everyone. The last step crosses the most ties, and single paths do without it."""
        return np.asarray(np.max([*self._best[1:], self._extended(self._best[-1])], axis=0))

    def path(self, end: int) -> list[int]:
        """From the start to someone whose strength is above 0."""
        path, lengths = [end], self._best
        while path[-1] != self._start:
            ties = slice(self._back.starts[path[-1]], self._back.ends[path[-1]])
            contacts = self._back.columns[ties]
            offers = lengths[:, contacts] * self._back.values[ties]
            remaining, contact = divmod(int(offers.argmax()), len(contacts))
            path.append(int(contacts[contact]))
            lengths = lengths[:remaining]
        # Where rates exceed 1, the strongest walk may pass the end and come back to it.
        return [self._start, end] if end in path[1:] else path[::-1]

    def _extended(self, best: Floats) -> Floats:
        reached = np.flatnonzero(best)
        frontier = Frontier(reached, best[reached, None]).pushed(self._onward, strongest=True)
        extended = np.zeros(len(best))
        extended[frontier.nodes] = frontier.values[:, 0]
        extended[self._start] = 0
        return extended
