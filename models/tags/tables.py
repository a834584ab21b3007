"""Growing tables of integers, which hold millions of posts in a tenth of Python's space."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from tiecast.models import arrays
from tiecast.models.arrays import Array, Index
from tiecast.models.compiled import kernel
from tiecast.models.tags.ranking import name_order

NOTHING = -1


# These tables grow with most batches, so each copy leaves room for more.
grown = partial(arrays.grown, spare=0.25)


def run_starts(ordered: Array) -> Array:
    """Where each run of equal values starts."""
    starts = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts.nonzero()[0]


def runs(ordered: Array) -> Iterator[tuple[int, int, int]]:
    """Each distinct value, with where its run starts and ends."""
    starts = run_starts(ordered)
    bounds = pairwise([*starts.tolist(), len(ordered)])
    return ((value, *run) for value, run in zip(ordered[starts].tolist(), bounds, strict=True))


def sorted_union(*arrays: Array) -> Array:
    """The sorted union. Sorting beats np.unique's hashing here at every size."""
    values = np.concatenate(arrays)
    values.sort()
    return values[run_starts(values)] if len(values) > 1 else values


class OrderedIndex(Index[str]):
    """An Index that also keeps each name's `name_order`, by which equal counts are ranked.

    >>> tags = OrderedIndex()
    >>> tags.number(["b", "a", "b"]).tolist(), tags.order[1].item() == name_order("a")
    ([0, 1, 0], True)
    """

    def __init__(self) -> None:
        super().__init__()
        self.order: Array = np.zeros(0, np.int64)

    def number(self, names: Sequence[str]) -> Array:
        known = len(self)
        numbers = super().number(names).astype(np.int32)
        if len(self) > known:
            self.order = grown(self.order, len(self))
            self.order[known : len(self)] = list(map(name_order, self.names[known:]))
        return numbers


@kernel()
def slot_of(slots: Array, keys: Array, high: int, low: int) -> int:
    """The slot of a pair in an open-addressed table, or the empty slot where it would go."""
    key = high << 32 | low
    mixed = key * 0x2545F4914F6CDD1D
    slot = (mixed ^ mixed >> 32) & (len(slots) - 1)
    while slots[slot] != NOTHING and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel()
def number_pair(slots: Array, keys: Array, size: Array, high: int, low: int) -> int:
    slot = slot_of(slots, keys, high, low)
    if slots[slot] == NOTHING:
        slots[slot] = size[0]
        keys[size[0]] = high << 32 | low
        size[0] += 1
    return slots[slot]  # type: ignore[no-any-return]


@kernel()
def _number_pairs(
    slots: Array, keys: Array, size: Array, highs: Array, lows: Array, numbers: Array
) -> None:
    for i in range(len(highs)):
        numbers[i] = number_pair(slots, keys, size, np.int64(highs[i]), np.int64(lows[i]))  # type: ignore[arg-type]


class PairIndex:
    """Numbers pairs of integers as they are first seen.

    >>> PairIndex().numbers(np.int32([5, 7, 5]), np.int32([1, 1, 1])).tolist()
    [0, 1, 0]
    """

    def __init__(self) -> None:
        self.slots: Array = np.full(16, NOTHING, np.int32)
        self.keys: Array = np.zeros(0, np.int64)
        self.size: Array = np.zeros(1, np.int64)

    def __len__(self) -> int:
        return int(self.size[0])

    def numbers(self, highs: Array, lows: Array) -> Array:
        self.reserve(len(highs))
        numbers = np.empty(len(highs), np.int32)
        _number_pairs(self.slots, self.keys, self.size, highs, lows, numbers)
        return numbers

    def pairs(self, numbers: Array) -> tuple[Array, Array]:
        keys = self.keys[numbers]
        return (keys >> 32).astype(np.int32), keys.astype(np.int32)

    def reserve(self, more: int) -> None:
        needed = len(self) + more
        self.keys = grown(self.keys, needed)
        if needed * 4 > len(self.slots) * 3:
            numbers = np.arange(len(self), dtype=np.int32)
            self.slots = np.full(1 << (needed * 4 // 3).bit_length(), NOTHING, np.int32)
            self.size[0] = 0
            _number_pairs(self.slots, self.keys, self.size, *self.pairs(numbers), numbers)


@kernel()
def _link(last: Array, cells: Array, size: int, owners: Array, values: Array) -> None:
    for i in range(len(owners)):
        cells[size + i, 0] = values[i]
        cells[size + i, 1] = last[owners[i]]
        last[owners[i]] = size + i


@kernel()
def _follow(last: Array, cells: Array, owners: Array, starts: Array, values: Array) -> None:
    """Fills as much of `values` as there is room for; `starts` tells how much was needed."""
    size = 0
    for i in range(len(owners)):
        cell = last[owners[i]] if owners[i] < len(last) else NOTHING
        while cell != NOTHING:
            if size < len(values):
                values[size] = cells[cell, 0]
            size += 1
            cell = cells[cell, 1]
        starts[i + 1] = size


class LinkedLists:
    """For each owner, a list that only grows.

    >>> lists = LinkedLists()
    >>> lists.add(np.int32([0, 1, 0]), np.int32([7, 8, 9]), owners_in_all=2)
    >>> [part.tolist() for part in lists.of(np.int32([0, 1]))]
    [[0, 2, 3], [9, 7, 8]]
    """

    def __init__(self) -> None:
        self._last: Array = np.zeros(0, np.int32)
        self._cells: Array = np.zeros((0, 2), np.int32)
        self._size = 0

    def add(self, owners: Array, values: Array, owners_in_all: int) -> None:
        self._last = grown(self._last, owners_in_all, NOTHING)
        self._cells = grown(self._cells, self._size + len(values))
        _link(self._last, self._cells, self._size, owners, values)
        self._size += len(values)

    def of(self, owners: Array) -> tuple[Array, Array]:
        """Where each owner's list starts, and the lists end to end."""
        starts = np.zeros(len(owners) + 1, np.int64)
        values = np.empty(16_384 + 32 * min(len(owners), 16_384), np.int32)
        _follow(self._last, self._cells, owners, starts, values)
        if starts[-1] > len(values):
            values = np.empty(starts[-1], np.int32)
            _follow(self._last, self._cells, owners, starts, values)
        return starts, values[: starts[-1]]
