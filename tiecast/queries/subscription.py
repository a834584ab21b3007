"""Hearing whose profiles change. Redis keeps no backlog, so what is missed stays missed."""

import time
from collections.abc import Container, Iterator, Mapping
from typing import Any, Self

import msgspec

from tiecast.state.published import subscribe
from tiecast.state.redis.store import Store

_decode = msgspec.json.Decoder(list[str]).decode


def names_in(message: Mapping[str, Any] | None, wanted: Container[str] | None) -> list[str]:
    """
    >>> names_in({"type": "message", "data": b'["ann", "bob"]'}, wanted={"bob"})
    ['bob']
    """
    if message is None or message["type"] != "message":
        return []
    return [name for name in _decode(message["data"]) if wanted is None or name in wanted]


class Subscription:
    """Iterate for lists of stored names, and close it or use it in a `with` block."""

    def __init__(self, store: Store, wanted: Container[str] | None) -> None:
        self._wanted = wanted
        self._channel = subscribe(store)

    def wait(self, timeout: float) -> list[str]:
        """The next names, or none if `timeout` seconds pass."""
        deadline = time.monotonic() + timeout
        while True:
            message = self._channel.get_message(timeout=max(deadline - time.monotonic(), 0))
            names = names_in(message, self._wanted)
            if names or (message is None and time.monotonic() >= deadline):
                return names

    def __iter__(self) -> Iterator[list[str]]:
        while True:
            if names := self.wait(30):
                yield names

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
