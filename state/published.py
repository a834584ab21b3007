"""The published keys as an app reads them: plain commands, since its user may run no script."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import cast

import redis.asyncio
from redis.client import PubSub

from tiecast.state.catalogue import ALIKE, MILLION, NAMES
from tiecast.state.profiles import profile_key
from tiecast.state.redis.connection import connect_async
from tiecast.state.redis.keys import Keys
from tiecast.state.redis.store import Store

# Stored JSON, or None where there is none.
Json = bytes | str | None
# Members of one sorted set, with their scores as fractions.
Scores = dict[bytes, float]

_MOST_CONNECTIONS = 64
_SECONDS_TO_CONFIRM = 30


def get_profile(store: Store, person: str) -> Json:
    return store.redis.get(profile_key(store.keys, person))


def get_popular(store: Store) -> Json:
    return store.redis.get(store.keys.public("popular"))


def get_profiles(store: Store, names: list[str]) -> Sequence[Json]:
    """The profile of each name or alias, and then the popular one."""
    aliased = store.redis.hmget(store.keys.public("aliases"), names)
    return store.redis.mget(_profile_keys(store.keys, names, aliased))


def resolve_aliases(store: Store, names: list[str]) -> list[str]:
    aliased = store.redis.hmget(store.keys.public("aliases"), names) if names else []
    return _resolved(names, aliased)


def get_topics(store: Store, model: str, numbers: Iterable[int]) -> Sequence[Json]:
    keys = [store.keys.public("topic", model, str(one)) for one in numbers]
    return store.redis.mget(keys) if keys else []


def read_names(store: Store, prefix: str, wanted: slice) -> list[str]:
    start, count = b"[" + prefix.encode(), wanted.stop - wanted.start
    key = store.keys.public(NAMES)
    names = store.redis.zrangebylex(key, start, start + b"\xff", wanted.start, count)
    return [name.decode() for name in cast(list[bytes], names)]


def read_best(store: Store, keys: Iterable[str], depth: int) -> list[Scores]:
    """The best `depth` members of each of the catalogue's sorted sets."""
    pipeline = store.redis.pipeline(transaction=False)
    for key in keys:
        pipeline.zrange(store.keys.public(key), 0, depth - 1, desc=True, withscores=True)
    return [{member: score / MILLION for member, score in best} for best in pipeline.execute()]


def read_scores(store: Store, key: str, members: Sequence[str]) -> Scores:
    """Those of some members that one of the catalogue's sorted sets has."""
    scores = store.redis.zmscore(store.keys.public(key), list(members)) if members else []
    found = zip(members, scores, strict=True)
    return {member.encode(): score / MILLION for member, score in found if score}


def read_alike(store: Store, places: Iterable[tuple[str, int]], everyone_up_to: int) -> set[str]:
    """For each (signature, count), that many people on either side of it; or everyone, if few."""
    key = store.keys.public(ALIKE)
    pipeline = store.redis.pipeline(transaction=False)
    if store.redis.zcard(key) <= everyone_up_to:
        pipeline.zrange(key, 0, -1)
    else:
        for signature, count in places:
            pipeline.zrangebylex(key, "[" + signature, "+", 0, count)
            pipeline.zrevrangebylex(key, "[" + signature, "-", 0, count)
    return {member.partition(b":")[2].decode() for some in pipeline.execute() for member in some}


def subscribe(store: Store) -> PubSub:
    """Once Redis has confirmed the subscription, no later change of a profile is missed."""
    channel = store.redis.pubsub()
    channel.subscribe(store.keys.public("changed"))
    channel.get_message(timeout=_SECONDS_TO_CONFIRM)
    return channel


class AsyncReader:
    """The lookups above, for asyncio."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._redis = connect_async(url, _MOST_CONNECTIONS)

    async def get_profile(self, keys: Keys, person: str) -> Json:
        return await self._redis.get(profile_key(keys, person))

    async def get_popular(self, keys: Keys) -> Json:
        return await self._redis.get(keys.public("popular"))

    async def get_profiles(self, keys: Keys, names: list[str]) -> Sequence[Json]:
        aliased = await self._redis.hmget(keys.public("aliases"), names)
        return await self._redis.mget(_profile_keys(keys, names, aliased))

    @asynccontextmanager
    async def subscribe(self, keys: Keys) -> AsyncIterator[redis.asyncio.client.PubSub]:
        # A connection of its own, so that subscribers cannot starve lookups.
        async with connect_async(self._url, 1) as own, own.pubsub() as channel:
            await channel.subscribe(keys.public("changed"))
            await channel.get_message(timeout=_SECONDS_TO_CONFIRM)
            yield channel

    async def close(self) -> None:
        await self._redis.aclose()


def _profile_keys(keys: Keys, names: Sequence[str], aliased: Sequence[Json]) -> list[str]:
    return [*(profile_key(keys, one) for one in _resolved(names, aliased)), keys.public("popular")]


def _resolved(names: Sequence[str], aliased: Sequence[Json]) -> list[str]:
    pairs = zip(names, aliased, strict=True)
    return [person.decode() if isinstance(person, bytes) else name for name, person in pairs]
