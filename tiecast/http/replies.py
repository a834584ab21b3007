"""What the routes share: the client, paging, and replies described by their msgspec types."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar, get_type_hints

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response

from tiecast.client import Client
from tiecast.queries.ranked import MAX_RESULTS

Entry = TypeVar("Entry")
Handler = Callable[..., Any]

MAX_PAGE = 1_000


class Fault(msgspec.Struct):
    """The body of every reply that is not a success."""

    error: str


class Page(msgspec.Struct, Generic[Entry]):
    """`next` is the offset of the next page, which may be empty; null once a page is not full."""

    items: Sequence[Entry]
    next: int | None


@dataclass
class Paging:
    limit: int
    offset: int

    def of(self, query: Callable[..., Sequence[Entry]], *given: Any, **named: Any) -> Page[Entry]:
        """One entry more would tell if the list goes on, but may lie beyond a published head."""
        items = query(*given, **named, limit=self.limit, offset=self.offset)
        end = self.offset + self.limit
        return Page(items, end if len(items) == self.limit and end != MAX_RESULTS else None)


# These are coroutines only so that FastAPI does not hand them to a thread.
async def _paging(
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE, description="How many to give.")] = 10,
    offset: Annotated[int, Query(ge=0, description="How many to skip.")] = 0,
) -> Paging:
    return Paging(limit, offset)


async def _client(request: Request) -> Client:
    client: Client = request.app.state.client
    return client


Paged = Annotated[Paging, Depends(_paging)]
Reader = Annotated[Client, Depends(_client)]
Person = Annotated[str, Query(description="A name, an alias or a keyed hash.")]


def reply(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


class Routes:
    """Handlers that return msgspec types, which FastAPI can neither encode nor describe."""

    def __init__(self, prefix: str) -> None:
        self.router = APIRouter(prefix=prefix)
        self.replies: dict[tuple[str, str], Any] = {}

    def add(self, path: str, method: str = "get", **options: Any) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            @functools.wraps(handler)
            def encoded(**parameters: Any) -> Response:
                return reply(handler(**parameters))

            self.replies[self.router.prefix + path, method] = get_type_hints(handler)["return"]
            self.router.add_api_route(
                path, encoded, methods=[method], response_model=None, **options
            )
            return handler

        return register
