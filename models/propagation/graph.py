"""The counts of all ties, changed at the cost of the people concerned."""

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Floats, Indices
from tiecast.models.propagation.rows import Rows


def set_sent(
    counts: Rows, senders: Indices, recipients: Indices, sent: Floats
) -> tuple[Indices, sparse.csr_array]:
    """Set the counts of distinct directed pairs. Returns who changed, and all their ties.

    >>> from tiecast.models.propagation.methods import both_ways
    >>> counts = Rows(both_ways(sparse.csr_array([[0, 2, 0], [0, 0, 0], [0, 0, 0]])))
    >>> people, ties = set_sent(counts, np.array([1]), np.array([2]), np.array([5.0]))
    >>> people, ties.toarray()[0]
    (array([1, 2]), array([0.+2.j, 0.+0.j, 5.+0.j]))
    """
    slots = counts.find(senders, recipients)
    added = sent.astype(np.complex128)
    added[slots >= 0] -= counts.values[slots[slots >= 0]].real
    senders, recipients, added = senders[added != 0], recipients[added != 0], added[added != 0]
    people, rows = np.unique(np.concatenate((senders, recipients)), return_inverse=True)
    entries = np.concatenate((added, 1j * added)), (rows, np.concatenate((recipients, senders)))
    ties = counts.take(people) + sparse.csr_array(entries, shape=(len(people), counts.width))
    counts.put(people, ties)
    return people, ties
