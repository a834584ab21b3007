"""The change log. A record names what was touched, never a delta, so rereading is always safe."""

import time
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import msgspec

if TYPE_CHECKING:
    from tiecast.state.redis.store import Store
    from tiecast.state.redis.transaction import Transaction

MAX_LOG_BYTES = 64 << 20
LOG_START = b"0-0"
_RECORDS_PER_READ = 64
_BYTES_KEPT_FOR_CLIENTS = 4 << 20  # they follow the log too, but record no position


class Changes(msgspec.Struct, omit_defaults=True):
    """What one or more commits touched.

    >>> merged = Changes.merged([Changes(own=["bob", "ann"]), Changes(own=["ann"])])
    >>> merged.own
    ['bob', 'ann']
    """

    ties: list[tuple[str, str]] = []  # (sender, recipient)
    own: list[str] = []
    declarations: list[str] = []
    posts: list[tuple[str, str]] = []  # (user, url)
    files: list[str] = []
    threads: list[str] = []  # the addresses of public threads
    messages: list[tuple[str, float]] = []  # (sender, the time of their earliest one touched)
    preferences: list[str] = []
    # People who are gone. What that did to others is named in the other fields, as for any change.
    forgotten: list[str] = []
    tagged: list[str] = []  # people whose tag topics changed
    keywords: list[str] = []  # people whose shown keywords changed
    profiles: list[str] = []  # people whose profile was published or withdrawn
    model: bool = False  # its weights or labels changed, while its topics and version stayed
    settings: bool = False
    time: float = msgspec.field(default_factory=time.time)  # of the oldest commit, for metrics

    @classmethod
    def merged(cls, records: list["Changes"]) -> "Changes":
        if len(records) == 1:
            return records[0]
        merged = cls(time=min((one.time for one in records), default=time.time()))
        for field in cls.__struct_fields__:
            values: list[Any] = [value for one in records if (value := getattr(one, field))]
            if values and field != "time":
                setattr(merged, field, values[0] is True or list(dict.fromkeys(chain(*values))))
        return merged


encode_changes = msgspec.msgpack.Encoder().encode
decode_changes = msgspec.msgpack.Decoder(Changes).decode


def logged_bytes(position: bytes | str) -> int:
    """How many bytes the log had taken in by a position.

    >>> logged_bytes(b"512-77")
    512
    """
    return int(position.split(b"-")[0] if isinstance(position, bytes) else position.split("-")[0])


def read_log_end(store: "Store") -> tuple[bytes, bytes]:
    """The generation and the log's last position. Note both before reading the state."""
    generation, end = store.redis.hmget(store.keys.meta, ["generation", "log"])
    return cast(bytes, generation or b""), cast(bytes, end or b"")


def read_changes(store: "Store", after: bytes, end: bytes) -> Changes | None:
    """All that changed between two positions, or None if the log no longer tells."""
    records = []
    while after != end:
        command = "XRANGE", store.keys.changes, b"(" + after, end, "COUNT", _RECORDS_PER_READ
        [entries] = store.read([command])
        # Each record names the one before it, so a trimmed or replaced log shows.
        if not entries or entries[0][1][1] != after:
            return None
        try:
            records += [decode_changes(fields[3]) for _, fields in entries]
        except msgspec.DecodeError:
            return None
        after = entries[-1][0]
    return Changes.merged(records)


class Cursor:
    """A reader's place in the log. A new one, or one that is `rewind`-ed, has none."""

    def __init__(self, store: "Store") -> None:
        self._store = store
        self.generation = self.position = b""

    def advance(self, to: tuple[bytes, bytes] | None = None) -> Changes | None:
        """Move to the log's end, which `to` gives if the caller has just read it.

        Returns what changed on the way, or None if the caller must now read the whole state:
        at first, in a new generation, and after falling behind the log.
        """
        generation, end = to or read_log_end(self._store)
        changes = None
        if self.position and generation == self.generation:
            changes = read_changes(self._store, self.position, end)
        self.generation, self.position = generation, end
        return changes

    def rewind(self) -> None:
        self.position = b""

    def wait(self, seconds: float) -> None:
        """Block until the log has grown past this place, or the time is up."""
        streams = {self._store.keys.changes: self.position}
        self._store.redis.xread(streams, count=1, block=max(1, int(seconds * 1000)))  # type: ignore[arg-type]


def request_purge(transaction: "Transaction") -> None:
    """Have the records so far, which hold names, dropped as soon as every stage has read them."""
    [end] = transaction.store.read([("HGET", transaction.keys.meta, "log")])
    transaction.write("HSET", transaction.keys.private("purges"), repr(time.time()), end)


def read_purges(store: "Store") -> dict[bytes, tuple[float, int]]:
    """Each open request, with its time and the bytes logged by then."""
    [flat] = store.read([("HGETALL", store.keys.private("purges"))])
    pairs = zip(flat[::2], flat[1::2], strict=True)
    return {request: (float(request), logged_bytes(end)) for request, end in pairs}


def trim_log(
    transaction: "Transaction", slowest: int, *, is_purging: bool, purged: Sequence[bytes]
) -> None:
    """Drop the records that every stage is done with: those of the first `slowest` bytes."""
    oldest = slowest + 1 if is_purging else max(0, slowest - _BYTES_KEPT_FOR_CLIENTS)
    transaction.write("XTRIM", transaction.keys.changes, "MINID", str(oldest))
    if purged:
        transaction.write("HDEL", transaction.keys.private("purges"), *purged)


def read_latest_profiles(store: "Store", limit: int) -> list[str]:
    """The people whose profiles the last few records republished, newest first."""
    [entries] = store.read(
        [("XREVRANGE", store.keys.changes, "+", "-", "COUNT", _RECORDS_PER_READ)]
    )
    people: dict[str, None] = {}
    for _, fields in entries:
        if len(people) < limit:
            people |= dict.fromkeys(decode_changes(fields[3]).profiles)
    return list(people)[:limit]
