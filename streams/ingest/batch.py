"""Fetched payloads, validated and fingerprinted."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
from xxhash import xxh3_128_intdigest

from tiecast.errors import InvalidEventError
from tiecast.state.rejections import Rejection
from tiecast.streams.events import Event, Message, decode

_canonical = msgspec.msgpack.Encoder(order="deterministic").encode


class Fetch(NamedTuple):
    """Consecutive payloads of one partition or file, and for a partition where to go on."""

    source: str
    places: Sequence[int]
    payloads: Sequence[bytes]
    next_offset: int | None = None


class Batch:
    """What one transaction applies."""

    def __init__(self, fetches: Iterable[Fetch]) -> None:
        self.events: list[Event] = []
        self.rejections: list[Rejection] = []
        self.offsets: dict[str, int] = {}
        for source, places, payloads, next_offset in fetches:
            for place, payload in zip(places, payloads, strict=True):
                try:
                    self.events.append(decode(payload))
                except InvalidEventError as error:
                    self.rejections.append(Rejection(source, place, str(error)))
            if next_offset is not None:
                self.offsets[source] = next_offset
        self.fingerprints = list(map(fingerprint, self.events))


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
