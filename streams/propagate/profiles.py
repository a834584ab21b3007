"""Profile documents, made from the cached vectors."""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import astuple

from tiecast.models.arrays import Array, Floats, Indices
from tiecast.models.diversity import TOP, diverse_top, strongest
from tiecast.models.model import Model
from tiecast.models.propagation.blend import blend, own_share
from tiecast.models.propagation.cached_vectors import TopLists
from tiecast.models.propagation.tracker import Tracker, Trackers
from tiecast.state.profiles import Basis, Interest, Profile, TagInterest, Term
from tiecast.streams.propagate.mirror import Mirror
from tiecast.streams.propagate.quality import Assessor

Entry = TypeVar("Entry", Term, TagInterest)

_DIGITS = 7
_SIDE = 5
_VALUES_AT_ONCE = 1 << 20
_BASES: tuple[Basis, ...] = ("popular", "own", "inferred", "blended")


class Composer:
    def __init__(
        self, mirror: Mirror, trackers: Trackers, model: Model, assessor: Assessor
    ) -> None:
        self._mirror, self._trackers, self._assessor = mirror, trackers, assessor
        self._version = model.version
        topics = model.topics
        self._labels = [topics.label(topic) for topic in range(topics.size)] if topics else []

    def profiles(self, people: Indices) -> list[Profile]:
        step = _VALUES_AT_ONCE // (len(self._labels) + 100) + 1
        parts = (self._profiles(people[at : at + step]) for at in range(0, len(people), step))
        return list(chain.from_iterable(parts))

    def _profiles(self, people: Indices) -> list[Profile]:
        trackers, channel = self._trackers, self._mirror.topics
        own, inferred = channel.own.take(people), trackers.topics.cache.vectors[people]
        wrote, reached = np.diff(own.indptr) > 0, inferred.any(axis=1)
        vectors = blend(own, channel.evidence[people], inferred)
        vectors[~(wrote | reached)] = trackers.topics.popular
        top = diverse_top(vectors, self._assessor.similarity)
        qualities = self._assessor.predict(people, top)

        terms = _own_or_inferred(trackers.terms, people, Term, self._mirror.term_names.names)
        tags = _own_or_inferred(trackers.tags, people, TagInterest, self._mirror.tag_names.names)
        bases = wrote + 2 * reached
        declared = self._mirror.terms.masses[people] > 0
        if not trackers.topics.popular.any():
            bases = np.where(declared, 1, 2 * (trackers.terms.cache.columns[people, 0] >= 0))
        profiles = list(
            map(
                Profile,
                *(self._interests(vectors, top), [_BASES[basis] for basis in bases.tolist()]),
                *(qualities, terms, tags, [self._version] * len(people), declared.tolist()),
            )
        )

        both = np.flatnonzero(wrote & reached)
        written = own[both].toarray()
        sides = (
            self._interests(side, strongest(side, _SIDE)[0]) for side in (written, inferred[both])
        )
        shares = own_share(channel.evidence[people[both]])[:, None]
        parts = (shares * np.take_along_axis(written, top[both], axis=1)).round(3).tolist()
        for row, own_side, inferred_side, part in zip(both.tolist(), *sides, parts, strict=True):
            profile = profiles[row]
            profile.own, profile.inferred = own_side, inferred_side
            profile.own_parts = part[: len(profile.interests)]
        return profiles

    def popular(self) -> Profile:
        topics, terms, tags = (tracker.popular[None] for tracker in self._trackers)
        return Profile(
            self._interests(topics, diverse_top(topics, self._assessor.similarity))[0],
            "popular",
            self._assessor.of_popular(),
            _lists(*strongest(terms, TOP), Term, self._mirror.term_names.names)[0],
            _lists(*strongest(tags, TOP), TagInterest, self._mirror.tag_names.names)[0],
            self._version,
        )

    def _interests(self, vectors: Array, top: Indices) -> list[list[Interest]]:
        scores = np.take_along_axis(vectors, top, axis=1) if vectors.size else np.zeros(top.shape)
        scores = scores.astype(float).round(_DIGITS)
        shown = (top >= 0) & (scores > 0)
        topics = top[shown].tolist()
        labels = map(self._labels.__getitem__, topics)
        return _cut(list(map(Interest, topics, scores[shown].tolist(), labels)), shown.sum(axis=1))


def _own_or_inferred(
    tracker: Tracker[TopLists], people: Indices, kind: Callable[..., Entry], names: Sequence[Any]
) -> list[list[Entry]]:
    lists = _lists(tracker.cache.columns[people], tracker.cache.scores[people], kind, names)
    rows = np.flatnonzero(tracker.propagation.masses[people])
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
