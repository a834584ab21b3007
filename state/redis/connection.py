"""Connecting to Redis, directly or through Sentinel, and which of its errors to wait out."""

from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from tiecast.errors import SettingsError

if TYPE_CHECKING:
    import redis.asyncio

_TIMEOUTS = {"socket_connect_timeout": 5, "socket_timeout": 60}
_SENTINEL_SCHEMES = ("redis+sentinel://", "rediss+sentinel://")
_SENTINEL_PORT = 26379
_TRANSIENT = (
    redis.ConnectionError,
    redis.TimeoutError,
    redis.OutOfMemoryError,
    redis.ReadOnlyError,
    redis.exceptions.MasterDownError,
)
# redis-py has no class for these: a full disk, a long script of someone else's, too few replicas,
# and a primary that became a replica while we waited on it.
_TRANSIENT_REPLIES = ("MISCONF", "BUSY", "NOREPLICAS", "UNBLOCKED")


def connect(url: str) -> redis.Redis:
    """A client that reconnects once at once, and otherwise leaves waiting to its caller."""
    # By default an app's 101st thread would get an error.
    options = _TIMEOUTS | {"retry": Retry(NoBackoff(), 1), "max_connections": 2**31}
    try:
        if url.startswith(_SENTINEL_SCHEMES):
            client: redis.Redis = _through_sentinel(redis.Sentinel, url, options)
            return client
        return redis.Redis.from_url(url, **options)
    except ValueError:
        raise SettingsError(
            "the Redis URL must look like redis://HOST:PORT or redis+sentinel://HOST:PORT,.../NAME"
        ) from None


def connect_async(url: str, most_connections: int) -> "redis.asyncio.Redis":
    """For asyncio. Any number of tasks may ask at once; those beyond the pool wait their turn."""
    from redis.asyncio import BlockingConnectionPool, Redis, Sentinel, SentinelConnectionPool

    class BlockingSentinelPool(SentinelConnectionPool, BlockingConnectionPool):  # type: ignore[misc]
        pass

    options: dict[str, Any] = _TIMEOUTS | {"max_connections": most_connections}
    if url.startswith(_SENTINEL_SCHEMES):
        options["connection_pool_class"] = BlockingSentinelPool
        client: Redis = _through_sentinel(Sentinel, url, options)
        return client
    return Redis.from_pool(BlockingConnectionPool.from_url(url, **options))


def _through_sentinel(sentinel_class: Any, url: str, options: dict[str, Any]) -> Any:
    """`redis+sentinel://USER:PASSWORD@HOST:PORT,HOST:PORT/NAME/DB?sentinel_password=...`"""
    parts = urlsplit(url)
    login, _, hosts = parts.netloc.rpartition("@")
    name, _, database = parts.path.strip("/").partition("/")
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    if not name or not all(address.hostname for address in addresses):
        raise ValueError
    primary = parse_url(f"redis://{login}@primary/{database}?{parts.query}")
    del primary["host"]
    # A Sentinel that hangs must not hold up the question to the next.
    sentinels: dict[str, Any] = {"socket_connect_timeout": 1, "socket_timeout": 1}
    if parts.scheme.startswith("rediss"):
        primary["ssl"] = True
        sentinels |= {option: one for option, one in primary.items() if option.startswith("ssl")}
    for option, value in parse_qsl(parts.query):
        if option.startswith("sentinel_"):
            del primary[option]
            sentinels[option.removeprefix("sentinel_")] = value
    places = [(address.hostname, address.port or _SENTINEL_PORT) for address in addresses]
    finder = sentinel_class(places, sentinel_kwargs=sentinels)
    return finder.master_for(unquote(name), **options | primary)


def is_transient(error: redis.RedisError) -> bool:
    """Whether Redis refused a step whole, for a cause outside tiecast.

    >>> is_transient(redis.ConnectionError()), is_transient(redis.ResponseError("WRONGTYPE"))
    (True, False)
    """
    return isinstance(error, _TRANSIENT) or str(error).startswith(_TRANSIENT_REPLIES)
