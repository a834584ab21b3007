"""Reading the change log."""

from typing import cast

from tiecast.state.changes import Changes, decode_changes
from tiecast.state.store import Store

_RECORDS_PER_READ = 64


def read_log_end(store: Store) -> tuple[bytes, bytes]:
    """The generation and the log's last position. Note both before reading the state."""
    generation, end = store.redis.hmget(store.keys.meta, ["generation", "log"])
    return cast(bytes, generation or b""), cast(bytes, end or b"")


def read_changes(store: Store, after: bytes, end: bytes) -> Changes | None:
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
