"""The routes that give an overview: the map, examples to start from, and the latest changes."""

from msgspec import Struct

from tiecast.http.guard import API
from tiecast.http.replies import Page, Paged, Person, Reader, Routes
from tiecast.queries.communities import Community
from tiecast.queries.controls import NamedPerson
from tiecast.queries.errors import needing
from tiecast.state.changelog import read_latest_profiles
from tiecast.state.profiles import Basis

routes = Routes(API)

_EXAMPLES = 8
_LATEST = 8


class Examples(Struct):
    people: list[str]
    subjects: list[str]
    tags: list[str]
    url: str | None


class Changed(Struct):
    """`label` is the person's strongest interest."""

    person: str
    basis: Basis
    label: str | None


@routes.add("/communities")
def communities(client: Reader) -> list[Community]:
    """The organisation's communities, the largest first: their subjects and their links."""
    return client.communities.all()


@routes.add("/community")
def community(client: Reader, person: Person) -> Community:
    """A person's community."""
    return client.communities.of(client.stored_name(person))


@routes.add("/members")
def members(client: Reader, person: Person, paging: Paged) -> Page[NamedPerson]:
    """The people of a person's community, the best connected first."""
    page = paging.of(client.communities.members, client.stored_name(person))
    return Page(list(map(NamedPerson, page.items, client.display_names(page.items))), page.next)


@routes.add("/examples")
def examples(client: Reader) -> Examples:
    """Some people, subjects and tags of this store, to try the other routes with."""
    if not (people := client.names(limit=_EXAMPLES)):
        return Examples([], [], [], None)
    popular = client.popular()
    topics = [client.topic(one.topic, popular.model) for one in popular.interests[:_EXAMPLES]]
    subjects = [topic.label.partition(",")[0] for topic in topics if not topic.generic]
    subjects += [one.term for one in popular.terms]
    known = [one.person for topic in topics for one in client.who(topic.topic, limit=1)]
    tags = [one.tag for one in client.tags.popular(limit=_EXAMPLES)]
    urls = [
        one.url for topic in client.tags.topics(limit=1) for one in client.tags.urls(topic.tags)
    ]
    return Examples(_first(known + people), _first(subjects), tags, urls[0] if urls else None)


@routes.add("/changed")
def changed(client: Reader) -> list[Changed]:
    """The people whose profiles were replaced last, the latest first."""
    with needing("the change log"):
        people = read_latest_profiles(client.store, _LATEST)
    return [
        Changed(person, profile.basis, next((one.label for one in profile.interests), None))
        for person, profile in zip(people, client.people(people), strict=True)
        if profile
    ]


def _first(values: list[str]) -> list[str]:
    return list(dict.fromkeys(values))[:_EXAMPLES]
