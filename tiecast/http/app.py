"""The HTTP app: the routes, what each fault becomes, and the explorer's files."""

import functools
import threading
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from redis.exceptions import NoPermissionError, RedisError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tiecast.client import Client
from tiecast.errors import InputError, InvalidEventError, TiecastError
from tiecast.http import (
    changes,
    control_routes,
    event_routes,
    explorer_routes,
    query_routes,
    tag_routes,
)
from tiecast.http.guard import Guard
from tiecast.http.openapi import describe
from tiecast.http.replies import Fault, Reader, Routes, reply
from tiecast.http.tokens import Tokens
from tiecast.queries.errors import NotAllowedError, NotFoundError

_STATUSES: dict[type[Exception], int] = {
    InputError: 400,
    InvalidEventError: 400,
    ClientDisconnect: 400,
    NotAllowedError: 403,
    NoPermissionError: 403,
    NotFoundError: 404,
    TiecastError: 503,
    RedisError: 503,
}
_open_routes = Routes("")


@_open_routes.add("/health")
def health(client: Reader) -> dict[str, bool]:
    """Whether the store can be read. It needs no token."""
    try:
        client.store.refresh()
    except (TiecastError, RedisError):
        raise HTTPException(503, "the store cannot be read") from None
    return {"ok": True}


def create_app(client: Client, tokens: Tokens | None, stopping: threading.Event) -> FastAPI:
    """Streams of changes end once `stopping` is set."""
    app = FastAPI(openapi_url=None, generate_unique_id_function=lambda route: route.name)
    app.state.client, app.state.stopping = client, stopping
    modules = query_routes, tag_routes, explorer_routes, control_routes, event_routes
    groups = [*(module.routes for module in modules), _open_routes]
    for router in *(group.router for group in groups), changes.router:
        app.include_router(router)
    document = functools.cache(lambda: describe(app, groups))
    app.add_route("/openapi.json", lambda _: reply(document()), include_in_schema=False)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "explorer", html=True))
    for kind in *_STATUSES, HTTPException, RequestValidationError:
        app.add_exception_handler(kind, _fault)
    app.add_middleware(Guard, tokens=tokens)
    return app


async def _fault(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return reply(Fault(error.detail), error.status_code)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return reply(Fault(f"{first['loc'][1]}: {first['msg']}"), 400)
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    cause = f"cannot use Redis: {error}" if isinstance(error, RedisError) else str(error)
    return reply(Fault(cause), status)
