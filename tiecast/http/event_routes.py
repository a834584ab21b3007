"""Event intake."""

import msgspec
from fastapi import HTTPException

from tiecast.errors import InputError, InvalidEventError
from tiecast.http.guard import API
from tiecast.http.replies import Body, BodyFormat, Reader, Routes, decoded
from tiecast.streams.events import Event, decode

MAX_EVENTS = 10_000

routes = Routes(API)


class Accepted(msgspec.Struct):
    """Kafka has acknowledged this many events."""

    accepted: int


# The example changes nothing if it is run: a tie to oneself does not count.
_EXAMPLE = [{"type": "tie", "time": "2026-01-05", "user": "ann", "other": "ann"}]


@routes.add("/events", BodyFormat(list[Event], "an array of events, or JSON Lines", _EXAMPLE))
def events(client: Reader, body: Body) -> Accepted:
    """Publish events to Kafka: an array, one event, or JSON Lines.

    If any is invalid, none is sent. After a 503, sending them all again is safe.
    """
    if client.producer is None:
        raise HTTPException(501, "this server takes no events; start it with --kafka")
    payloads = _split(body)
    if len(payloads) > MAX_EVENTS:
        raise HTTPException(413, f"send at most {MAX_EVENTS:,} events at once")
    for number, payload in enumerate(payloads, 1):
        try:
            decode(payload)
        except InvalidEventError as error:
            raise InputError(f"event {number}: {error}; none was sent") from None
    client.producer.deliver(payloads)
    return Accepted(len(payloads))


def _split(body: bytes) -> list[bytes]:
    r"""
    >>> _split(b' [{"a": 1}, {}]'), _split(b'{"a": 1}\r\n\n{}\n'), _split(b'{\n"a": 1}')
    ([b'{"a": 1}', b'{}'], [b'{"a": 1}', b'{}'], [b'{\n"a": 1}'])
    """
    if not (body := body.strip()):
        raise InputError("the body holds no events")
    if body.startswith(b"["):
        return list(map(bytes, decoded(body, list[msgspec.Raw])))
    try:
        return [bytes(decoded(body, msgspec.Raw))]
    except InputError:
        return [line for line in body.splitlines() if line.strip()]
