"""Who is interested in something."""

from collections.abc import Callable, Mapping
from itertools import chain, islice, starmap
from typing import TYPE_CHECKING

from tiecast.models.names import normalise_label
from tiecast.queries.errors import NotAllowedError
from tiecast.queries.ranked import (
    DEEPENING,
    MAX_RESULTS,
    best_first,
    cut,
    read_heads,
    read_scores,
    summed,
)
from tiecast.queries.results import Match
from tiecast.state.catalogue import tag_subject, term_subject, topic_subject, who_key
from tiecast.state.store import Store

if TYPE_CHECKING:
    from tiecast.queries.neighbourhood import Reach
    from tiecast.tag_client import TagClient

_FIRST_DEPTH = 200
_MOST_WORDS = 8


def subjects_of(words: str, model: str, topics: Mapping[int, float]) -> dict[str, float]:
    """The topics of some words, and the terms and tags that they may be, together or singly.

    >>> subjects_of(" C++ ", "m", {7: 0.5})
    {'term:c++': 1.0, 'tag:c++': 1.0, 'topic:m:7': 0.5}
    """
    phrase = normalise_label(words)
    parts = phrase.split()[:_MOST_WORDS]
    labels = dict.fromkeys(parts, 0.5 / max(len(parts), 1)) | {phrase: 1.0}
    named = {
        subject(label): weight
        for label, weight in labels.items()
        for subject in (term_subject, tag_subject)
    }
    return named | {topic_subject(model, topic): share for topic, share in topics.items()}


def find_interested(
    store: Store,
    subjects: Mapping[str, float],
    otherwise: Callable[[], dict[str, float]],
    reach: "Reach | None",
    wanted: slice,
) -> list[Match]:
    """By the weighted sum of their scores; with `reach`, those within it first, by distance.

    If nobody is listed under any of the subjects, `otherwise` gives people, best first.
    """
    weights = {who_key(subject): weight for subject, weight in subjects.items()}
    listed = ((person.decode(), score) for person, score, _ in best_first(store, weights))
    first = list(islice(listed, 1))
    scores = {} if first else otherwise()
    everyone = starmap(Match, chain(first, listed, scores.items()))
    if reach is None:
        return cut(everyone, wanted)
    scores = scores or _within_reach(store, weights, reach, wanted.stop)
    near = reach.nearest_first(list(scores))
    matches = [
        Match(person, round(scores[person], 6), reach.distance(person), reach.path(person))
        for person in near[wanted]
    ]
    passed = {reach.person, *near}
    far = (match for match in everyone if match.person not in passed)
    start, stop = (max(end - len(near), 0) for end in (wanted.start, wanted.stop))
    return matches + cut(far, slice(start, stop))


def find_taggers(tags: "TagClient", words: str) -> dict[str, float]:
    """Each user's share of the posts with a tag, which may be too rare to be in any topic."""
    try:
        users = tags.users(words, limit=MAX_RESULTS) if words.strip() else []
    except NotAllowedError:
        return {}
    total = sum(one.posts for one in users)
    return {one.user: round(one.posts / total, 6) for one in users}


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
