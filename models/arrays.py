"""What all the array code shares: type aliases, growth, and numbers for names."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count, repeat
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Name = TypeVar("Name", bound=Hashable)

NOBODY = np.zeros(0, np.int64)


def grown(array: Array, size: int, fill: float = 0, *, spare: float = 0) -> Array:
    """The array itself if it has `size` rows, or else a copy with rows of `fill` appended.

    A table that grows often asks for `spare` rows, as a share of `size`, and so is seldom copied.

    >>> grown(np.array([7]), 2), grown(np.array([7]), 2, -1, spare=0.5)
    (array([7, 0]), array([ 7, -1, -1]))
    """
    if size <= len(array):
        return array
    longer = np.zeros((size + int(size * spare), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    if fill:
        longer[len(array) :] = fill
    return longer


def grow_in_place(table: Array, size: int) -> None:
    """Append rows of zeros to what may be gigabytes, without a copy. No view of it may exist."""
    if size > len(table):
        table.resize((size, *table.shape[1:]), refcheck=False)


def batched(array: Array, size: int) -> Iterator[Array]:
    """The array in runs of `size` rows, the last of which may be shorter."""
    return (array[start : start + size] for start in range(0, len(array), size))


class Index(Generic[Name]):
    """Numbers for names, given out in order of arrival.

    >>> index = Index(["ann"])
    >>> index.number(["bob", "ann"]), index.find(["cy", "bob"]), index.names
    (array([1, 0]), array([-1,  1]), ['ann', 'bob'])
    """

    def __init__(self, names: Iterable[Name] = ()) -> None:
        self.names = list(names)
        self.index = {name: number for number, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    def number(self, names: Sequence[Name]) -> Indices:
        """The number of each name. New names join."""
        numbers = self.find(names)
        if len(places := np.flatnonzero(numbers < 0)):
            missing = list(map(names.__getitem__, places.tolist()))
            new = dict.fromkeys(missing)
            self.index.update(zip(new, count(len(self.names))))
            self.names += new
            numbers[places] = self.find(missing)
        return numbers

    def find(self, names: Sequence[Name]) -> Indices:
        """The number of each name, or -1 for one that has not joined."""
        return np.fromiter(map(self.index.get, names, repeat(-1)), np.int64, len(names))

    def named(self, numbers: Array) -> list[Name]:
        return list(map(self.names.__getitem__, numbers.tolist()))

    def rows(self, lists: Sequence[Sequence[Name]]) -> sparse.csr_array:
        """A row of ones for each list of distinct names, in the list's order."""
        columns = self.number([name for names in lists for name in names]).astype(np.int32)
        bounds = np.cumsum([0, *map(len, lists)], dtype=np.int32)
        return sparse.csr_array((np.ones(len(columns)), columns, bounds), (len(lists), len(self)))
