"""Why a query may have no answer."""

from collections.abc import Iterator
from contextlib import contextmanager

from redis.exceptions import NoPermissionError

from tiecast.errors import StoreError, TiecastError


class NotFoundError(TiecastError):
    """The store has no such person or topic."""


class NotAllowedError(TiecastError):
    """The Redis user may not read what the query needs."""


class RebuildingError(StoreError):
    """What the query needs is being moved to a new model."""


@contextmanager
def needing(what: str) -> Iterator[None]:
    try:
        yield
    except NoPermissionError:
        raise NotAllowedError(f"this Redis user may not read {what}") from None
