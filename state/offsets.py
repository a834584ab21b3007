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
        self._written: dict[str, bytes] = {}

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
            transaction.fence(self._key, source, self._written.get(source, b"unclaimed"))
        self._write(transaction, offsets)

    def _write(self, transaction: Transaction, offsets: Mapping[str, int | None]) -> None:
        token = new_token()
        values = {
            source: token + (b":" if offset is None else b":%d" % offset)
            for source, offset in offsets.items()
        }
        transaction.writes += [("HSET", self._key, *item) for item in values.items()]
        transaction.after_commit(lambda: self._written.update(values))


def read_offsets(store: Store) -> dict[str, int | None]:
    [flat] = store.read([("HGETALL", store.keys.private("offsets"))])
    return {
        name.decode(): _offset(value) for name, value in sorted(zip(*[iter(flat)] * 2, strict=True))
    }


def _offset(value: bytes) -> int | None:
    return int(offset) if value and (offset := value.partition(b":")[2]) else None


def read_topic_ids(store: Store, sources: Iterable[str]) -> list[str]:
    """The id of the topic to which each source's offset refers, or "" if none is known."""
    key = store.keys.private("topic-ids")
    return [(one or b"").decode() for one in store.read(("HGET", key, name) for name in sources)]


def write_topic_ids(store: Store, ids: Mapping[str, str]) -> None:
    transaction = store.transaction()
    transaction.writes += [("HSET", store.keys.private("topic-ids"), *item) for item in ids.items()]
    transaction.commit()


def read_lag(store: Store) -> int | None:
    """How many events in Kafka have yet to be applied. None if no worker has ever run."""
    lags = store.redis.hvals(store.keys.private("lag"))
    return sum(map(int, lags)) if lags else None


def write_lag(store: Store, lag: Mapping[str, int]) -> None:
    if lag:
        store.redis.hset(store.keys.private("lag"), mapping=lag)  # type: ignore[arg-type]
