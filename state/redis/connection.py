"""Connecting to Redis, and which of its errors are worth waiting out."""

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tiecast.errors import SettingsError

_TRANSIENT = (
    redis.ConnectionError,
    redis.TimeoutError,
    redis.OutOfMemoryError,
    redis.ReadOnlyError,
)
# A full disk, a long script of someone else's, a missing replica or primary.
_TRANSIENT_REPLIES = ("MISCONF", "BUSY", "NOREPLICAS", "MASTERDOWN", "OOM")


def connect(url: str) -> redis.Redis:
    """A client that reconnects once at once, and otherwise leaves waiting to its caller."""
    try:
        return redis.Redis.from_url(
            url,
            socket_connect_timeout=5,
            socket_timeout=60,
            retry=Retry(NoBackoff(), 1),
            max_connections=2**31,  # by default an app's 101st thread would get an error
        )
    except ValueError:
        raise SettingsError("the Redis URL must look like redis://HOST:PORT") from None


def is_transient(error: redis.RedisError) -> bool:
    """Whether Redis refused a step whole, for a cause outside tiecast.

    >>> is_transient(redis.ConnectionError()), is_transient(redis.ResponseError("WRONGTYPE"))
    (True, False)
    """
    return isinstance(error, _TRANSIENT) or str(error).startswith(_TRANSIENT_REPLIES)
