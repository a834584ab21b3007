"""What a word counts for: in a document, for a person, and in a question.

    use(d, t)    = (1 + ln count + 2 if in the subject) / sqrt(length of d's vector)
    weight(p, t) = (sum over p's documents of role * recency * use) ** 0.6
    score(p, q)  = activity(p) ** 0.25 * sum over t of q(t) * weight(p, t) / norm(p)

The constants were chosen together on company mail and list mail (docs/answers.md). Stored weights
depend on no count over the whole store, so that one mail moves only its own words.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_64_intdigest

from tiecast.models.arrays import Array, Floats
from tiecast.models.text.languages import stems_of

SUBJECT_WEIGHT = 2.0
# The roles. What is received is shared among the message's recipients.
WRITTEN, REPLIED, RECEIVED, CONFIRMED = 1.0, 1.75, 1.3, 20.0
# Recency is 1 / (1 + age / days): its long tail suits archives of months and of years alike.
RECENCY_DAYS, ACTIVITY_DAYS = 60.0, 20.0
SATURATION = 0.6
ACTIVITY_POWER = 0.25
# Starting many conversations is less of a sign of being the one to ask than answering is.
ACTIVITY_OF_A_FIRST_MESSAGE = 0.25
# Added to the norm, so that a handful of messages is no perfect match for anything.
NORM_FLOOR = 3.0

MOST_TERMS = 1_000  # for one person
SHOWN_KEYWORDS = 20
MOST_CORRESPONDENTS = 32

_STEPS_PER_DOUBLING, _CODE_OF_ONE = 8, 128

TermIds = NDArray[np.uint64]


def term_ids(words: Sequence[str]) -> TermIds:
    """Words and phrases as the index knows them: by a hash of their stems.

    >>> len(set(term_ids(["shadow stack", "shadow stacks"])))
    1
    """
    return ids_of([stem.encode() for stem in stems_of(words)])


def ids_of(texts: Sequence[bytes]) -> TermIds:
    return np.fromiter(map(xxh3_64_intdigest, texts), np.uint64, len(texts))


def to_codes(values: ArrayLike) -> NDArray[np.uint8]:
    """One byte on a log scale, in steps of 9%. A smaller change costs no write.

    >>> from_codes(to_codes([1, 1.02, 4]))
    array([1., 1., 4.])
    """
    steps = np.log2(np.maximum(values, 1e-30)) * _STEPS_PER_DOUBLING + _CODE_OF_ONE
    return np.asarray(np.rint(steps).clip(0, 255), np.uint8)


_VALUES = 2.0 ** ((np.arange(256) - _CODE_OF_ONE) / _STEPS_PER_DOUBLING)


def from_codes(codes: Array) -> Floats:
    return _VALUES.take(codes)


def specificity(writers: ArrayLike, all_writers: int) -> Floats:
    """ln(1 + N / n), for a term that n of N people wrote.

    Both are rounded down to powers of two, so that it seldom moves.

    >>> specificity([1, 4, 7, 1_000], all_writers=1_000).round(1)
    array([6.2, 4.9, 4.9, 0.7])
    """
    few, everyone = (np.frexp(np.maximum(count, 1))[1] for count in (writers, all_writers))
    return np.asarray(np.log1p(2.0 ** (everyone - few)))


def question_weights(documents: Array, writers: Array, all_documents: int) -> Floats:
    """How much each term tells: more if it is rare, and more if few people write it often."""
    share = np.maximum(documents, 1) / max(all_documents, 1)
    documents_per_writer = np.maximum(documents, 1) / np.maximum(writers, 1)
    rarity = 1 - np.log(np.minimum(share, 1))
    return np.asarray(rarity**2.5 * share**-0.2 * documents_per_writer**0.5)


def activity_factors(activity: Floats, idle_days: Array) -> Floats:
    """`activity` is as of each person's latest document, so that idle people cost no write."""
    return np.asarray((activity / (1 + idle_days / ACTIVITY_DAYS)) ** ACTIVITY_POWER)


def expert_factors(norms: Floats, idle_days: Array) -> Floats:
    """For a few words, how much someone has used them lately counts, not only their share."""
    return np.asarray(norms**0.6 / (1 + idle_days / RECENCY_DAYS) ** 0.3)
