"""The routes that take a body: ranking texts, and event intake."""

import codecs
from typing import Annotated, Any

import msgspec
from fastapi import Depends, HTTPException, Request

from tiecast.errors import InputError, InvalidEventError
from tiecast.http.guard import API
from tiecast.http.replies import Person, Reader, Routes
from tiecast.queries.results import RankedText
from tiecast.streams.events import Event, decode

MAX_BODY_BYTES = 16 << 20
MAX_EVENTS = 10_000

routes = Routes(API)
# What each route takes as JSON, for OpenAPI.
BODIES: dict[str, Any] = {f"{API}/rank": list[str], f"{API}/events": list[Event]}


class Accepted(msgspec.Struct):
    """Kafka has acknowledged this many events."""

    accepted: int


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, f"send at most {MAX_BODY_BYTES:,} bytes at once")
    return bytes(body).removeprefix(codecs.BOM_UTF8)


Body = Annotated[bytes, Depends(_body)]


@routes.add("/rank", "post")
def rank(client: Reader, person: Person, body: Body) -> list[RankedText]:
    """Order an array of your own texts for a person. They are not stored."""
    return client.rank(person, _decoded(body, list[str]))


@routes.add("/events", "post")
def events(request: Request, body: Body) -> Accepted:
    """Publish events to Kafka: an array, one event, or JSON Lines.

    If any is invalid, none is sent. After a 503, sending them all again is safe.
    """
    if (producer := request.app.state.producer) is None:
        raise HTTPException(501, "this server takes no events; start it with --kafka")
    payloads = _split(body)
    if len(payloads) > MAX_EVENTS:
        raise HTTPException(413, f"send at most {MAX_EVENTS:,} events at once")
    for number, payload in enumerate(payloads, 1):
        try:
            decode(payload)
        except InvalidEventError as error:
            raise InputError(f"event {number}: {error}; none was sent") from None
    producer.deliver(payloads)
    return Accepted(len(payloads))


def _split(body: bytes) -> list[bytes]:
    r"""
    >>> _split(b' [{"a": 1}, {}]'), _split(b'{"a": 1}\r\n\n{}\n'), _split(b'{\n"a": 1}')
    ([b'{"a": 1}', b'{}'], [b'{"a": 1}', b'{}'], [b'{\n"a": 1}'])
    """
    if not (body := body.strip()):
        raise InputError("the body holds no events")
    if body.startswith(b"["):
        return list(map(bytes, _decoded(body, list[msgspec.Raw])))
    try:
        return [bytes(_decoded(body, msgspec.Raw))]
    except InputError:
        return [line for line in body.splitlines() if line.strip()]


def _decoded(body: bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"the body cannot be read: {error}") from None
