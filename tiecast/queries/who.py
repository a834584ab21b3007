"""Who is interested in something."""

import heapq
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tiecast.queries.ranked import DEEPENING, best_first, cut, read_heads, summed, weighted
from tiecast.queries.results import Match
from tiecast.state.catalogue import who_key
from tiecast.state.published import read_scores
from tiecast.state.redis.store import Store

if TYPE_CHECKING:
    from tiecast.queries.neighbourhood import Reach

_FIRST_DEPTH = 200


def find_interested(
    store: Store,
    subjects: Mapping[str, float],
    taggers: Mapping[str, float],
    reach: "Reach | None",
    wanted: slice,
) -> list[Match]:
    """By the weighted sum of their scores; with `reach`, those within it first, by distance.

    `taggers` used the very words, so each scores 1 more than their share.
    """
    weights = {who_key(subject): weight for subject, weight in subjects.items()}
    scores = {person: 1 + share for person, share in taggers.items()}
    first = [
        Match(one, round(scores[one], 6)) for one in sorted(scores, key=lambda one: -scores[one])
    ]
    listed = (Match(person.decode(), score) for person, score, _ in best_first(store, weights))
    others = (match for match in listed if match.person not in taggers)
    everyone = heapq.merge(first, others, key=lambda match: -match.score)
    if reach is None:
        return cut(everyone, wanted)
    scores = _within_reach(store, weights, reach, wanted.stop) | scores
    near = reach.nearest_first(list(scores))
    matches = [
        Match(person, round(scores[person], 6), reach.distance(person), reach.path(person))
        for person in near[wanted]
    ]
    passed = {reach.person, *near}
    far = (match for match in everyone if match.person not in passed)
    start, stop = (max(end - len(near), 0) for end in (wanted.start, wanted.stop))
    return matches + cut(far, slice(start, stop))


def _within_reach(
    store: Store, weights: Mapping[str, float], reach: "Reach", count: int
) -> dict[str, float]:
    """The scores of some people, among whom are the `count` nearest who have one.

    A rare subject's list is read whole. For a common one, the nearest are looked up by name.
    """
    depth = _FIRST_DEPTH
    while True:
        heads = read_heads(store, weights, depth)
        if all(len(head) < depth for head in heads):
            return {person.decode(): score for person, score in summed(heads)}
        nearest = reach.nearest(depth)
        heads = [
            head if len(head) < depth else weighted(read_scores(store, key, nearest), weight)
            for head, (key, weight) in zip(heads, weights.items(), strict=True)
        ]
        scores = {person.decode(): score for person, score in summed(heads)}
        if len(nearest) < depth or len(scores.keys() & nearest) >= count:
            return {person: scores[person] for person in nearest if person in scores}
        depth *= DEEPENING
