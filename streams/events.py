"""The events that producers publish, their limits, and the one decoder.

>>> decode(b'{"type": "tie", "time": "1970-01-02", "user": "Ann <Ann@x.org>", "other": "bob"}')
Tie(time=86400.0, id=None, user='ann@x.org', other='bob', count=1)
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_type_hints

import msgspec
from msgspec import Meta

from tiecast.errors import InvalidEventError
from tiecast.models.clock import is_ahead
from tiecast.models.names import normalise_person
from tiecast.models.privacy.urls import clean_url

MAX_EVENT_BYTES = 4 << 20
MAX_RECIPIENTS = 20_000
MAX_TERMS = 100_000
MAX_TAGS = 100
MAX_LISTS = 100
MAX_INTERESTS = 1_000
MAX_NAME_LENGTH = 1_024
MAX_URL_LENGTH = 8_192
MAX_COUNT = 1_000_000

_EARLIEST = datetime(1, 1, 1, tzinfo=UTC).timestamp()
_LATEST = datetime(5000, 1, 1, tzinfo=UTC).timestamp()
_QUOTED_VALUE = re.compile(r"(Invalid (?:enum )?value) .*( - at `[^`]*`)$", re.DOTALL)

Name = Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
Address = Annotated[str, Meta(min_length=1, max_length=MAX_URL_LENGTH)]
Terms = Annotated[dict[Name, Annotated[int, Meta(ge=0, le=MAX_COUNT)]], Meta(max_length=MAX_TERMS)]
Role = Literal["employee", "manager", "executive"]


class Holds(Enum):
    """What a field holds. Every field says so, and that decides how it is redacted."""

    PERSON = auto()  # an identifier, or a list of them
    TEXT = auto()  # running text, which is reduced to terms
    TERMS = auto()
    LABEL = auto()  # a title, or a list of tags: words that apps show
    LOCATION = auto()  # a URL or a file's name, or a list of them
    ID = auto()  # a producer's own reference, which may hold a name
    DISPLAY_NAME = auto()
    PLAIN = auto()  # a time, a number, a flag or one of a few fixed words


Person = Annotated[Name, Holds.PERSON]
OptionalPerson = Annotated[Name | None, Holds.PERSON]
Text = Annotated[str | None, Holds.TEXT]
TermCounts = Annotated[Terms | None, Holds.TERMS]
Title = Annotated[str | None, Holds.LABEL]
Location = Annotated[Address, Holds.LOCATION]
Flag = Annotated[bool | None, Holds.PLAIN]
Interests = Annotated[Annotated[list[Name], Meta(max_length=MAX_INTERESTS)] | None, Holds.LABEL]
Items = Annotated[Annotated[list[Address], Meta(max_length=MAX_INTERESTS)] | None, Holds.LOCATION]


class BaseEvent(msgspec.Struct, tag_field="type", omit_defaults=True, gc=False):
    time: Annotated[
        float | str,
        Meta(description="ISO 8601 (UTC if it has no zone) or epoch seconds"),
        Holds.PLAIN,
    ]
    id: Annotated[Name | int | None, Holds.ID] = None

    @property
    def seconds(self) -> float:
        """The time of a decoded event."""
        return self.time  # type: ignore[return-value]

    @property
    def author(self) -> str:
        """Whose event it is: the first person that it names."""
        author: str = getattr(self, fields_holding(type(self), Holds.PERSON)[0])
        return author


class Message(BaseEvent, kw_only=True):
    sender: Person
    recipients: Annotated[list[Name], Meta(max_length=MAX_RECIPIENTS), Holds.PERSON]
    subject: Text = None
    text: Text = None
    terms: TermCounts = None
    bulk: Flag = None
    public: Flag = None
    lists: Annotated[Annotated[list[Name], Meta(max_length=MAX_LISTS)] | None, Holds.PERSON] = None
    replies_to: OptionalPerson = None
    thread: Annotated[Address | None, Holds.ID] = None


class Email(Message, tag="email", kw_only=True):
    """A mail: ties between the sender and each recipient, and content for the sender."""


class Chat(Message, tag="chat", kw_only=True):
    """An instant message, which counts as a mail does."""


class Bookmark(BaseEvent, tag="bookmark", kw_only=True):
    """A user's current bookmark of a URL."""

    user: Person
    url: Location
    tags: Annotated[Annotated[list[Name], Meta(max_length=MAX_TAGS)] | None, Holds.LABEL] = None
    title: Title = None
    text: Text = None
    terms: TermCounts = None
    public: Flag = True
    deleted: Flag = None
    personal: Flag = None


class File(BaseEvent, tag="file", kw_only=True):
    """The user shared or opened a file."""

    user: Person
    file: Location
    public: Annotated[bool, Holds.PLAIN]
    title: Title = None
    text: Text = None
    terms: TermCounts = None
    deleted: Flag = None
    personal: Flag = None


class Tie(BaseEvent, tag="tie", kw_only=True):
    """Contact without text: a meeting, a follow, co-authorship."""

    user: Person
    other: Person
    count: Annotated[Annotated[int, Meta(ge=1, le=MAX_COUNT)] | None, Holds.PLAIN] = 1


class ProfileEvent(BaseEvent, tag="profile", kw_only=True):
    """What is known of a person. An absent field is left as it is; an empty one is cleared."""

    user: Person
    role: Annotated[Role | None, Holds.PLAIN] = None
    interests: Interests = None
    manager: OptionalPerson = None
    name: Annotated[Name | None, Holds.DISPLAY_NAME] = None


class Preference(BaseEvent, tag="preference", kw_only=True):
    """A person's own say. Interests are words, and items are addresses."""

    user: Person
    hide: Interests = None
    confirm: Interests = None
    reset: Interests = None
    dismiss: Items = None
    restore: Items = None
    findable: Flag = None
    volunteer: Flag = None


class Forget(BaseEvent, tag="forget", kw_only=True):
    """Erase a person and block later events about them."""

    user: Person


Event = Email | Chat | Bookmark | File | Tie | ProfileEvent | Preference | Forget
_LATEST_WINS = Bookmark, File, ProfileEvent, Preference


@cache
def fields_holding(kind: type[BaseEvent], *wanted: Holds) -> tuple[str, ...]:
    """Raises TypeError if any field of the class does not say what it holds.

    >>> fields_holding(Email, Holds.TEXT, Holds.TERMS)
    ('subject', 'text', 'terms')
    """
    hints, names = get_type_hints(kind, include_extras=True), []
    for name in kind.__struct_fields__:
        declared = [one for one in get_args(hints[name]) if isinstance(one, Holds)]
        if len(declared) != 1:
            raise TypeError(f"{kind.__name__}.{name} must be annotated with one member of Holds")
        if declared[0] in wanted:
            names.append(name)
    return tuple(names)


# Made at import, so that a field which says nothing stops the program before any event passes.
_PERSON_FIELDS = {kind: fields_holding(kind, Holds.PERSON) for kind in get_args(Event)}
_LOCATION_FIELDS = {kind: fields_holding(kind, Holds.LOCATION) for kind in get_args(Event)}
# A null means what an absent field does.
_DEFAULTS = {
    kind: [
        (field.name, field.default)
        for field in msgspec.structs.fields(kind)
        if not field.required and field.default is not None
    ]
    for kind in get_args(Event)
}
_REQUIRED_PEOPLE = {
    kind: [field.name for field in msgspec.structs.fields(kind) if field.type == Person]
    for kind in get_args(Event)
}


def rename_people(event: Event, rename: Callable[[str], str]) -> None:
    """Replace each person that an event names. A list comes out sorted, without blanks."""
    for field in _PERSON_FIELDS[type(event)]:
        if not (value := getattr(event, field)):
            continue
        if isinstance(value, str):
            setattr(event, field, rename(value))
        else:
            setattr(event, field, sorted(set(map(rename, value)) - {""}))


_decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)
encode = msgspec.json.Encoder().encode


def epoch_seconds(time: float | str) -> float:
    """Read an event's time.

    >>> epoch_seconds("1970-01-01T01:00:00+01:00"), epoch_seconds("1970-01-01 00:01")
    (0.0, 60.0)
    """
    if isinstance(time, str):
        try:
            moment = datetime.fromisoformat(time)
        except ValueError:
            raise InvalidEventError("`time` is not ISO 8601 or a number of seconds") from None
        time = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if not _EARLIEST <= time < _LATEST:
        raise InvalidEventError(
            "`time` is out of range; a number must be seconds, not milliseconds"
        )
    return time


def decode(payload: bytes) -> Event:
    """Validate one JSON event. Its time comes out in seconds, its people normal, its URLs clean."""
    if len(payload) > MAX_EVENT_BYTES:
        raise InvalidEventError(f"the event is larger than {MAX_EVENT_BYTES:,} bytes")
    try:
        event = _decoder.decode(payload)
    except msgspec.DecodeError as error:
        raise InvalidEventError(_QUOTED_VALUE.sub(r"\1\2", str(error))) from None
    except UnicodeDecodeError:
        raise InvalidEventError("the event is not UTF-8") from None
    except RecursionError:
        raise InvalidEventError("the event is nested too deeply") from None
    event.time = epoch_seconds(event.time)
    if isinstance(event, _LATEST_WINS) and is_ahead(event.time):
        raise InvalidEventError(
            "`time` is more than a day ahead, so no later event could replace this one"
        )
    if isinstance(event.id, int) and not -(1 << 63) <= event.id < 1 << 64:
        event.id = str(event.id)  # MessagePack has no larger integers
    for field, default in _DEFAULTS[type(event)]:
        if getattr(event, field) is None:
            setattr(event, field, default)
    for field in _LOCATION_FIELDS[type(event)]:
        if value := getattr(event, field):
            cleaned = list(map(clean_url, value)) if isinstance(value, list) else clean_url(value)
            setattr(event, field, cleaned)
    if isinstance(event, Message) and event.thread:
        event.thread = clean_url(event.thread)
    rename_people(event, normalise_person)
    for field in _REQUIRED_PEOPLE[type(event)]:
        if not getattr(event, field):
            raise InvalidEventError(f"`{field}` is empty")
    return event


_KNOWN_FIELDS = {
    msgspec.json.encode(kind.__struct_config__.tag): {"type", *kind.__struct_fields__}
    for kind in get_args(Event)
}
_read_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def json_schema() -> dict[str, Any]:
    """
    >>> json_schema()["$defs"]["Tie"]["required"]
    ['type', 'time', 'user', 'other']
    """
    schema = msgspec.json.schema(Event)
    del schema["discriminator"]  # OpenAPI's keyword, which strict validators refuse
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "tiecast event",
        **schema,
    }


def ignored_fields(payload: bytes) -> list[str]:
    """The fields of a valid event that its type does not have: often a misspelling.

    >>> ignored_fields(b'{"type": "bookmark", "time": 0, "user": "a", "url": "u", "tag": "gas"}')
    ['tag']
    """
    try:
        fields = _read_fields(payload)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):  # where `decode` skips
        return []
    return sorted(fields.keys() - _KNOWN_FIELDS.get(bytes(fields["type"]), fields.keys()))
