"""When a term from private content is common enough to give no conversation away.

`min_writers = 1` lifts both rules, for made-up data.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

MESSAGES_TO_SHOW = 3
CORRESPONDENTS_TO_SHOW = 3


def people_needed(min_writers: int) -> int:
    """How many must have written or received a term: more than one small circle has.

    >>> people_needed(4), people_needed(1)
    (10, 1)
    """
    return 1 if min_writers == 1 else 2 * min_writers + 2


def is_widely_used(writers: ArrayLike, people: ArrayLike, min_writers: int) -> NDArray[np.bool_]:
    """By how many different people wrote each term in private, and wrote or received it so."""
    return (np.asarray(writers) >= min_writers) & (np.asarray(people) >= people_needed(min_writers))


def widely_used_terms(
    counts: sparse.csr_array,
    writers: ArrayLike,
    recipients: sparse.csr_array | None,
    min_writers: int,
) -> NDArray[np.bool_]:
    """For each term, whether it is in private use well beyond one small circle.

    `counts` is private documents by terms: a public use unlocks nothing. `writers` numbers each
    document's author, and `recipients` is documents by people, in the same numbers. Where they
    are not known, only writers count as people, which is stricter.

    >>> counts = sparse.csr_array([[1, 1], [1, 1], [1, 0]])
    >>> recipients = sparse.csr_array([[0, 1, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0], [0, 0, 0, 1, 1, 1]])
    >>> widely_used_terms(counts, [0, 1, 2], recipients, min_writers=2).tolist()
    [True, False]
    """
    authors = np.asarray(writers, np.int64)
    if recipients is None:
        recipients = sparse.csr_array((len(authors), authors.max(initial=-1) + 1), dtype=np.bool_)
    places = np.arange(len(authors)), authors
    wrote = sparse.csr_array((np.ones(len(authors), np.bool_), places), recipients.shape)
    uses = sparse.csr_array(counts.T > 0)
    writer_counts = np.diff((uses @ wrote).indptr)
    # Recipients matter only where the writers are enough as writers, and too few as people.
    open_ = (writer_counts >= min_writers) & (writer_counts < people_needed(min_writers))
    people = writer_counts.copy()
    people[open_] = np.diff((uses[np.flatnonzero(open_)] @ (wrote + (recipients > 0))).indptr)
    return is_widely_used(writer_counts, people, min_writers)


def may_show(messages: ArrayLike, correspondents: ArrayLike, min_writers: int) -> NDArray[np.bool_]:
    """Whether a widely used term from private mail may be shown as one person's keyword.

    It takes several of their messages, exchanged with several different people.

    >>> may_show([9, 2, 3], [2, 5, 3], min_writers=4).tolist()
    [False, False, True]
    """
    least = (1, 0) if min_writers == 1 else (MESSAGES_TO_SHOW, CORRESPONDENTS_TO_SHOW)
    return (np.asarray(messages) >= least[0]) & (np.asarray(correspondents) >= least[1])
