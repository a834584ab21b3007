"""A namespace as a file, and back.

A backup is the store at one moment, though workers go on: while it runs, a commit first queues a
copy of each key that it is the first to change. The file holds plain values, not Redis's own
encoding, so any version of Redis or Valkey can take it, under any namespace.
"""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgpack
import msgspec

from tiecast.errors import InputError, StoreError
from tiecast.state.redis import scripts
from tiecast.state.redis.store import RESTORING, Store, read_about
from tiecast.state.redis.transaction import Command, new_token, pack

_MAGIC = b"tiecast backup 1\n"
_KEYS_PER_STEP = 200
_BYTES_PER_WRITE = 1 << 20
# These belong to running processes. Without the log, each stage reads the restored state anew.
_LEFT_OUT = {"changes", "owners", "lag", "freeing", "backup", "backup:queue"}
_WRITERS = {b"string": "SET", b"hash": "HSET", b"set": "SADD", b"zset": "ZADD", b"list": "RPUSH"}


class _Record(NamedTuple):
    name: bytes  # the key, without its namespace
    kind: bytes
    milliseconds_to_live: int
    values: list[bytes]


def write_backup(store: Store, file: IO[bytes]) -> Iterator[int]:
    """Write the store to a file, and yield the number of keys copied by each step."""
    keys, token = store.keys, new_token()
    script = store.redis.register_script(scripts.BACKUP)
    left_out = {keys.private(name).encode() for name in _LEFT_OUT}

    def step(action: str, *names: bytes | str) -> list[bytes]:
        copies = script(keys=keys.backup, args=[action, token, *names])
        if copies is None and action == "begin":
            raise StoreError("another backup is running, or was killed within the last minute")
        if copies is None:
            raise StoreError("the store was emptied or replaced during the backup; try again")
        return list(copies)

    def steps() -> Iterator[list[bytes]]:
        cursor = None
        while cursor != 0:
            cursor, found = store.redis.scan(cursor or 0, keys.public("*"), _KEYS_PER_STEP)
            yield step("copy", *set(found) - left_out)
        while copies := step("end"):
            yield copies

    first = step("begin", keys.about.encode(), keys.meta.encode())
    try:
        with gzip.GzipFile("", "wb", 1, file) as packed:
            packed.write(_MAGIC + b"".join(first))
            for copies in steps():
                packed.write(b"".join(copies))
                yield len(copies)
    finally:
        script(keys=keys.backup, args=["close", token])


def check_backup(path: Path) -> dict[str, Any]:
    """Read a file to its end, or raise why it cannot be restored. Returns its store's settings."""
    records = _read_records(path)
    about = read_about(next(records).values[0])
    for _ in records:
        pass
    return dict(about["shape"])


def restore_backup(store: Store, path: Path) -> dict[bytes, bytes]:
    """Replace the namespace with a checked file, and return the file's blocks.

    Workers wait meanwhile. If this is interrupted, the store is refused until it is run again.
    """
    keys, records = store.keys, _read_records(path)
    about, blocks = next(records).values[0], {}
    left_out = {keys.private(name).encode() for name in _LEFT_OUT}
    write = store.redis.register_script(scripts.WRITE)
    store.empty(RESTORING)
    commands: list[Command] = []
    size = 0
    for record in records:
        key, values = keys.public("").encode() + record.name, record.values
        if key == keys.blocks.encode():
            # The store's own blocks stay: someone may have been forgotten since the backup.
            blocks = dict(zip(values[::2], values[1::2], strict=True))
            commands += [("HSETNX", key, *block) for block in blocks.items()]
        elif key not in left_out and key != keys.about.encode():
            commands += _commands_to_write(key, record)
        size += len(key) + sum(map(len, values)) + 20 * len(values)
        if size > _BYTES_PER_WRITE:
            write(args=[pack(commands)])
            commands, size = [], 0
    commands += [("HSET", keys.meta, "id", new_token(), "generation", new_token())]
    write(args=[pack([*commands, ("SET", keys.about, about)])])
    store.atomically(lambda transaction: transaction.start_generation())
    return blocks


def _commands_to_write(key: bytes, record: _Record) -> Iterator[Command]:
    yield "DEL", key  # a key may have been copied twice
    # Redis lists each member of a sorted set before its score, and takes it after.
    yield _WRITERS[record.kind], key, *record.values[:: -1 if record.kind == b"zset" else 1]
    if record.milliseconds_to_live > 0:
        yield "PEXPIRE", key, record.milliseconds_to_live


def _read_records(path: Path) -> Iterator[_Record]:
    """`about` comes first. gzip's checksum shows damage only at the end."""
    try:
        with gzip.open(path) as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                raise gzip.BadGzipFile
            for fields in msgpack.Unpacker(file, raw=True, max_buffer_size=0):
                yield msgspec.convert(fields, _Record)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, msgspec.ValidationError):
        raise InputError(
            f"{path} is not from `tiecast backup`, or is damaged or cut short"
        ) from None
