"""Where the catalogue lists a person."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tiecast.models.propagation.blend import own_share
from tiecast.state.catalogue import (
    ALIKE,
    MILLION,
    NAMES,
    Listing,
    signature,
    tag_subject,
    term_subject,
    topic_subject,
    traits_of,
    who_key,
)
from tiecast.state.display_names import address_entries
from tiecast.state.own import read_own
from tiecast.state.profiles import Profile, read_profiles
from tiecast.state.redis.store import Store
from tiecast.state.tags.topics import Tags, read_person_topics

Scores = Sequence[tuple[Any, float]]

# Those who wrote of a subject, or declared it, come before those who only know them.
_INFERRED = 0.3
_POSTS_FOR_HALF_WEIGHT = 10
# Someone is listed under their first interests of each kind, and under any other with this score.
_ALWAYS, _LEAST_SCORE = 2, 0.05


def list_people(store: Store, people: Sequence[str], topics: int, today: int) -> dict[str, Listing]:
    profiles = dict(zip(people, read_profiles(store, people), strict=True))
    found = {person: profile for person, profile in profiles.items() if profile}
    taggers = [person for person, profile in found.items() if profile.tag_topics]
    tagged = dict(zip(taggers, read_person_topics(store, taggers), strict=True))
    # With no neighbours to blend in, one word would make someone the greatest expert on it.
    alone = [person for person, profile in found.items() if profile.basis == "own"]
    shares = own_share(read_own(store, alone, topics, today).words()).tolist() if alone else []
    weights = dict(zip(alone, shares, strict=True))
    return {
        person: _listing(person, profile, weights.get(person, _INFERRED), tagged.get(person, []))
        if profile
        else {}
        for person, profile in profiles.items()
    }


def _listing(
    person: str, profile: Profile, weight: float, tagged: list[tuple[Tags, int]]
) -> Listing:
    lists = {NAMES: 0}

    def add(subject: Callable[[Any], str], scores: Scores, always: int = _ALWAYS) -> None:
        for place, (trait, score) in enumerate(scores):
            if place < always or score >= _LEAST_SCORE:
                lists[who_key(subject(trait))] = round(score * MILLION)

    if profile.basis != "popular":
        add(partial(topic_subject, profile.model), _topics(profile, weight))
    if profile.declared:
        add(term_subject, [(one.term, one.score) for one in profile.terms], len(profile.terms))
    elif profile.terms and profile.basis != "popular":
        add(term_subject, [(one.term, one.score * _INFERRED) for one in profile.terms])
    if tagged:
        add(tag_subject, _tags(tagged))
    listing = {person: lists} | address_entries(person)
    if traits := traits_of(profile):
        listing[f"{signature(traits)}:{person}"] = {ALIKE: 0}
    return listing


def _topics(profile: Profile, weight: float) -> Scores:
    if profile.own_parts:
        parts = zip(profile.interests, profile.own_parts, strict=True)
        return [(one.topic, own + (one.score - own) * _INFERRED) for one, own in parts]
    return [(one.topic, one.score * weight) for one in profile.interests]


def _tags(tagged: list[tuple[Tags, int]]) -> Scores:
    """Each tag's share of the person's own tag topics, less if those have few posts."""
    posts: Counter[str] = Counter()
    for tags, count in tagged:
        posts.update(dict.fromkeys(tags, count))
    total = sum(count for _, count in tagged) + _POSTS_FOR_HALF_WEIGHT
    return [(tag, count / total) for tag, count in posts.most_common()]
