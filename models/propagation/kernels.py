"""The compiled loops of propagation. Callers allocate, so that these compile quickly."""

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.compiled import kernel

Matrix = tuple[Array, Array, Array, Array]  # starts, ends, columns and weights; see `Rows`


@kernel()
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


@kernel()
def find(
    starts: Array, ends: Array, columns: Array, rows: Array, wanted: Array, slots: Array
) -> None:
    """slots[i] = where the entry (rows[i], wanted[i]) lies, or -1."""
    for entry, row in enumerate(rows):
        slots[entry] = _slot(columns, starts[row], ends[row], wanted[entry])


@kernel(fastmath=True)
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


@kernel(fastmath=True)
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


@kernel(fastmath=True)
def _weighted_sum(target: Array, given: Array, rows: Array, weights: Array) -> None:
    """target = sum over k of weights[k] * given[rows[k]], by fours so that cache misses overlap."""
    lanes, real, at = given.shape[1], given.dtype.type, 0
    for lane in range(lanes):
        target[lane] = 0
    while at + 4 <= len(rows):
        a, b, c, d = given[rows[at]], given[rows[at + 1]], given[rows[at + 2]], given[rows[at + 3]]
        p, q = real(weights[at]), real(weights[at + 1])
        r, s = real(weights[at + 2]), real(weights[at + 3])
        for lane in range(lanes):
            target[lane] += p * a[lane] + q * b[lane] + r * c[lane] + s * d[lane]
        at += 4
    for rest in range(at, len(rows)):
        a, p = given[rows[rest]], real(weights[rest])
        for lane in range(lanes):
            target[lane] += p * a[lane]


@kernel()
def pull(matrix: Matrix, given: Array, rows: Array, taken: Array) -> None:
    """taken[rows] = (matrix @ given)[rows]."""
    starts, ends, columns, weights = matrix
    for row in rows:
        ties = slice(starts[row], ends[row])
        _weighted_sum(taken[row], given, columns[ties], weights[ties])


@kernel()
def pull_from_some(matrix: Matrix, given: Array, places: Array, rows: Array, taken: Array) -> None:
    """As `pull`, where column k stands for the row places[k] of `given`, or for zeros if -1."""
    starts, ends, columns, weights = matrix
    sources, shares = np.empty(len(places), np.int32), np.empty(len(places))
    for row in rows:
        count = 0
        for slot in range(starts[row], ends[row]):
            sources[count], shares[count] = places[columns[slot]], weights[slot]
            count += sources[count] >= 0
        _weighted_sum(taken[row], given, sources[:count], shares[:count])


@kernel(fastmath=True)
def combine_steps(
    matrix: Matrix,
    tables: tuple[Array, Array, Array],
    people: Array,
    steps: Array,
    places: Array,
    returning: Array,
    noise: float,
    values: Array,
    reach: Array,
) -> None:
    """values[i] = c1 H_1[p] + c2 H_2[p] + c3 (Q H_2)[p] - returning[i] S[p], for p = people[i].

    `tables` holds S, whose row for p is places[p], H_1 and H_2, and `steps[i]` holds the c. A
    difference below `noise` times what was subtracted is 0. reach[i] is the sum of values[i].
    """
    starts, ends, columns, weights = matrix
    observed, first, second = tables
    lanes, real = values.shape[1], values.dtype.type
    for index, person in enumerate(people):
        target, ties = values[index], slice(starts[person], ends[person])
        _weighted_sum(target, second, columns[ties], weights[ties])
        one, two, three = real(steps[index, 0]), real(steps[index, 1]), real(steps[index, 2])
        near, far = first[person], second[person]
        for lane in range(lanes):
            target[lane] = one * near[lane] + two * far[lane] + three * target[lane]
        if returning[index] > 0:
            own, share, least = observed[places[person]], real(returning[index]), real(noise)
            for lane in range(lanes):
                left = target[lane] - share * own[lane]
                target[lane] = left if left > least * share * own[lane] else real(0)
        total = real(0)
        for lane in range(lanes):
            total += target[lane]
        reach[index] = total


@kernel(fastmath=True)
def sharpen(
    values: Array, totals: Array, priors: Array, popular: Array, power: float, norms: Array
) -> None:
    """With z = values[i] + priors[i] popular, whose sum is totals[i]: values[i] = z^q / |z^q|_1.

    norms[i] is z's q-norm. Dividing by the total first keeps a faint z from underflowing.
    """
    lanes, real = values.shape[1], values.dtype.type
    for index in range(len(values)):
        if totals[index] < 1e-300:
            values[index], norms[index] = 0, 0
            continue
        row, prior, scale = values[index], real(priors[index]), real(1 / totals[index])
        for lane in range(lanes):
            row[lane] = (row[lane] + prior * popular[lane]) * scale
        # Training chooses among whole powers, which cost a tenth of the general one.
        if power == 2:
            for lane in range(lanes):
                row[lane] *= row[lane]
        elif power == 3:
            for lane in range(lanes):
                row[lane] *= row[lane] * row[lane]
        elif power != 1:
            for lane in range(lanes):
                row[lane] **= real(power)
        total = real(0)
        for lane in range(lanes):
            total += row[lane]
        norms[index], scale = totals[index] * total ** (1 / power), real(1 / total)
        for lane in range(lanes):
            row[lane] *= scale


@kernel(fastmath=True)
def replace_moved(table: Array, places: Array, new: Array, limits: Array, distances: Array) -> None:
    """distances[i] = |table[places[i]] - new[i]|_1, and past limits[i] the row becomes new[i]."""
    for index in range(len(new)):
        old, row, distance = table[places[index]], new[index], np.float32(0)
        for lane in range(len(row)):
            distance += abs(old[lane] - np.float32(row[lane]))
        distances[index] = distance
        if distance > limits[index]:
            for lane in range(len(row)):
                old[lane] = row[lane]


@kernel()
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


@kernel(fastmath=True)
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
