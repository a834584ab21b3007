"""How much a person's contacts have said, and how far they agree."""

from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Array, Floats, Indices
from tiecast.models.compiled import kernel
from tiecast.models.propagation.kernels import Matrix
from tiecast.models.propagation.propagation import Propagation
from tiecast.models.propagation.rows import Rows

_TINY = 1e-30


class Surroundings(NamedTuple):
    """One value a person. Each contact counts by the share that flows along their tie."""

    contacts: Indices
    sent: Floats  # messages
    exchanged: Floats  # messages that had one in return
    near: Floats  # the weight of what the contacts pass on
    evidence: Floats  # that, as a share of what they could pass on
    voices: Floats  # how many equal contacts would be as concentrated
    agreement: Floats  # the mean cosine between two different contacts


def surroundings(propagation: Propagation, counts: Rows, people: Indices) -> Surroundings:
    """`counts` holds `both_ways(sent)`. Here two contacts agree with each other:

    >>> from scipy import sparse
    >>> from tiecast.models.propagation.methods import Paper, both_ways
    >>> from tiecast.models.propagation.propagation import Own
    >>> ties = both_ways(sparse.csr_array([[0, 3, 1], [2, 0, 0], [0, 0, 0]]))
    >>> said = sparse.csr_array([[0, 1.0], [1, 0], [1, 0]])
    >>> propagation = Propagation.over(Paper(), ties, Own(said, np.ones(3)))
    >>> found = surroundings(propagation, Rows(ties), np.array([0]))
    >>> np.concatenate([found.sent, found.exchanged, found.voices, found.agreement]).round(2)
    array([4., 2., 2., 1.])
    """
    totals = np.zeros((len(people), 8))
    inward, observed = propagation.transitions.inward, propagation.observed
    ties = counts.arrays, inward.arrays
    _add_up(people, *ties, observed.arrays, propagation.masses, np.zeros(observed.width), totals)
    sent, exchanged, offered, near, squares, lengths, alone, pooled = totals.T
    return Surroundings(
        inward.sizes(people),
        sent=sent,
        exchanged=exchanged,
        near=near,
        evidence=near / (offered + _TINY),
        voices=near**2 / (squares + _TINY),
        # With one voice both sides are rounding error, which the last term outweighs.
        agreement=(pooled - alone) / (lengths**2 - alone + 1e-4 * lengths**2 + _TINY),
    )


@kernel(fastmath=True)
def _add_up(
    people: Array,
    counts: Matrix,
    inward: Matrix,
    observed: Matrix,
    masses: Array,
    scratch: Array,
    totals: Array,
) -> None:
    """Sums over each person i's contacts k, with v_k = Q[i, k] S[k]. `scratch` is all 0.

    In order: sent, min(sent, received), Q[i, k], |v_k|_1, |v_k|_1^2, |v_k|_2 and |v_k|_2^2; and
    last, |sum of v_k|_2^2. The last three stay 0 unless two contacts have something to say.
    """
    starts, ends, givers, shares = inward
    firsts, lasts, columns, values = observed
    for index, person in enumerate(people):
        total, voices = totals[index], 0
        for tie in counts[3][counts[0][person] : counts[1][person]]:
            total[0] += tie.real
            total[1] += min(tie.real, tie.imag)
        for tie in range(starts[person], ends[person]):
            passed = shares[tie] * masses[givers[tie]]
            total[2] += shares[tie]
            total[3] += passed
            total[4] += passed * passed
            voices += passed > 0
        if voices < 2:
            continue
        for tie in range(starts[person], ends[person]):
            share, square = shares[tie], 0.0
            for slot in range(np.uint64(firsts[givers[tie]]), np.uint64(lasts[givers[tie]])):
                value = share * values[slot]
                square += value * value
                scratch[np.uint32(columns[slot])] += value
            total[5] += square**0.5
            total[6] += square
        # Reading the scratch whole is quicker, unless there are far more columns than entries.
        if len(scratch) < 64 * voices:
            total[7] = (scratch * scratch).sum()
            scratch[:] = 0
            continue
        for tie in range(starts[person], ends[person]):
            for slot in range(np.uint64(firsts[givers[tie]]), np.uint64(lasts[givers[tie]])):
                column = np.uint32(columns[slot])
                total[7] += scratch[column] * scratch[column]
                scratch[column] = 0
