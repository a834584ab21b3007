"""The routes of the client's queries. Docstrings here are what OpenAPI shows."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Query, Request

from tiecast.client import MAX_DRAWN_TIES
from tiecast.errors import InputError
from tiecast.http.guard import API
from tiecast.http.replies import (
    MAX_PAGE,
    Body,
    BodyFormat,
    Page,
    Paged,
    Person,
    Reader,
    Routes,
    TopicNumber,
    decoded,
)
from tiecast.queries.controls import NamedPerson
from tiecast.queries.errors import NotFoundError, needing
from tiecast.queries.outline import either
from tiecast.queries.ranked import MAX_RESULTS
from tiecast.queries.results import (
    EgoNetwork,
    Explanation,
    Lookup,
    Match,
    RankedText,
    Recommendation,
    Tie,
    Topic,
)
from tiecast.state.status import read_status

routes = Routes(API)

LeastQuality = Annotated[
    float | None, Query(description="Below this predicted quality, give the popular profile.")
]
People = Annotated[list[str], Query(max_length=MAX_PAGE, description="Once for each person.")]
Words = Annotated[str | None, Query(description="A term, a tag or a few words.")]
Since = Annotated[datetime | None, Query(description="ISO 8601, or epoch seconds.")]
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
    person: People,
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


@routes.add("/search")
def search_people(
    client: Reader,
    text: Annotated[str, Query(description="The starts of any words of a name or an address.")],
    paging: Paged,
) -> Page[NamedPerson]:
    """People by name, the best match first."""
    return paging.of(client.search_people, text)


@routes.add("/display-names")
def display_names(client: Reader, person: People) -> list[str | None]:
    """The display names of people as results name them, with null for who has none."""
    return client.display_names(person)


@routes.add("/topics")
def topics(client: Reader, paging: Paged, words: Words = None) -> Page[Topic]:
    """The topics of the current model, or those with a keyword that starts with each word."""
    if words is None:
        return paging.of(client.topics)
    found = [
        topic
        for topic in client.topics(limit=MAX_RESULTS)
        for own in [" ".join([topic.label, *topic.keywords]).lower().split()]
        if all(any(one.startswith(word) for one in own) for word in words.lower().split())
    ]
    return paging.of(lambda limit, offset: found[offset : offset + limit])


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


@routes.add("/rank", BodyFormat(list[str], "an array of texts", ["Gas prices", "Golf day"]))
def rank(client: Reader, person: Person, body: Body) -> list[RankedText]:
    """Order your own texts for a person. They are not stored."""
    return client.rank(person, decoded(body, list[str]))


@routes.add("/recommend")
def recommend(
    request: Request,
    client: Reader,
    person: Person,
    paging: Paged,
    since: Since = None,
    kind: Annotated[
        Literal["page", "file", "thread"] | None, Query(description="page, file or thread.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Query(max_length=MAX_PAGE, description="An address; once for each.")
    ] = None,
) -> Page[Recommendation]:
    """Public pages, files and threads that a person has not seen, each with its reasons."""
    # Even the order of the results could give ties away.
    use_ties = not getattr(request.state, "only_looks_up", False)
    options = {"since": since, "kind": kind, "exclude": exclude or (), "use_ties": use_ties}
    return paging.of(client.recommend, person, **options)


@routes.add("/items")
def items(client: Reader, topic: TopicNumber, paging: Paged) -> Page[Recommendation]:
    """The public files and bookmarked pages of a topic."""
    return paging.of(client.items, topic)


@routes.add("/status")
def status(client: Reader) -> dict[str, Any]:
    """Counts of events and people, the lag, and each stage's progress."""
    with needing("the status"):
        return read_status(client.store)
