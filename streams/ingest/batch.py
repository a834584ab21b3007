"""Fetched payloads, validated and fingerprinted."""

import logging
import traceback
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from redis import RedisError
from xxhash import xxh3_128_intdigest

from tiecast.errors import InvalidEventError, TiecastError
from tiecast.state.rejections import Rejection
from tiecast.streams.events import (
    Bookmark,
    Email,
    Event,
    File,
    Message,
    ProfileEvent,
    Tie,
    decode,
    encode,
)

# These say that the store, the machine or the installation is at fault, whatever the event.
NOT_AN_EVENTS_FAULT = (TiecastError, RedisError, OSError, MemoryError, ImportError)
# And so does any exception that these cause too.
HARMLESS = (
    Email(0, sender="a", recipients=["b"], subject="valve", text="valve"),
    Bookmark(0, user="a", url="valve", tags=["valve"], text="valve"),
    File(0, user="a", file="valve", public=True, text="valve"),
    Tie(0, user="a", other="b"),
    ProfileEvent(0, user="a", interests=["valve"]),
)

_log = logging.getLogger(__name__)
_canonical = msgspec.msgpack.Encoder(order="deterministic").encode


class Fetch(NamedTuple):
    """Consecutive payloads of one partition or file, and for a partition where to go on."""

    source: str
    places: Sequence[int]
    payloads: Sequence[bytes]
    next_offset: int | None = None


class Batch:
    """What one transaction applies. With a `failure`, that is the rejection of every payload."""

    def __init__(self, fetches: Sequence[Fetch], failure: str | None = None) -> None:
        self.fetches = fetches
        self.events: list[Event] = []
        self.fingerprints: list[int] = []
        self.rejections: list[Rejection] = []
        self.offsets = {
            one.source: one.next_offset for one in fetches if one.next_offset is not None
        }
        for source, places, payloads, _ in fetches:
            for place, payload in zip(places, payloads, strict=True):
                if cause := failure or self._take(payload):
                    self.rejections.append(Rejection(source, place, cause))

    def __len__(self) -> int:
        return len(self.events) + len(self.rejections)

    def _take(self, payload: bytes) -> str | None:
        """Add an event, or return why not."""
        try:
            event = decode(payload)
            self.fingerprints.append(fingerprint(event))
        except InvalidEventError as error:
            return str(error)
        except NOT_AN_EVENTS_FAULT:
            raise
        except Exception as error:
            fingerprint(decode(encode(HARMLESS[0])))  # raises if the event is not to blame
            return report_failure(error)
        self.events.append(event)
        return None


def report_failure(error: Exception) -> str:
    """Log and describe an unexpected exception, without its message, which may quote an event."""
    frames = traceback.extract_tb(error.__traceback__)
    where = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}"
    cause = f"tiecast failed on this event, with {type(error).__name__} at {where}"
    _log.error("%s; please report it\n%s", cause, "".join(frames.format()))
    return cause


def fingerprint(event: Event) -> int:
    """Equal for repeats: all known fields, or a message's id, sender and recipients.

    >>> mail = b'{"type": "email", "time": %d, "id": 7, "sender": "a", "recipients": ["b"]}'
    >>> fingerprint(decode(mail % 1)) == fingerprint(decode(mail % 2))
    True
    """
    if isinstance(event, Message) and event.id not in (None, ""):
        return xxh3_128_intdigest(_canonical((str(event.id), event.sender, event.recipients)))
    return xxh3_128_intdigest(_canonical(event))


def batches(fetches: Iterable[Fetch], size: int) -> Iterator[Batch]:
    """Cut fetches into batches of `size` payloads, each with the offsets that it reaches."""
    taken: list[Fetch] = []
    room = size
    for source, places, payloads, next_offset in fetches:
        start = 0
        while len(places) - start > room:
            end = start + room
            reached = None if next_offset is None else places[end]
            yield Batch([*taken, Fetch(source, places[start:end], payloads[start:end], reached)])
            taken, room, start = [], size, end
        taken.append(Fetch(source, places[start:], payloads[start:], next_offset))
        room -= len(places) - start
    if taken:
        yield Batch(taken)
