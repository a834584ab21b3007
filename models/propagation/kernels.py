"""The compiled loops of propagation. Callers allocate, so that these compile quickly."""

import numpy as np
from numba import njit

from tiecast.models.arrays import Array

Matrix = tuple[Array, Array, Array, Array]  # starts, ends, columns and weights; see `Rows`


@njit(cache=True, nogil=True)
def _slot(columns: Array, low: int, high: int, wanted: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if columns[middle] == wanted:
            return middle
        if columns[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return -1


@njit(cache=True, nogil=True)
def find(
    starts: Array, ends: Array, columns: Array, rows: Array, wanted: Array, slots: Array
) -> None:
    """slots[i] = where the entry (rows[i], wanted[i]) lies, or -1."""
    for entry, row in enumerate(rows):
        slots[entry] = _slot(columns, starts[row], ends[row], wanted[entry])


@njit(cache=True, nogil=True, fastmath=True)
def push(
    matrix: Matrix,
    givers: Array,
    given: Array,
    places: Array,
    takers: Array,
    taken: Array,
    count: int,
    strongest: bool,
) -> int:
    """taken[j] += sum over givers i of matrix[i, j] * given[i], or the greatest of those terms.

    `places[j]` is j's row in `takers` and `taken`, or -1. Returns how many rows are then in use.
    """
    starts, ends, columns, weights = matrix
    # Unsigned indexes spare numba its test for negative ones.
    lanes, real = np.uint64(given.shape[1]), given.dtype.type
    for index in range(np.uint64(len(givers))):
        for slot in range(np.uint64(starts[givers[index]]), np.uint64(ends[givers[index]])):
            taker, weight = np.uint32(columns[slot]), real(weights[slot])
            is_new = places[taker] < 0
            if is_new:
                places[taker], takers[count] = count, taker
                count += 1
            place = np.uint32(places[taker])
            if is_new:
                for lane in range(lanes):
                    taken[place, lane] = weight * given[index, lane]
            elif strongest:
                for lane in range(lanes):
                    taken[place, lane] = max(taken[place, lane], weight * given[index, lane])
            else:
                for lane in range(lanes):
                    taken[place, lane] += weight * given[index, lane]
    return count


@njit(cache=True, nogil=True, fastmath=True)
def multiply(left: Matrix, right: Matrix, sums: Array, product: Matrix) -> float:
    """product = left @ right, by Gustavson's method, without negative entries. `sums` is all 0.

    The product's rows are not sorted, and it needs one spare place. The returned number only
    keeps the compiler from dropping the reads that warm the cache.
    """
    starts, ends, columns, weights = left
    right_starts, right_ends, right_columns, right_weights = right
    product_starts, product_ends, product_columns, values = product
    count, fetched = 0, 0.0
    for row in range(len(starts)):
        # Touching all the rows first lets their cache misses overlap.
        for slot in range(starts[row], ends[row]):
            first, end = right_starts[columns[slot]], right_ends[columns[slot]]
            for entry in range(first, end, 8):
                fetched += right_columns[entry] + right_weights[entry]
        product_starts[row] = count
        for slot in range(starts[row], ends[row]):
            first, end = right_starts[columns[slot]], right_ends[columns[slot]]
            for place in range(np.uint64(first), np.uint64(end)):
                column = product_columns[np.uint64(count)] = np.uint32(right_columns[place])
                before = sums[column]
                sums[column] = after = before + weights[slot] * right_weights[place]
                count += (before == 0) & (after > 0)
        product_ends[row] = count
        for slot in range(product_starts[row], count):
            values[slot], sums[product_columns[slot]] = sums[product_columns[slot]], 0
    return fetched


@njit(cache=True, nogil=True, fastmath=True)
def gather(matrix: Matrix, given: Matrix, rows: Array, taken: Array) -> int:
    """taken[rows] = (matrix @ given)[rows], from sparse to dense. Returns the terms summed."""
    starts, ends, columns, weights = matrix
    given_starts, given_ends, given_columns, values = given
    sums, terms = np.empty(taken.shape[1]), 0
    for row in rows:
        for lane in range(len(sums)):
            sums[lane] = 0
        for slot in range(starts[row], ends[row]):
            first, end, weight = (
                given_starts[columns[slot]],
                given_ends[columns[slot]],
                weights[slot],
            )
            terms += end - first
            for entry in range(np.uint64(first), np.uint64(end)):
                sums[np.uint32(given_columns[entry])] += weight * values[entry]
        for lane in range(len(sums)):
            taken[row, lane] = sums[lane]
    return terms


@njit(cache=True, nogil=True, fastmath=True)
def pull(matrix: Matrix, given: Array, rows: Array, taken: Array, places: Array) -> None:
    """taken[places] = (matrix @ given)[rows], four ties at a time so that cache misses overlap."""
    starts, ends, columns, weights = matrix
    lanes, real = given.shape[1], given.dtype.type
    for index in range(len(rows)):
        target = taken[places[index]]
        for lane in range(lanes):
            target[lane] = 0
        slot, end = starts[rows[index]], ends[rows[index]]
        while slot + 4 <= end:
            a, b = given[columns[slot]], given[columns[slot + 1]]
            c, d = given[columns[slot + 2]], given[columns[slot + 3]]
            p, q = real(weights[slot]), real(weights[slot + 1])
            r, s = real(weights[slot + 2]), real(weights[slot + 3])
            for lane in range(lanes):
                target[lane] += p * a[lane] + q * b[lane] + r * c[lane] + s * d[lane]
            slot += 4
        for rest in range(slot, end):
            a, p = given[columns[rest]], real(weights[rest])
            for lane in range(lanes):
                target[lane] += p * a[lane]


@njit(cache=True, nogil=True)
def take_marked(matrix: Matrix, rows: Array, marks: Array, found: Array) -> int:
    """Unmark the marked among the rows and their columns, and list them in `found`."""
    starts, ends, columns, _ = matrix
    count = 0
    for row in rows:
        for slot in range(starts[row] - 1, ends[row]):
            node = row if slot < starts[row] else columns[slot]
            if marks[node]:
                marks[node], found[count] = False, node
                count += 1
    return count


@njit(cache=True, nogil=True, fastmath=True)
def add_returns(inward: Matrix, outward: Array, people: Array, back: Array, totals: Array) -> None:
    """totals[i] += (Q^2)[p, p], (Q^3)[p, p] for p = people[i]. `back` is all 0.

    A triangle carries the same flow both ways round, so it is walked one way and counted twice.
    """
    starts, ends, columns, weights = inward
    for index, person in enumerate(people):
        first, end = starts[person], ends[person]
        for slot in range(first, end):
            back[columns[slot]] = outward[slot]
        for slot in range(first, end):
            contact, around = columns[slot], 0.0
            # A hub's ties are searched and not read, or it would cost its degree squared.
            if ends[contact] - starts[contact] > 32 * (slot - first):
                for other in range(first, slot):
                    tie = _slot(columns, starts[contact], ends[contact], columns[other])
                    around += weights[tie] * outward[other] if tie >= 0 else 0
            else:
                for tie in range(np.uint64(starts[contact]), np.uint64(ends[contact])):
                    if columns[tie] > contact:
                        break
                    around += weights[tie] * back[np.uint32(columns[tie])]
            totals[index, 0] += weights[slot] * outward[slot]
            totals[index, 1] += 2 * weights[slot] * around
        for slot in range(first, end):
            back[columns[slot]] = 0
