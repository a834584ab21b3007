"""Interest profiles for everyone, including people who never post."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tiecast.async_client import AsyncClient
    from tiecast.client import Client
    from tiecast.errors import TiecastError
    from tiecast.queries.errors import NotAllowedError, NotFoundError
    from tiecast.streams.kafka.producer import Producer

__all__ = ["AsyncClient", "Client", "NotAllowedError", "NotFoundError", "Producer", "TiecastError"]

# Loaded on first use, so that an app does not pay for Kafka's client, nor a producer for Redis's.
_HOMES = {
    "AsyncClient": "async_client",
    "Client": "client",
    "NotAllowedError": "queries.errors",
    "NotFoundError": "queries.errors",
    "Producer": "streams.kafka.producer",
    "TiecastError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tiecast' has no attribute {name!r}")
    return getattr(import_module(f"tiecast.{_HOMES[name]}"), name)
