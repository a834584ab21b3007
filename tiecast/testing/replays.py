"""Events replayed into throwaway Redis servers."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from datetime import date
from itertools import compress
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import msgspec

from tiecast.client import Client
from tiecast.errors import InputError, InvalidEventError, SettingsError
from tiecast.settings import Settings
from tiecast.state.redis.embedded import scratch_redis
from tiecast.streams.events import decode, encode, epoch_seconds
from tiecast.streams.importers.event_files import Chunk, read_files
from tiecast.streams.replay import replay

Item = str | PathLike[str] | Mapping[str, Any]
Events = Item | Iterable[Item]


class Replays:
    """Each call replays into a new Redis, which lasts until `close`, and returns its Client.

    `on_store` hears the settings of the store that each call has written to.

    >>> with Replays() as replays:
    ...     client = replays({"type": "tie", "time": "2026-01-05", "user": "ann", "other": "bob"})
    ...     [tie.person for tie in client.ties("ann")]
    ['bob']
    """

    def __init__(self, on_store: Callable[[Settings], None] = lambda settings: None) -> None:
        self._on_store = on_store
        self._settings: dict[Client, Settings] = {}
        self._opened = ExitStack()

    def __call__(
        self,
        *events: Events,
        until: str | float | date | None = None,
        user: str | None = None,
        into: Client | None = None,
        **settings: Any,
    ) -> Client:
        """Replay paths, events and lists of events, and return when the store has settled.

        `until` leaves out events after that moment, `user` owns imported bookmarks and documents,
        and `into` adds to an earlier call's store. Only the `settings` given here apply: neither
        tiecast.toml nor the environment does, and `min_writers` is 1 unless given. An invalid
        event raises InputError.
        """
        __tracebackhide__ = True
        chunks = _chunks(events, user)
        if until is not None:
            chunks = _up_to(_seconds(until), chunks)
        if into is not None and (settings or into not in self._settings):
            raise SettingsError("`into` takes a client of an earlier call, and keeps its settings")
        client = into or self._start(settings)
        chosen = self._settings[client]
        store = chosen.open_store(write=True)
        try:
            counts, rejections = replay(store, chosen.identities(store), chunks)
        finally:
            store.close()
        if rejections:
            lines = [f"{counts['rejected']:,} of the events are invalid:", *map(str, rejections)]
            raise InputError("\n  ".join(lines))
        self._on_store(chosen)
        return client

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, settings: Mapping[str, Any]) -> Client:
        if unknown := settings.keys() - (set(Settings.__struct_fields__) - {"redis"}):
            raise SettingsError(f"a replay has no setting {', '.join(sorted(unknown))}")
        fields = {name: fspath(v) if isinstance(v, PathLike) else v for name, v in settings.items()}
        fields.setdefault("min_writers", 1)  # made-up data is small, and has no secrets
        fields["redis"] = self._opened.enter_context(scratch_redis())
        try:
            chosen = msgspec.convert(fields, Settings)
        except msgspec.ValidationError as error:
            raise SettingsError(f"invalid setting: {error}".replace("$.", "")) from None
        client = self._opened.enter_context(Client(chosen.redis, chosen.namespace, chosen.secret))
        self._settings[client] = chosen
        return client


def _chunks(arguments: Iterable[Events], user: str | None) -> Iterator[Chunk]:
    """All paths are read together, so that a reply finds its author in another mailbox."""
    paths: list[Path] = []
    inline: list[bytes] = []
    for argument in arguments:
        for one in [argument] if isinstance(argument, str | PathLike | Mapping) else argument:
            if isinstance(one, str | PathLike):
                paths.append(Path(one))
            else:
                inline.append(encode(one))
    yield from read_files(paths, user=user)
    yield Chunk("inline event", range(1, len(inline) + 1), inline)


def _seconds(until: str | float | date) -> float:
    try:
        return epoch_seconds(until.isoformat() if isinstance(until, date) else until)
    except InvalidEventError as error:
        raise InputError(str(error).replace("`time`", "`until`")) from None


def _up_to(seconds: float, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    def is_kept(payload: bytes) -> bool:
        try:
            return decode(payload).seconds <= seconds
        except InvalidEventError:
            return True  # for ingest to reject, with its place

    for source, places, payloads in chunks:
        kept = list(map(is_kept, payloads))
        yield Chunk(source, list(compress(places, kept)), list(compress(payloads, kept)))
