"""Numbers for names, given out in order of arrival."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

import numpy as np
from scipy import sparse

from tiecast.models.propagation.rows import Indices

Name = TypeVar("Name", bound=Hashable)


class Index(Generic[Name]):
    """
    >>> index = Index(["ann"])
    >>> index.number(["bob", "ann"]), index.names
    (array([1, 0]), ['ann', 'bob'])
    """

    def __init__(self, names: Iterable[Name] = ()) -> None:
        self.names = list(names)
        self.index = {name: number for number, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    def number(self, names: Sequence[Name]) -> Indices:
        """The number of each name. New names join."""
        try:
            return np.fromiter(map(self.index.__getitem__, names), np.int64, len(names))
        except KeyError:
            for name in names:
                if self.index.setdefault(name, len(self.names)) == len(self.names):
                    self.names.append(name)
            return self.number(names)

    def rows(self, lists: Sequence[Sequence[Name]]) -> sparse.csr_array:
        """A row of ones for each list of distinct names, in the list's order."""
        columns = self.number([name for names in lists for name in names]).astype(np.int32)
        bounds = np.cumsum([0, *map(len, lists)], dtype=np.int32)
        return sparse.csr_array((np.ones(len(columns)), columns, bounds), (len(lists), len(self)))
