"""The routes of the client's queries. Docstrings here are what OpenAPI shows."""

from typing import Annotated, Any

from fastapi import Query

from tiecast.client import MAX_DRAWN_TIES
from tiecast.errors import InputError
from tiecast.http.guard import API
from tiecast.http.replies import MAX_PAGE, Page, Paged, Person, Reader, Routes
from tiecast.queries.errors import NotFoundError, needing
from tiecast.queries.outline import either
from tiecast.queries.results import (
    EgoNetwork,
    Explanation,
    Lookup,
    Match,
    Recommendation,
    Tie,
    Topic,
)
from tiecast.state.status import read_status

routes = Routes(API)

LeastQuality = Annotated[
    float | None, Query(description="Below this predicted quality, give the popular profile.")
]
Words = Annotated[str | None, Query(description="A term, a tag or a few words.")]
TopicNumber = Annotated[int, Query(description="A topic's number.")]
TopicInstead = Annotated[int | None, Query(description="A topic's number, in place of words.")]


@routes.add("/lookup")
def lookup(client: Reader, person: Person, min_quality: LeastQuality = None) -> Lookup:
    """A person's profile."""
    if profile := client.person(person, min_quality=min_quality):
        return profile
    raise NotFoundError(f"not found: {person}")


@routes.add("/people")
def people(
    client: Reader,
    person: Annotated[list[str], Query(max_length=MAX_PAGE, description="Once for each person.")],
    min_quality: LeastQuality = None,
) -> list[Lookup | None]:
    """Several profiles in the order asked, with null for a stranger."""
    return client.people(person, min_quality=min_quality)


@routes.add("/popular")
def popular(client: Reader) -> Lookup:
    """The profile to use for a stranger."""
    return client.popular()


@routes.add("/names")
def names(
    client: Reader, paging: Paged, prefix: Annotated[str, Query(description="How they start.")] = ""
) -> Page[str]:
    """The names of people who have a profile, in order."""
    return paging.of(client.names, prefix)


@routes.add("/topics")
def topics(client: Reader, paging: Paged) -> Page[Topic]:
    """The topics of the current model."""
    return paging.of(client.topics)


@routes.add("/topic")
def topic(
    client: Reader,
    topic: TopicNumber,
    model: Annotated[str | None, Query(description="As a profile names it.")] = None,
) -> Topic:
    """One topic's keywords."""
    return client.topic(topic, model)


@routes.add("/ties")
def ties(client: Reader, person: Person, paging: Paged) -> Page[Tie]:
    """A person's contacts, strongest first."""
    return paging.of(client.ties, person)


@routes.add("/network")
def network(
    client: Reader,
    person: Person,
    limit: Annotated[int, Query(le=MAX_DRAWN_TIES, description="How many contacts.")] = 20,
) -> EgoNetwork:
    """A person's strongest ties, and the ties among those contacts."""
    return client.network(person, limit=limit)


@routes.add("/why")
def why(
    client: Reader, person: Person, paging: Paged, words: Words = None, topic: TopicInstead = None
) -> Explanation:
    """Where an interest comes from; by default the strongest. Paging applies to the sources."""
    return client.why(person, either(words, topic), limit=paging.limit, offset=paging.offset)


@routes.add("/who")
def who(
    client: Reader,
    paging: Paged,
    words: Words = None,
    topic: TopicInstead = None,
    near: Annotated[str | None, Query(description="Nearest to this person first.")] = None,
) -> Page[Match]:
    """Who is interested in some words or in a topic."""
    if (about := either(words, topic)) is None:
        raise InputError("give words or a topic")
    return paging.of(client.who, about, near=near)


@routes.add("/similar")
def similar(client: Reader, person: Person, paging: Paged) -> Page[Match]:
    """People with like interests."""
    return paging.of(client.similar, person)


@routes.add("/recommend")
def recommend(client: Reader, person: Person, paging: Paged) -> Page[Recommendation]:
    """Public files and bookmarked pages that a person has not seen."""
    return paging.of(client.recommend, person)


@routes.add("/items")
def items(client: Reader, topic: TopicNumber, paging: Paged) -> Page[Recommendation]:
    """The public files and bookmarked pages of a topic."""
    return paging.of(client.items, topic)


@routes.add("/status")
def status(client: Reader) -> dict[str, Any]:
    """Counts of events and people, the lag, and each stage's progress."""
    with needing("the status"):
        return read_status(client.store)
