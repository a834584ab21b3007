"""Folds side by side. The compiled loops and libsvm release the interpreter's lock."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

_MOST_THREADS = 4  # each holds its own copy of the graph


def side_by_side(work: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """The results, in the order of the items.

    >>> side_by_side(abs, [-2, 1])
    [2, 1]
    """
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, items))
