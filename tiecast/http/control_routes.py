"""The routes by which a person controls their profile, and an operator the topics."""

from typing import Any

import msgspec

from tiecast.http.guard import API
from tiecast.http.replies import Body, BodyFormat, Person, Reader, Routes, TopicNumber, decoded
from tiecast.state.preferences import Preferences

routes = Routes(API)


class Choices(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """The fields of a `preference` event. An interest is some words, or a topic's number."""

    hide: list[str | int] | None = None
    confirm: list[str | int] | None = None
    reset: list[str | int] | None = None
    dismiss: list[str] | None = None
    restore: list[str] | None = None
    findable: bool | None = None
    volunteer: bool | None = None


class Curation(msgspec.Struct, forbid_unknown_fields=True):
    """An empty label gives the topic its learned one again."""

    label: str | None = None
    hidden: bool | None = None
    model: str | None = None  # refuses a number that a newer model has given to another topic


class Done(msgspec.Struct):
    ok: bool = True


@routes.add("/preferences")
def preferences(client: Reader, person: Person) -> Preferences:
    """What a person has hidden, confirmed and dismissed, and whether they can be found."""
    return client.preferences(person)


@routes.add(
    "/preferences",
    BodyFormat(
        Choices,
        "any of hide, confirm, reset, dismiss and restore (arrays), findable and volunteer",
        {"reset": ["golf"]},
    ),
)
def prefer(client: Reader, person: Person, body: Body) -> Done:
    """Record a person's choices. With --kafka a worker applies them, a moment later."""
    client.prefer(person, **msgspec.to_builtins(decoded(body, Choices)))
    return Done()


@routes.add("/personal-data")
def personal_data(client: Reader, person: Person) -> dict[str, Any]:
    """All that is stored about a person. Show it to them alone."""
    return client.personal_data(person)


@routes.add("/curation", BodyFormat(Curation, "label, hidden, or both", {"hidden": False}))
def curate(client: Reader, topic: TopicNumber, body: Body) -> Done:
    """Rename or hide a topic. That lasts through retraining."""
    from tiecast.streams.replay import settle
    from tiecast.streams.train.editing import edit_topic

    edit = decoded(body, Curation)
    edit_topic(client.store, topic, label=edit.label, hidden=edit.hidden, version=edit.model)
    if not client.producer:  # there may be no worker to bring the profiles up to date
        settle(client.store)
    return Done()
