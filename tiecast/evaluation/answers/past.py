"""Events kept for a second reading, and a store that knows only some of them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

import msgpack
import msgspec

from tiecast.client import Client
from tiecast.errors import InvalidEventError
from tiecast.settings import Settings
from tiecast.streams.events import Event, decode
from tiecast.streams.importers.event_files import Chunk
from tiecast.streams.replay import replay


class Spool:
    """The input may be a pipe, and too large for memory, so it is copied to a temporary file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def recording(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        for chunk in chunks:
            self._file.write(msgpack.packb(chunk.payloads))
            yield chunk

    def batches(self) -> Iterator[list[tuple[Event, bytes]]]:
        """The valid events and their payloads, from the start."""
        self._file.seek(0)
        for payloads in msgpack.Unpacker(self._file, max_buffer_size=0):
            batch = []
            for payload in payloads:
                with suppress(InvalidEventError):
                    batch.append((decode(payload), payload))
            yield batch


@contextmanager
def replayed(
    settings: Settings, spool: Spool, is_past: Callable[[Event], bool]
) -> Iterator[Client]:
    """A client of a new store, whose topics, weights and keywords come from the past alone."""
    namespace = f"{settings.namespace}-past"
    past = ([payload for event, payload in batch if is_past(event)] for batch in spool.batches())
    chunks = (Chunk(namespace, range(len(payloads)), payloads) for payloads in past if payloads)
    store = msgspec.structs.replace(settings, namespace=namespace).open_store(write=True)
    try:
        replay(store, settings.identities(store), chunks)
        with Client(store.url, namespace, settings.secret) as client:
            yield client
    finally:
        store.clear()
        store.close()
