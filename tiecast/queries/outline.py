"""What a published profile alone says of where an interest comes from."""

from tiecast.errors import InputError
from tiecast.models.names import normalise_label
from tiecast.queries.errors import NotFoundError
from tiecast.queries.results import Explanation, Topic
from tiecast.state.profiles import Profile
from tiecast.streams.events import MAX_NAME_LENGTH


def either(words: str | None, topic: int | None) -> int | str | None:
    """The subject of a command or a request, which names it in one of two ways."""
    if words and topic is not None:
        raise InputError("give either words or a topic's number")
    return words or topic


def strongest_subject(profile: Profile) -> int | str:
    """Their first topic, or failing that their first term or keyword."""
    if profile.interests and not (profile.basis == "popular" and profile.terms):
        return profile.interests[0].topic
    for words in (*(one.term for one in profile.terms), *(one.keyword for one in profile.keywords)):
        return words
    raise NotFoundError("no interests are known yet")


def named_subject(profile: Profile, words: str) -> int | str | None:
    """The term of a profile, or the topic's whole label, that some words spell."""
    if len(words) > MAX_NAME_LENGTH:
        return None
    words = normalise_label(words)
    if any(one.term == words for one in profile.terms):
        return words
    labelled = (one.topic for one in profile.interests if ", " in words and words == one.label)
    return next(labelled, None)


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
