"""Who is interested in something."""

from collections.abc import Mapping
from itertools import islice
from typing import TYPE_CHECKING

from tiecast.models.names import normalise_label
from tiecast.queries.ranked import DEEPENING, best_first, cut, read_heads, read_scores, summed
from tiecast.queries.results import Match
from tiecast.state.catalogue import tag_subject, term_subject, who_key
from tiecast.state.store import Store

if TYPE_CHECKING:
    from tiecast.queries.neighbourhood import Reach

_FIRST_DEPTH = 200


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


def find_interested(store: Store, subjects: Mapping[str, float], wanted: slice) -> list[Match]:
    """By the weighted sum of their scores."""
    found = cut(best_first(store, _weights(subjects)), wanted)
    return [Match(person.decode(), score) for person, score, _ in found]


def find_nearest(
    store: Store, subjects: Mapping[str, float], reach: "Reach", wanted: slice
) -> list[Match]:
    """The interested, nearest first; those beyond three ties come last, by score."""
    scores = _within_reach(store, _weights(subjects), reach, wanted.stop)
    near = reach.nearest_first(list(scores))
    matches = [
        Match(person, round(scores[person], 6), reach.distance(person), reach.path(person))
        for person in near[wanted]
    ]
    if len(near) < wanted.stop:
        listed = {reach.person, *near}
        everyone = (Match(p.decode(), s) for p, s, _ in best_first(store, _weights(subjects)))
        far = (match for match in everyone if match.person not in listed)
        matches += islice(far, max(wanted.start - len(near), 0), wanted.stop - len(near))
    return matches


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
            head if len(head) < depth else read_scores(store, key, weight, nearest)
            for head, (key, weight) in zip(heads, weights.items(), strict=True)
        ]
        scores = {person.decode(): score for person, score in summed(heads)}
        if len(nearest) < depth or len(scores.keys() & nearest) >= count:
            return {person: scores[person] for person in nearest if person in scores}
        depth *= DEEPENING


def _weights(subjects: Mapping[str, float]) -> dict[str, float]:
    return {who_key(subject): weight for subject, weight in subjects.items()}
