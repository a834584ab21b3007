"""One atomic, fenced step in Redis."""

import hashlib
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgpack
from redis import OutOfMemoryError

from tiecast.errors import ConflictError, DeposedError
from tiecast.state.changelog import MAX_LOG_BYTES, Changes, encode_changes
from tiecast.state.redis.fitness import no_right
from tiecast.state.redis.scripts import COMMIT, past_maxmemory

if TYPE_CHECKING:
    from tiecast.state.redis.store import Store

Argument = str | bytes | int | float
Command = Sequence[Argument]

# Short enough that a lookup never waits long behind a read.
_COMMANDS_PER_READ = 250


def new_token() -> bytes:
    return b"%d" % secrets.randbits(62)


def pack(commands: object) -> bytes:
    # Redis's MessagePack predates the binary type.
    return bytes(msgpack.packb(commands, use_bin_type=False))


def unpack(replies: bytes) -> list[Any]:
    return list(msgpack.unpackb(replies, raw=True))


def requests_of(commands: Iterable[Command]) -> Iterator[bytes]:
    remaining = iter(commands)
    while some := list(islice(remaining, _COMMANDS_PER_READ)):
        yield pack(some)


class Transaction:
    """Writes that happen together or not at all.

    `commit` raises DeposedError if a fence has moved, and ConflictError if anything read through
    `read` has changed. Neither writes. Integers beyond 2**53 must be passed as strings.
    """

    def __init__(self, store: "Store") -> None:
        self.store = store
        self.keys = store.keys
        self.settings = store.settings
        self.writes: list[Command] = []
        self._fences: list[Command] = []
        self._new_members: tuple[list[str], list[str]] = [], []
        self._watched: list[bytes] = []
        self._changes: list[Changes] = []
        self._callbacks: list[Callable[[], None]] = []

    def fence(self, key: str, field: str, value: bytes) -> None:
        self._fences.append((key, field, value))

    def read(self, commands: Iterable[Command]) -> list[Any]:
        """As `Store.read`, and commit only if the replies still hold."""
        replies = []
        for request in requests_of(commands):
            packed, head = self.store.read_script(keys=[self.keys.meta], args=[request])
            digest = hashlib.sha1(packed, usedforsecurity=False).hexdigest()
            self._watched += head or b"", request, digest.encode()
            replies += unpack(packed)
        return replies

    def write(self, *command: Argument) -> None:
        self.writes.append(command)

    def add_new(self, sets: Iterable[str], members: Iterable[str]) -> None:
        """Add each member to its set, and commit only if none of them is there yet."""
        self._new_members[0].extend(sets)
        self._new_members[1].extend(members)

    def announce(self, changes: Changes) -> None:
        self._changes.append(changes)

    def read_generation(self) -> bytes:
        """The store's generation. The commit fails if another has begun by then."""
        return self.read([("HGET", self.keys.meta, "generation")])[0] or b""

    def start_generation(self) -> None:
        """Make every stage drop what it holds in memory and read the state anew."""
        self.read_generation()
        self.write("HSET", self.keys.meta, "generation", new_token())
        self.announce(Changes())

    def after_commit(self, callback: Callable[[], None]) -> None:
        self._callbacks.append(callback)

    def commit(self) -> None:
        store, keys, record = self.store, self.keys, b""
        writes = self.writes
        if self._changes:
            changes = Changes.merged(self._changes)
            record = encode_changes(changes)
            if changes.forgotten:
                writes = [*writes, ("HSET", keys.meta, "erased", new_token())]
        names = [keys.meta, keys.changes, keys.about, *keys.backup]
        arguments = [pack(self._fences), pack(self._new_members), pack(writes), record]
        arguments += [new_token(), b"%d" % MAX_LOG_BYTES, *self._watched]
        try:
            outcome = store.commit_script(names, arguments)
        except OutOfMemoryError:
            # New events still wait: only the erasure, and what the stages make of it, may pass.
            if self._new_members[0] or not store.redis.exists(keys.freeing):
                raise
            outcome = store.redis.register_script(past_maxmemory(COMMIT))(names, arguments)
        if outcome == b"deposed":
            raise DeposedError("another worker has taken over, or Redis has lost recent writes")
        if outcome == b"conflict":
            raise ConflictError("the state changed while a batch was being merged")
        if outcome != b"done":
            raise no_right(keys, outcome.decode())
        for callback in self._callbacks:
            callback()
