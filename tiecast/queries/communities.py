"""The map of the organisation: its communities, what each is about, and how they connect."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tiecast.models.communities import find_communities, membership
from tiecast.queries.errors import NotFoundError, needing
from tiecast.queries.lookups import all_topics
from tiecast.queries.ranked import cut, page
from tiecast.state.changelog import read_log_end
from tiecast.state.network import read_sent_matrix
from tiecast.state.people import read_people, slices
from tiecast.state.preferences import read_preferences
from tiecast.state.profiles import Profile, read_profiles
from tiecast.state.redis.store import Store
from tiecast.state.tallies import read_today

# Below these, a group, a subject or a link would point at particular people.
_FEWEST_MEMBERS = 10
_FEWEST_SHARING = 3
_MOST_COMMUNITIES = 100
_PROFILES_READ = 100  # of each community, the best connected
_SUBJECTS = 5
_IDLE_SHARE = 30  # the map is kept this many times as long as it took to make


class Subject(Struct, frozen=True):
    """A topic, or in a store without topics a term."""

    label: str
    topic: int | None


class CommunityLink(Struct, frozen=True):
    community: int
    ties: int


class Community(Struct, frozen=True):
    """Numbered by size. `person`, its best connected member, finds it again once that changes."""

    community: int
    size: int
    person: str
    subjects: list[Subject]
    links: list[CommunityLink]


class _Group(NamedTuple):
    members: list[str]  # the best connected first
    links: list[CommunityLink]


class CommunityClient:
    """Groups are found from all ties, now and then. Who is shown is decided at each question."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._groups: list[_Group] = []
        self._position: object = None
        self._kept_until = 0.0

    def all(self) -> list[Community]:
        """The hundred largest."""
        groups = self._current()
        heads = [list(self._listed(group.members[:_PROFILES_READ])) for group in groups]
        profiles = [[profile for _, profile in head] for head in heads]
        models = {profile.model for some in profiles for profile in some}
        topics = [topic for model in models for topic in all_topics(self._store, model)]
        generic = {Subject(topic.label, topic.topic) for topic in topics if topic.generic}
        subjects = _distinctive(profiles, generic, self._least(_FEWEST_SHARING))
        return [
            Community(at + 1, len(group.members), heads[at][0][0], subjects[at], group.links)
            for at, group in enumerate(groups)
            if heads[at]
        ]

    def of(self, person: str) -> Community:
        """The community of someone, given by their stored name."""
        members = self._group_of(person).members
        for community in self.all():
            if community.person in members:
                return community
        raise NotFoundError(f"not found: a community of {person}")

    def members(self, person: str, *, limit: int = 10, offset: int = 0) -> list[str]:
        """The people of someone's community, the best connected first."""
        listed = self._listed(self._group_of(person).members)
        return [member for member, _ in cut(listed, page(limit, offset))]

    def _group_of(self, person: str) -> _Group:
        for group in self._current():
            if person in group.members and any(self._listed([person])):
                return group
        raise NotFoundError(f"not found: a community of {person}")

    def _listed(self, people: Sequence[str]) -> Iterator[tuple[str, Profile]]:
        """Those who are not forgotten, and have not chosen to stay out."""
        for some in slices(people, _PROFILES_READ):
            found = read_profiles(self._store, some), read_preferences(self._store, some)
            for person, profile, preferences in zip(some, *found, strict=True):
                if profile and preferences.findable:
                    yield person, profile

    def _least(self, threshold: int) -> int:
        return threshold if self._store.settings.min_writers > 1 else 1

    def _current(self) -> list[_Group]:
        with self._lock, needing("ties"):
            started, position = time.monotonic(), read_log_end(self._store)
            if position != self._position and started >= self._kept_until:
                self._store.refresh()
                self._groups, self._position = self._find_groups(), position
                self._kept_until = started + _IDLE_SHARE * (time.monotonic() - started)
            return self._groups

    def _find_groups(self) -> list[_Group]:
        people = read_people(self._store)
        sent = read_sent_matrix(self._store, people, read_today(self._store))
        weights = (sent + sent.T).log1p().tocsr()
        labels = find_communities(weights)
        belongs = membership(labels, int(labels.max(initial=0)) + 1)
        sizes = belongs.sum(axis=0)
        shown = np.argsort(-sizes, kind="stable")[:_MOST_COMMUNITIES]
        shown = shown[sizes[shown] >= self._least(_FEWEST_MEMBERS)]
        between = (belongs[:, shown].T @ weights.sign() @ belongs[:, shown]).toarray()
        np.fill_diagonal(between, 0)
        between[between < self._least(_FEWEST_SHARING)] = 0
        ranked = np.argsort(-weights.sum(axis=1), kind="stable")
        return [
            _Group([people[at] for at in ranked[labels[ranked] == label]], _links(ties))
            for label, ties in zip(shown, between, strict=True)
        ]


def _links(ties: np.ndarray) -> list[CommunityLink]:
    strongest = np.argsort(-ties, kind="stable").tolist()
    return [CommunityLink(other + 1, int(ties[other])) for other in strongest if ties[other]]


def _distinctive(
    communities: list[list[Profile]], generic: set[Subject], fewest: int
) -> list[list[Subject]]:
    """By how far a community's mean interest exceeds half of all communities' mean."""
    means: list[Counter[Subject]] = []
    overall: Counter[Subject] = Counter()
    for profiles in communities:
        scores = [pair for profile in profiles for pair in _subjects(profile)]
        sharing = Counter(subject for subject, _ in scores)
        mean: dict[Subject, float] = {}
        for subject, score in scores:
            if sharing[subject] >= fewest and subject not in generic:
                mean[subject] = mean.get(subject, 0) + score / len(profiles)
        means.append(Counter(mean))
        overall.update({one: score / len(communities) / 2 for one, score in mean.items()})
    return [[subject for subject, _ in (mean - overall).most_common(_SUBJECTS)] for mean in means]


def _subjects(profile: Profile) -> Iterator[tuple[Subject, float]]:
    if profile.basis != "popular":
        yield from ((Subject(one.label, one.topic), one.score) for one in profile.interests)
    if not profile.interests:
        yield from ((Subject(one.term, None), one.score) for one in profile.terms)
