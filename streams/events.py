"""The events that producers publish, their limits, and the one decoder.

>>> decode(b'{"type": "tie", "time": "1970-01-02", "user": "Ann <Ann@x.org>", "other": "bob"}')
Tie(time=86400.0, id=None, user='ann@x.org', other='bob', count=1)
"""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from tiecast.errors import InvalidEventError
from tiecast.models.names import normalise_person

MAX_EVENT_BYTES = 4 << 20
MAX_RECIPIENTS = 20_000
MAX_TERMS = 100_000
MAX_TAGS = 100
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


class BaseEvent(msgspec.Struct, tag_field="type", omit_defaults=True, gc=False):
    time: Annotated[
        float | str, Meta(description="ISO 8601 (UTC if it has no zone) or epoch seconds")
    ]
    id: Name | int | None = None

    @property
    def seconds(self) -> float:
        """The time of a decoded event."""
        return self.time  # type: ignore[return-value]


class Message(BaseEvent, kw_only=True):
    sender: Name
    recipients: Annotated[list[Name], Meta(max_length=MAX_RECIPIENTS)]
    subject: str | None = None
    text: str | None = None
    terms: Terms | None = None
    bulk: bool | None = None


class Email(Message, tag="email", kw_only=True):
    """A mail: ties between the sender and each recipient, and content for the sender."""


class Chat(Message, tag="chat", kw_only=True):
    """An instant message, which counts as a mail does."""


class Bookmark(BaseEvent, tag="bookmark", kw_only=True):
    """A user's current bookmark of a URL."""

    user: Name
    url: Address
    tags: Annotated[list[Name], Meta(max_length=MAX_TAGS)] | None = None
    title: str | None = None
    text: str | None = None
    terms: Terms | None = None
    public: bool = True
    deleted: bool | None = None


class File(BaseEvent, tag="file", kw_only=True):
    """The user shared or opened a file."""

    user: Name
    file: Address
    public: bool
    title: str | None = None
    text: str | None = None
    terms: Terms | None = None
    deleted: bool | None = None


class Tie(BaseEvent, tag="tie", kw_only=True):
    """Contact without text: a meeting, a follow, co-authorship."""

    user: Name
    other: Name
    count: Annotated[int, Meta(ge=1, le=MAX_COUNT)] = 1


class ProfileEvent(BaseEvent, tag="profile", kw_only=True):
    """What is known of a person. An absent field is left as it is; an empty one is cleared."""

    user: Name
    role: Role | None = None
    interests: Annotated[list[Name], Meta(max_length=MAX_INTERESTS)] | None = None
    manager: Name | None = None


class Forget(BaseEvent, tag="forget", kw_only=True):
    """Erase a person and block later events about them."""

    user: Name


Event = Email | Chat | Bookmark | File | Tie | ProfileEvent | Forget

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
    """Validate one JSON event, and return it with its time in seconds and its people normalised."""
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
    if isinstance(event, Message):
        event.sender = _required_person(event.sender, "sender")
        event.recipients = sorted(set(filter(None, map(normalise_person, event.recipients))))
        return event
    event.user = _required_person(event.user, "user")
    if isinstance(event, Tie):
        event.other = _required_person(event.other, "other")
    elif isinstance(event, ProfileEvent) and event.manager:
        event.manager = normalise_person(event.manager)
    return event


def _required_person(name: str, field: str) -> str:
    if person := normalise_person(name):
        return person
    raise InvalidEventError(f"`{field}` is empty")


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
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "tiecast event",
        **msgspec.json.schema(Event),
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
