"""How far each partition has been read, and by whom.

A value is `<owner's token>:<next offset>`. A commit must find the value that its worker last
wrote, so neither a deposed worker nor one whose Redis went back in time can write.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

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


class LastRecord(NamedTuple):
    """The last that was fetched from a partition. A log that was cut and regrown has another."""

    offset: int
    digest: str


class LogNotes(NamedTuple):
    """What is known of the log to which a partition's offset refers."""

    topic_id: str = ""
    last_record: LastRecord | None = None
    gap: str = ""  # why events are missing, until the operator accepts that


_NOTES = "topic-ids", "last-records", "gaps"


def read_log_notes(store: Store, sources: Iterable[str]) -> dict[str, LogNotes]:
    names, notes = list(sources), {}
    columns = store.read(("HMGET", store.keys.private(key), *names) for key in _NOTES)
    for name, *row in zip(names, *columns, strict=True):
        topic_id, last, gap = ((value or b"").decode() for value in row)
        offset, _, digest = last.partition(":")
        notes[name] = LogNotes(topic_id, LastRecord(int(offset), digest) if last else None, gap)
    return notes


def write_last_records(store: Store, records: Mapping[str, LastRecord]) -> None:
    _write_fields(
        store, "last-records", {name: "{}:{}".format(*one) for name, one in records.items()}
    )


def write_gaps(store: Store, causes: Mapping[str, str]) -> None:
    _write_fields(store, "gaps", causes)


def read_gaps(store: Store) -> list[str]:
    [causes] = store.read([("HVALS", store.keys.private("gaps"))])
    return sorted(cause.decode() for cause in causes)


def accept_logs(store: Store, topic_ids: Mapping[str, str], begun_anew: Iterable[str]) -> None:
    """Note each source's topic id, if it has one, and drop what was known of the earlier logs."""
    transaction, (ids, *others) = store.transaction(), map(store.keys.private, _NOTES)
    transaction.writes += [("HSET", ids, source, one) for source, one in topic_ids.items() if one]
    transaction.writes += [("HDEL", key, source) for source in begun_anew for key in others]
    transaction.commit()


def read_lag(store: Store) -> int | None:
    """How many events in Kafka have yet to be applied. None if no worker has ever run."""
    lags = store.redis.hvals(store.keys.private("lag"))
    return sum(map(int, lags)) if lags else None


def write_lag(store: Store, lag: Mapping[str, int]) -> None:
    _write_fields(store, "lag", lag)


def _write_fields(store: Store, name: str, fields: Mapping[str, str | int]) -> None:
    if fields:
        store.redis.hset(store.keys.private(name), mapping=fields)  # type: ignore[arg-type]
