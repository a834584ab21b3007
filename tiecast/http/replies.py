"""What the routes share: the client, paging, bodies, and replies of msgspec types."""

import codecs
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, NamedTuple, TypeVar, get_type_hints

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from tiecast.client import Client
from tiecast.errors import InputError
from tiecast.queries.errors import NotAllowedError

Entry = TypeVar("Entry")
Handler = Callable[..., Any]

MAX_PAGE = 1_000
MAX_BODY_BYTES = 16 << 20


class Fault(msgspec.Struct):
    """The body of every reply that is not a success."""

    error: str


class Page(msgspec.Struct, Generic[Entry], omit_defaults=True):
    """`next` is the next page's offset, or null at the end. `cause` may say why a list is empty."""

    items: Sequence[Entry]
    next: int | None
    cause: str | None = None


@dataclass
class Paging:
    limit: int
    offset: int

    def of(self, query: Callable[..., Sequence[Entry]], *given: Any, **named: Any) -> Page[Entry]:
        """One entry more tells whether the list goes on."""
        end = self.offset + self.limit
        try:
            items = query(*given, **named, limit=self.limit + 1, offset=self.offset)
            more = len(items) > self.limit
        except (InputError, NotAllowedError):
            # That entry may lie past a limit, which the request for the next page will then name.
            items = query(*given, **named, limit=self.limit, offset=self.offset)
            more = len(items) == self.limit
        return Page(items[: self.limit], end if more else None, getattr(items, "cause", None))


# These are coroutines only so that FastAPI does not hand them to a thread.
async def _paging(
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE, description="How many to give.")] = 10,
    offset: Annotated[int, Query(ge=0, description="How many to skip.")] = 0,
) -> Paging:
    return Paging(limit, offset)


async def _client(request: Request) -> Client:
    client: Client = request.app.state.client
    return client


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, f"send at most {MAX_BODY_BYTES:,} bytes at once")
    return bytes(body).removeprefix(codecs.BOM_UTF8)


Body = Annotated[bytes, Depends(_body)]
TopicNumber = Annotated[int, Query(description="A topic's number.")]
Paged = Annotated[Paging, Depends(_paging)]
Reader = Annotated[Client, Depends(_client)]
Person = Annotated[str, Query(description="A name, an alias or a keyed hash.")]


class BodyFormat(NamedTuple):
    """What a route takes as JSON, for OpenAPI."""

    kind: Any
    description: str
    example: object


def decoded(body: bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"the body cannot be read: {error}") from None


def reply(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


class Routes:
    """Handlers that return msgspec types, which FastAPI can neither encode nor describe."""

    def __init__(self, prefix: str) -> None:
        self.router = APIRouter(prefix=prefix)
        self.replies: dict[tuple[str, str], Any] = {}
        self.bodies: dict[str, BodyFormat] = {}

    def add(self, path: str, body: BodyFormat | None = None) -> Callable[[Handler], Handler]:
        """A GET route, or with a body a POST route."""
        method = "post" if body else "get"
        if body:
            self.bodies[self.router.prefix + path] = body

        def register(handler: Handler) -> Handler:
            @functools.wraps(handler)
            def encoded(**parameters: Any) -> Response:
                return reply(handler(**parameters))

            self.replies[self.router.prefix + path, method] = get_type_hints(handler)["return"]
            self.router.add_api_route(path, encoded, methods=[method], response_model=None)
            return handler

        return register
