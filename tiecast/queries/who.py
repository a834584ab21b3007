"""Who is interested in something."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tiecast.models.names import normalise_label
from tiecast.queries.ranked import best_first, read_heads
from tiecast.queries.results import Match
from tiecast.state.catalogue import MILLION, tag_subject, term_subject, who_key
from tiecast.state.store import Store

if TYPE_CHECKING:
    from tiecast.queries.neighbourhood import Reach

_DEPTH = 300


def named_subjects(words: str) -> dict[str, float]:
    """The declared terms and tags that some words may be: the whole phrase, or each word.

    >>> named_subjects(" C++ ")
    {'term:c++': 1.0, 'tag:c++': 1.0}
    """
    phrase = normalise_label(words)
    parts = phrase.split()[:8]
    labels = dict.fromkeys(parts, 0.5 / max(len(parts), 1)) | {phrase: 1.0}
    return {
        subject(label): weight
        for label, weight in labels.items()
        for subject in (term_subject, tag_subject)
    }


def find_interested(store: Store, subjects: Mapping[str, float], count: int) -> list[Match]:
    """By the weighted sum of their scores, among the `_DEPTH` or `count` best for each subject."""
    weights = {who_key(subject): weight for subject, weight in subjects.items()}
    found = best_first(read_heads(store, weights, max(_DEPTH, count)))[:count]
    return [Match(person.decode(), round(score, 6)) for person, score in found]


def find_nearest(
    store: Store, subjects: Mapping[str, float], reach: "Reach", wanted: slice
) -> list[Match]:
    """The interested, nearest first; those beyond three ties come last, by score.

    A rare subject's list is read whole. A common one's may not be, but then the asker's nearest
    people, who are looked up by name, include some who have it.
    """
    weights = {who_key(subject): weight for subject, weight in subjects.items()}
    depth = max(_DEPTH, wanted.stop)
    heads = read_heads(store, weights, depth)
    nearest = [person.encode() for person in reach.nearest(depth)]
    for head, (key, weight) in zip(heads, weights.items(), strict=True):
        if len(head) == depth and nearest:
            scores = store.redis.zmscore(store.keys.public(key), nearest)
            head |= {p: s * weight / MILLION for p, s in zip(nearest, scores, strict=True) if s}
    scored = {person.decode(): round(score, 6) for person, score in best_first(heads)}
    scored.pop(reach.person, None)
    distances = dict(zip(scored, reach.distances(list(scored)), strict=True))
    return [
        Match(person, scored[person])
        if math.isinf(distances[person])
        else Match(person, scored[person], distances[person], reach.path(person))
        for person in sorted(scored, key=distances.__getitem__)[wanted]
    ]
