"""What a published profile alone says of where an interest comes from."""

from collections.abc import Callable

from tiecast.errors import InputError
from tiecast.models.names import normalise_label
from tiecast.queries.errors import NotFoundError
from tiecast.queries.results import Explanation, Topic
from tiecast.state.profiles import Profile


def either(words: str | None, topic: int | None) -> int | str | None:
    """The subject of a command or a request, which names it in one of two ways."""
    if words and topic is not None:
        raise InputError("give either words or a topic's number")
    return words or topic


def choose_subject(
    profile: Profile, about: int | str | None, topics_of: Callable[[str], dict[int, float]]
) -> int | str:
    """The topic or term that a caller means, preferring one that the profile holds."""
    if isinstance(about, int):
        return about
    if about is None:
        if not (profile.interests or profile.terms):
            raise NotFoundError("no interests are known yet")
        has_topics = profile.interests and not (profile.basis == "popular" and profile.terms)
        return profile.interests[0].topic if has_topics else profile.terms[0].term
    words = normalise_label(about)
    if any(one.term == words for one in profile.terms):
        return words
    for interest in profile.interests:
        if words == interest.label or words in interest.label.split(", "):
            return interest.topic
    topics = topics_of(about)
    held = (one.topic for one in profile.interests if one.topic in topics)
    return next(held, next(iter(topics), words))


def outline_topic(person: str, profile: Profile, topic: Topic) -> Explanation:
    own = borrowed = 0.0
    for at, interest in enumerate(profile.interests):
        if interest.topic == topic.topic:
            own = float(profile.basis == "own")
            if profile.own_parts and interest.score:
                own = min(profile.own_parts[at] / interest.score, 1.0)
            borrowed = 1 - own
    is_popular = profile.basis == "popular"
    return Explanation(
        person=person,
        topic=topic.topic,
        label=topic.label,
        own=round(own, 6),
        popular=borrowed * is_popular,
        others=round(borrowed * (not is_popular), 6),
    )


def outline_term(person: str, profile: Profile, term: str) -> Explanation:
    held = any(one.term == term for one in profile.terms)
    is_popular = profile.basis == "popular" and not profile.declared
    return Explanation(
        person=person,
        term=term,
        label=term,
        own=float(held and profile.declared),
        popular=float(held and is_popular),
        others=float(held and not profile.declared and not is_popular),
    )
