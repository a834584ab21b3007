"""Why a query may have no answer."""

from collections.abc import Iterator
from contextlib import contextmanager

from redis.exceptions import NoPermissionError

from tiecast.errors import TiecastError


class NotFoundError(TiecastError):
    """The store has no such person or topic."""


class NotAllowedError(TiecastError):
    """The Redis user may not read what the query needs."""


@contextmanager
def needing(what: str) -> Iterator[None]:
    try:
        yield
    except NoPermissionError:
        raise NotAllowedError(f"this Redis user may not read {what}") from None
