"""The change log. A record names what was touched, never a delta, so rereading is always safe."""

import time
from typing import TYPE_CHECKING, Any, cast

import msgspec

if TYPE_CHECKING:
    from tiecast.state.redis.store import Store

MAX_LOG_BYTES = 64 << 20
LOG_START = b"0-0"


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
    tagged: list[str] = []  # people whose tag topics changed
    profiles: list[str] = []  # people whose profile was published or withdrawn
    time: float = msgspec.field(default_factory=time.time)  # of the oldest commit, for metrics

    @classmethod
    def merged(cls, records: list["Changes"]) -> "Changes":
        if len(records) == 1:
            return records[0]
        names: dict[str, Any] = {
            field: list(dict.fromkeys(name for one in records for name in getattr(one, field)))
            for field in ("ties", "own", "declarations", "posts", "files", "tagged", "profiles")
        }
        return cls(**names, time=min(one.time for one in records))


encode_changes = msgspec.msgpack.Encoder().encode
decode_changes = msgspec.msgpack.Decoder(Changes).decode


def logged_bytes(position: bytes | str) -> int:
    """How many bytes the log had taken in by a position.

    >>> logged_bytes(b"512-77")
    512
    """
    return int(position.split(b"-")[0] if isinstance(position, bytes) else position.split("-")[0])


_RECORDS_PER_READ = 64


def read_log_end(store: "Store") -> tuple[bytes, bytes]:
    """The generation and the log's last position. Note both before reading the state."""
    generation, end = store.redis.hmget(store.keys.meta, ["generation", "log"])
    return cast(bytes, generation or b""), cast(bytes, end or b"")


def read_changes(store: "Store", after: bytes, end: bytes) -> Changes | None:
    """All that changed between two different positions, or None if the log no longer tells."""
    records = []
    while after != end:
        command = "XRANGE", store.keys.changes, b"(" + after, end, "COUNT", _RECORDS_PER_READ
        [entries] = store.read([command])
        # Each record names the one before it, so a trimmed or replaced log shows.
        if not entries or entries[0][1][1] != after:
            return None
        records += [decode_changes(fields[3]) for _, fields in entries]
        after = entries[-1][0]
    return Changes.merged(records)
