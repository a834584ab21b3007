"""How much a person's contacts have said, and how far they agree."""

from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Array, Floats, Indices
from tiecast.models.compiled import kernel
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
    ties, transitions = counts.take(people), propagation.transitions.inward.take(people)
    contacts = np.diff(transitions.indptr).astype(np.int64)
    owners = np.repeat(np.arange(len(people)), contacts)

    def total(values: Floats) -> Floats:
        return np.bincount(owners, values, len(people)).astype(np.float64)

    lengths, pooled = np.zeros(transitions.nnz), np.zeros(len(people))
    observed, scratch = propagation.observed, np.zeros(propagation.observed.width)
    _pool(
        transitions.indptr,
        transitions.indices,
        transitions.data,
        *observed.arrays,
        scratch,
        lengths,
        pooled,
    )
    passed = transitions.data * propagation.masses[transitions.indices]
    near, alone, aligned = total(passed), total(lengths**2), total(lengths) ** 2
    return Surroundings(
        contacts,
        sent=total(ties.data.real),
        exchanged=total(np.minimum(ties.data.real, ties.data.imag)),
        near=near,
        evidence=near / (total(transitions.data) + _TINY),
        voices=near**2 / (total(passed**2) + _TINY),
        # With one voice both sides are rounding error, which the last term outweighs.
        agreement=(pooled - alone) / (aligned - alone + 1e-4 * aligned + _TINY),
    )


@kernel()
def _pool(
    bounds: Array,
    givers: Array,
    transitions: Array,
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    scratch: Array,
    lengths: Array,
    pooled: Array,
) -> None:
    """lengths[tie] = |Q[i, k] S[k]|, and pooled[i] = |sum over k of Q[i, k] S[k]|^2, in L2."""
    for person in range(len(pooled)):
        for tie in range(bounds[person], bounds[person + 1]):
            flow, square, crossed = transitions[tie], 0.0, 0.0
            for slot in range(starts[givers[tie]], ends[givers[tie]]):
                value = flow * values[slot]
                square += value * value
                crossed += value * scratch[columns[slot]]
                scratch[columns[slot]] += value
            lengths[tie] = square**0.5
            pooled[person] += square + 2 * crossed
        for tie in range(bounds[person], bounds[person + 1]):
            for slot in range(starts[givers[tie]], ends[givers[tie]]):
                scratch[columns[slot]] = 0
