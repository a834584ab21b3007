"""Lookups and subscriptions for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Self

from redis.asyncio.client import PubSub

from tiecast.client import Client
from tiecast.queries import lookups
from tiecast.queries.results import Lookup
from tiecast.queries.subscription import names_in
from tiecast.state.published import AsyncReader
from tiecast.state.redis.keys import Keys


class AsyncClient:
    """Takes the arguments of a `Client`, or one that is already made.

    The other queries compute, so run them off the loop: `asyncio.to_thread(client.blocking.why,
    "ann")`.
    """

    def __init__(
        self,
        url: str | Client | None = None,
        namespace: str | None = None,
        secret: str | None = None,
    ) -> None:
        self.blocking = url if isinstance(url, Client) else Client(url, namespace, secret)
        self._owns_blocking = self.blocking is not url
        self._reader = AsyncReader(self.blocking.url)
        self._keys: Keys | None = None

    async def person(self, name: str, *, min_quality: float | None = None) -> Lookup | None:
        """As `Client.person`."""
        keys = await self._checked_keys()
        if document := await self._reader.get_profile(keys, self.blocking.key_name(name)):
            profile = lookups.decode_lookup(document)
            if not lookups.is_doubtful(profile, min_quality):
                return profile
        return (await self.people([name], min_quality=min_quality))[0]

    async def people(
        self, names: Iterable[str], *, min_quality: float | None = None
    ) -> list[Lookup | None]:
        """As `Client.people`."""
        keys = await self._checked_keys()
        if not (keyed := list(map(self.blocking.key_name, lookups.several(names)))):
            return []
        return lookups.gated(await self._reader.get_profiles(keys, keyed), min_quality)

    async def popular(self) -> Lookup:
        document = await self._reader.get_popular(await self._checked_keys())
        return lookups.as_popular(document, fallback=False)

    @asynccontextmanager
    async def changes(
        self, people: Iterable[str] | None = None, *, heartbeat: float | None = None
    ) -> AsyncIterator[AsyncIterator[list[str]]]:
        """Lists of republished names; with `heartbeat`, an empty one after that long a silence."""
        keys = await self._checked_keys()
        wanted = None
        if people is not None:
            names = map(self.blocking.stored_name, lookups.several(people))
            wanted = await asyncio.to_thread(set, names)
        async with self._reader.subscribe(keys) as channel:
            yield _listen(channel, wanted, heartbeat)

    async def close(self) -> None:
        await self._reader.close()
        if self._owns_blocking:
            self.blocking.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _checked_keys(self) -> Keys:
        if self._keys is None:
            self._keys = await asyncio.to_thread(lambda: self.blocking.store.keys)
        return self._keys


async def _listen(
    channel: PubSub, wanted: set[str] | None, heartbeat: float | None
) -> AsyncIterator[list[str]]:
    while True:
        names = names_in(await channel.get_message(timeout=heartbeat or 30), wanted)
        if names or heartbeat:
            yield names
