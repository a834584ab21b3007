"""The routes of the client's queries. Docstrings here are what OpenAPI shows."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Request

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
from tiecast.streams.events import Role

routes = Routes(API)

LeastQuality = Annotated[
    float | None, Query(description="Below this predicted quality, give the popular profile.")
]
People = Annotated[list[str], Query(max_length=MAX_PAGE, description="Once for each person.")]
Words = Annotated[str | None, Query(description="A term, a tag or a few words.")]
Since = Annotated[datetime | None, Query(description="ISO 8601, or epoch seconds.")]
TopicInstead = Annotated[int | None, Query(description="A topic's number, in place of words.")]


async def _may_use_ties(request: Request) -> bool:
    """Even the order of results could give ties away, so the lookup token's goes without them."""
    return not getattr(request.state, "only_looks_up", False)


MayUseTies = Annotated[bool, Depends(_may_use_ties)]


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
def topics(
    client: Reader,
    paging: Paged,
    words: Words = None,
    hidden: Annotated[bool, Query(description="Also those that an operator hid.")] = False,
) -> Page[Topic]:
    """The topics of the current model, or those with a keyword that starts with each word."""
    if words is None:
        return paging.of(client.topics, hidden=hidden)
    found = [
        topic
        for topic in client.topics(limit=MAX_RESULTS, hidden=hidden)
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


def _who_options(
    near: Annotated[str | None, Query(description="Prefer this person's contacts.")] = None,
    since: Since = None,
    role: Annotated[Role | None, Query(description="employee, manager or executive.")] = None,
    domain: Annotated[str | None, Query(description="Only addresses of this domain.")] = None,
    among: Annotated[
        list[str] | None, Query(max_length=MAX_PAGE, description="Only these; once for each.")
    ] = None,
) -> dict[str, Any]:
    return {"near": near, "since": since, "role": role, "domain": domain, "among": among}


WhoOptions = Annotated[dict[str, Any], Depends(_who_options)]


@routes.add("/who")
def who(
    client: Reader,
    paging: Paged,
    options: WhoOptions,
    words: Words = None,
    topic: TopicInstead = None,
) -> Page[Match]:
    """Who knows about some words or a topic, with the evidence."""
    if (about := either(words, topic)) is None:
        raise InputError("give words or a topic")
    return paging.of(client.who, about, **options)


@routes.add("/who", BodyFormat(str, "the text, as one JSON string", "Who can fix a gas valve?"))
def who_for_message(client: Reader, paging: Paged, options: WhoOptions, body: Body) -> Page[Match]:
    """Whom a whole message concerns. It is not stored, and no proxy logs a body."""
    return paging.of(client.who, decoded(body, str), **options)


@routes.add("/similar")
def similar(client: Reader, person: Person, paging: Paged) -> Page[Match]:
    """People with like interests."""
    return paging.of(client.similar, person)


@routes.add("/rank", BodyFormat(list[str], "an array of texts", ["Gas prices", "Golf day"]))
def rank(
    client: Reader,
    person: Person,
    body: Body,
    use_ties: MayUseTies,
    fold: Annotated[bool, Query(description="Fold near-copies into the best of them.")] = False,
) -> list[RankedText]:
    """Order your own texts for a person, or by what is popular. They are not stored."""
    return client.rank(person, decoded(body, list[str]), fold=fold, use_ties=use_ties)


@routes.add("/recommend")
def recommend(
    client: Reader,
    person: Person,
    paging: Paged,
    use_ties: MayUseTies,
    since: Since = None,
    kind: Annotated[
        Literal["page", "file", "thread"] | None, Query(description="page, file or thread.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Query(max_length=MAX_PAGE, description="An address; once for each.")
    ] = None,
) -> Page[Recommendation]:
    """Public pages, files and threads that a person has not seen, each with its reasons."""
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
