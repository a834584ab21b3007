"""The compiled loops of propagation. Callers allocate, so that these compile quickly.

A sparse matrix arrives as `starts`, `ends`, `columns` and `weights`; see `Rows`.
"""

from typing import Any

from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]


@njit(cache=True, nogil=True)
def find(
    starts: Array, ends: Array, columns: Array, rows: Array, wanted: Array, slots: Array
) -> None:
    for entry in range(len(rows)):
        low, high = starts[rows[entry]], ends[rows[entry]]
        slots[entry] = -1
        while low < high:
            middle = (low + high) // 2
            if columns[middle] == wanted[entry]:
                slots[entry] = middle
                break
            if columns[middle] < wanted[entry]:
                low = middle + 1
            else:
                high = middle


@njit(cache=True, nogil=True, fastmath=True)
def push(
    starts: Array,
    ends: Array,
    columns: Array,
    weights: Array,
    givers: Array,
    given: Array,
    places: Array,
    takers: Array,
    taken: Array,
    count: int,
    strongest: bool,
) -> int:
    """Pass each giver's lanes along their row. `places` says where each taker is in `takers`."""
    lanes = given.shape[1]
    for index in range(len(givers)):
        source = given[index]
        for slot in range(starts[givers[index]], ends[givers[index]]):
            taker, weight = columns[slot], weights[slot]
            if places[taker] < 0:
                places[taker], takers[count] = count, taker
                target = taken[count]
                count += 1
                for lane in range(lanes):
                    target[lane] = weight * source[lane]
            elif strongest:
                target = taken[places[taker]]
                for lane in range(lanes):
                    offer = weight * source[lane]
                    target[lane] = offer if offer > target[lane] else target[lane]
            else:
                target = taken[places[taker]]
                for lane in range(lanes):
                    target[lane] += weight * source[lane]
    return count


@njit(cache=True, nogil=True, fastmath=True)
def pull(bounds: Array, columns: Array, weights: Array, given: Array, taken: Array) -> None:
    """taken = matrix @ given, four ties at a time so that their cache misses overlap."""
    lanes = given.shape[1]
    for row in range(len(taken)):
        target = taken[row]
        for lane in range(lanes):
            target[lane] = 0
        slot, end = bounds[row], bounds[row + 1]
        while slot + 4 <= end:
            a, b = given[columns[slot]], given[columns[slot + 1]]
            c, d = given[columns[slot + 2]], given[columns[slot + 3]]
            p, q, r, s = weights[slot], weights[slot + 1], weights[slot + 2], weights[slot + 3]
            for lane in range(lanes):
                target[lane] += p * a[lane] + q * b[lane] + r * c[lane] + s * d[lane]
            slot += 4
        for rest in range(slot, end):
            a, p = given[columns[rest]], weights[rest]
            for lane in range(lanes):
                target[lane] += p * a[lane]


@njit(cache=True, nogil=True)
def add_triangles(
    bounds: Array, columns: Array, inward: Array, outward: Array, places: Array, totals: Array
) -> None:
    """Add to each corner the flow around each triangle, both ways. Each tie is listed once."""
    for a in range(len(totals)):
        for slot in range(bounds[a], bounds[a + 1]):
            places[columns[slot]] = slot
        for ab in range(bounds[a], bounds[a + 1]):
            b = columns[ab]
            for bc in range(bounds[b], bounds[b + 1]):
                ac = places[columns[bc]]
                if ac >= bounds[a]:
                    flow = inward[ab] * inward[bc] * outward[ac]
                    flow += outward[ab] * outward[bc] * inward[ac]
                    totals[a] += flow
                    totals[b] += flow
                    totals[columns[bc]] += flow
