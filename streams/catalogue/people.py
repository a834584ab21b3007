"""Where the catalogue lists a person."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tiecast.models.privacy.interests import covers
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
from tiecast.state.preferences import read_preferences
from tiecast.state.profiles import Profile, read_profiles
from tiecast.state.redis.store import Store
from tiecast.state.tags.topics import Tags, read_person_topics
from tiecast.streams.identity import read_sensitive_terms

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
    choices = dict(zip(found, read_preferences(store, list(found)), strict=True))
    has_words = tagged or any(profile.declared for profile in found.values())
    sensitive = read_sensitive_terms(store) if has_words else None

    def listing(person: str, profile: Profile) -> Listing:
        def is_barred(word: str) -> bool:
            is_sensitive = sensitive is not None and sensitive.is_sensitive(word)
            return is_sensitive or covers(choices[person].hidden, word)

        by_name = {person: {NAMES: 0}} | address_entries(person)
        if not choices[person].findable:
            return by_name
        weight = weights.get(person, _INFERRED)
        return by_name | _listing(person, profile, weight, tagged.get(person, []), is_barred)

    return {person: listing(person, one) if one else {} for person, one in profiles.items()}


def _listing(
    person: str,
    profile: Profile,
    weight: float,
    tagged: list[tuple[Tags, int]],
    is_barred: Callable[[str], bool],
) -> Listing:
    lists = {NAMES: 0}

    def add(subject: Callable[[Any], str], scores: Scores, always: int = _ALWAYS) -> None:
        for place, (trait, score) in enumerate(scores):
            if place < always or score >= _LEAST_SCORE:
                lists[who_key(subject(trait))] = round(score * MILLION)

    if profile.basis != "popular":
        add(partial(topic_subject, profile.model), _topics(profile, weight))
    if profile.declared:
        terms = [(one.term, one.score) for one in profile.terms if not is_barred(one.term)]
        add(term_subject, terms, len(terms))
    elif profile.terms and profile.basis != "popular":
        add(term_subject, [(one.term, one.score * _INFERRED) for one in profile.terms])
    if tagged:
        add(tag_subject, [one for one in _tags(tagged) if not is_barred(one[0])])
    listing = {person: lists}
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
