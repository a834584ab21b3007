"""Profile documents, made from the cached vectors."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeVar, cast

import msgspec
import numpy as np
from msgspec.structs import astuple

from tiecast.models.arrays import Array, Floats, Indices
from tiecast.models.diversity import TOP, diverse_top, strongest
from tiecast.models.model import Model
from tiecast.models.propagation.blend import blend, own_share
from tiecast.models.propagation.cached_vectors import TopLists
from tiecast.models.propagation.tracker import Tracker, Trackers
from tiecast.state.keywords.shown import read_popular_keywords, read_profile_keywords
from tiecast.state.profiles import (
    Basis,
    Interest,
    Keyword,
    Profile,
    TagInterest,
    Term,
)
from tiecast.state.redis.store import Store
from tiecast.streams.propagate.mirror import Mirror
from tiecast.streams.propagate.quality import Assessor

Entry = TypeVar("Entry", Term, TagInterest)

_DIGITS = 7
_SIDE = 5
_BASES: tuple[Basis, ...] = ("popular", "own", "inferred", "blended")


class Composer:
    def __init__(
        self, store: Store, mirror: Mirror, trackers: Trackers, model: Model, assessor: Assessor
    ) -> None:
        self._store, self._mirror, self._trackers, self._assessor = (
            store,
            mirror,
            trackers,
            assessor,
        )
        self._version, self._topics = model.version, model.topics
        topics = model.topics
        self._labels = [topics.label(topic) for topic in range(topics.size)] if topics else []
        # Composers that agree in this make the same profiles from the same vectors.
        self.wording = self._labels, topics and (topics.hidden.tolist(), topics.notes.floors)

    def profiles(self, people: Indices) -> list[Profile]:
        """Of people whose vectors are cached."""
        trackers, channel, consent = self._trackers, self._mirror.topics, self._mirror.consent
        names = self._mirror.people.named(people)
        own, inferred = channel.own.take(people), trackers.topics.cache.vectors(people)
        qualities = self._assessor.predict(people, inferred)
        wrote, reached = np.diff(own.indptr) > 0, inferred.any(axis=1)
        vectors = blend(own, channel.evidence[people], inferred)
        vectors[~(wrote | reached)] = trackers.topics.popular
        bases = wrote + 2 * reached
        declared = self._mirror.terms.own.sizes(people) > 0
        if not trackers.topics.popular.any():
            bases = np.where(declared, 1, 2 * (trackers.terms.cache.columns[people, 0] >= 0))

        shown = self._visible(vectors)
        choosers = list(consent.among(names))
        for row, person in choosers:
            hidden = consent.hidden_topics(person)
            shown[row, hidden] = inferred[row, hidden] = 0
        top = diverse_top(shown, self._assessor.similarity)
        for row, person in choosers:
            if confirmed := self._confirmed(person, vectors[row]):
                if not bases[row]:
                    bases[row], top[row] = 1, -1
                _include(confirmed, top[row], shown[row])

        terms = _own_or_inferred(trackers.terms, people, Term, self._mirror.term_names.names)
        tags = _own_or_inferred(trackers.tags, people, TagInterest, self._mirror.tag_names.names)
        for row, person in choosers:
            terms[row] = [one for one in terms[row] if not consent.hides(person, one.term)]
            tags[row] = [one for one in tags[row] if not consent.hides(person, " ".join(one.tags))]
        profiles = list(
            map(
                Profile,
                *(self._interests(shown, top), [_BASES[basis] for basis in bases.tolist()]),
                *(qualities, terms, tags, [self._version] * len(people), declared.tolist()),
            )
        )
        for profile, keywords in zip(
            profiles, read_profile_keywords(self._store, names), strict=True
        ):
            if keywords:
                profile.keywords = _unparsed(keywords)
        both = np.flatnonzero(wrote & reached)
        blended = [profiles[row] for row in both.tolist()]
        self._add_sides(blended, people[both], inferred[both], top[both])
        return profiles

    def popular(self) -> Profile:
        topics, terms, tags = (tracker.popular[None] for tracker in self._trackers)
        topics = self._visible(topics)
        return Profile(
            self._interests(topics, diverse_top(topics, self._assessor.similarity))[0],
            "popular",
            self._assessor.of_popular(),
            _lists(*strongest(terms, TOP), Term, self._mirror.term_names.names)[0],
            _lists(*strongest(tags, TOP), TagInterest, self._mirror.tag_names.names)[0],
            self._version,
            keywords=_unparsed(stored) if (stored := read_popular_keywords(self._store)) else [],
        )

    def _add_sides(
        self, profiles: list[Profile], people: Indices, inferred: Array, top: Indices
    ) -> None:
        channel = self._mirror.topics
        written = channel.own.take(people).toarray()
        sides = (
            self._interests(side, strongest(side, _SIDE)[0])
            for side in map(self._visible, (written, inferred))
        )
        shares = own_share(channel.evidence[people])[:, None]
        parts = (shares * np.take_along_axis(written, top, axis=1)).round(3).tolist()
        for profile, own_side, inferred_side, part in zip(profiles, *sides, parts, strict=True):
            profile.own, profile.inferred = own_side, inferred_side
            profile.own_parts = part[: len(profile.interests)]

    def _visible(self, vectors: Array) -> Array:
        return self._topics.visible(vectors) if self._topics else vectors

    def _confirmed(self, person: str, vector: Array) -> list[int]:
        """Of the topics that each confirmed interest could mean, the person's strongest."""
        meanings = self._mirror.consent.confirmed_topics(person)
        return list(dict.fromkeys(max(topics, key=vector.__getitem__) for topics in meanings))[:TOP]

    def _interests(self, vectors: Array, top: Indices) -> list[list[Interest]]:
        scores = np.take_along_axis(vectors, top, axis=1) if vectors.size else np.zeros(top.shape)
        scores = scores.astype(float).round(_DIGITS)
        shown = (top >= 0) & (scores > 0)
        topics = top[shown].tolist()
        labels = map(self._labels.__getitem__, topics)
        return _cut(list(map(Interest, topics, scores[shown].tolist(), labels)), shown.sum(axis=1))


def _unparsed(keywords: bytes) -> list[Keyword]:
    """The keywords stage stores finished JSON, which the encoder copies as it is."""
    return cast(list[Keyword], msgspec.Raw(keywords))


def _include(topics: list[int], top: Indices, vector: Array) -> None:
    """Put topics into one top list in place of its weakest, with at least its mean score.

    >>> top, vector = np.array([0, 1]), np.array([0.5, 0.25, 0])
    >>> _include([2], top, vector)
    >>> top, vector[top]
    (array([0, 2]), array([0.5  , 0.375]))
    """
    listed = top[top >= 0]
    vector[topics] = np.maximum(vector[topics], vector[listed].mean() if len(listed) else 1 / TOP)
    chosen = list(dict.fromkeys([*topics, *listed.tolist()]))[: len(top)]
    top[: len(chosen)] = sorted(chosen, key=lambda topic: -vector[topic])


def _own_or_inferred(
    tracker: Tracker[TopLists], people: Indices, kind: Callable[..., Entry], names: Sequence[Any]
) -> list[list[Entry]]:
    lists = _lists(tracker.cache.columns[people], tracker.cache.scores[people], kind, names)
    if not len(rows := np.flatnonzero(tracker.propagation.own.sizes(people))):
        return lists
    own = tracker.propagation.own.take(people[rows])
    sizes = np.diff(own.indptr)
    scores = own.data / np.repeat(own.sum(axis=1), sizes)
    owned = _cut(_entries(own.indices, scores, kind, names), sizes)
    for row, entries in zip(rows.tolist(), owned, strict=True):
        entries.sort(key=lambda entry: (-entry.score, astuple(entry)))
        lists[row] = entries if kind is Term else entries[:TOP]
    return lists


def _lists(
    columns: Indices, scores: Floats, kind: Callable[..., Entry], names: Sequence[Any]
) -> list[list[Entry]]:
    filled = columns >= 0
    if not filled.any():
        return [[]] * len(columns)
    return _cut(_entries(columns[filled], scores[filled], kind, names), filled.sum(axis=1))


def _entries(
    columns: Indices, scores: Floats, kind: Callable[..., Entry], names: Sequence[Any]
) -> list[Entry]:
    return list(map(kind, map(names.__getitem__, columns.tolist()), scores.round(_DIGITS).tolist()))


def _cut(entries: list[Any], sizes: Indices) -> list[list[Any]]:
    return [entries[start:end] for start, end in pairwise([0, *np.cumsum(sizes).tolist()])]
