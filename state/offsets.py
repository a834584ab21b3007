"""How far each partition has been read, and by whom.

A value is `<owner's token>:<next offset>`. A commit must find the value that its worker last
wrote, so neither a deposed worker nor one whose Redis went back in time can write.
"""

from collections.abc import Iterable, Mapping

from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction, new_token


class Offsets:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._key = store.keys.private("offsets")
        self._held: dict[str, bytes] = {}

    def claim(self, sources: Iterable[str]) -> dict[str, int | None]:
        """Depose the sources' previous owner, and return where to resume; None if never read."""
        names = list(sources)

        def take(transaction: Transaction) -> dict[str, int | None]:
            stored = transaction.read(("HGET", self._key, name) for name in names)
            offsets = {name: _offset(value) for name, value in zip(names, stored, strict=True)}
            self._write(transaction, offsets)
            return offsets

        return self._store.atomically(take)

    def advance(self, transaction: Transaction, offsets: Mapping[str, int]) -> None:
        for source in offsets:
            transaction.fence(self._key, source, self._held.get(source, b"unclaimed"))
        self._write(transaction, offsets)

    def _write(self, transaction: Transaction, offsets: Mapping[str, int | None]) -> None:
        token = new_token()
        values = {
            source: token + (b":" if offset is None else b":%d" % offset)
            for source, offset in offsets.items()
        }
        transaction.writes += [("HSET", self._key, *item) for item in values.items()]
        transaction.after_commit(lambda: self._held.update(values))


def read_offsets(store: Store) -> dict[str, int | None]:
    [flat] = store.read([("HGETALL", store.keys.private("offsets"))])
    return {
        name.decode(): _offset(value) for name, value in sorted(zip(*[iter(flat)] * 2, strict=True))
    }


def _offset(value: bytes) -> int | None:
    return int(offset) if value and (offset := value.partition(b":")[2]) else None
