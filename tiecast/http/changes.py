"""Whose profiles change, as server-sent events."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from redis.exceptions import RedisError

from tiecast.async_client import AsyncClient
from tiecast.http.guard import API
from tiecast.http.replies import MAX_PAGE, Reader

# How soon a stream notices that the server is stopping.
_HEARTBEAT_SECONDS = 0.5

router = APIRouter(prefix=API)


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/changes", response_class=EventStream, status_code=200)
async def changes(
    request: Request,
    client: Reader,
    person: Annotated[
        list[str] | None, Query(max_length=MAX_PAGE, description="Only these; once for each.")
    ] = None,
) -> EventStream:
    """Server-sent events, each an array of the people whose profiles were just replaced."""

    async def stream() -> AsyncIterator[bytes]:
        async with AsyncExitStack() as stack:
            reader = await stack.enter_async_context(AsyncClient(client))
            subscription = reader.changes(person, heartbeat=_HEARTBEAT_SECONDS)
            changed = await stack.enter_async_context(subscription)
            yield b""
            yield b": subscribed\n\n"
            try:
                async for names in changed:
                    if request.app.state.stopping.is_set():
                        return
                    yield b"data: %s\n\n" % msgspec.json.encode(names) if names else b":\n\n"
            except RedisError:
                return  # the caller connects again, and then hears the cause

    events = stream()
    # Subscribe before the status line is sent, so that a fault can still be an error reply.
    await anext(events)
    return EventStream(events)
