"""The threads of public lists: who posted to each, and how each person's first message began.

A thread keeps a part for each poster, so that it can be worked out again without one who is
forgotten. Only a poster's own events write their part, so workers do not conflict.
"""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from tiecast.state.people import read_members, slices
from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Transaction

Place = tuple[str, str]  # a thread's address, and a poster


class ThreadPart(msgspec.Struct, array_like=True, order=True, frozen=True, gc=False):
    """A poster's first message in a thread, and the time of their last. The least opened it."""

    first: float
    digest: int  # orders messages of the same second
    subject: str
    bag: bytes  # packed term counts
    last: float

    def joined(self, other: "ThreadPart | None") -> "ThreadPart":
        """Both together. Order and repetition do not matter."""
        if other is None:
            return self
        return msgspec.structs.replace(min(self, other), last=max(self.last, other.last))


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(ThreadPart).decode


def add_thread_parts(transaction: Transaction, parts: Mapping[Place, ThreadPart]) -> None:
    keys = transaction.keys
    thread_key, poster_key = keys.private("thread", ""), keys.private("threads-of", "")
    stored = transaction.read(("HGET", thread_key + thread, poster) for thread, poster in parts)
    new = set()
    for ((thread, poster), part), old in zip(parts.items(), stored, strict=True):
        joined = part.joined(_decode(old) if old else None)
        transaction.write("HSET", thread_key + thread, poster, _encode(joined))
        if not old:
            transaction.write("SADD", poster_key + poster, thread)
            new.add(thread)
    if new:
        transaction.write("SADD", keys.private("threads"), *sorted(new))


def read_threads(reader: Reader, threads: Sequence[str]) -> list[dict[str, ThreadPart]]:
    """Each thread's parts, by poster."""
    key = reader.keys.private("thread", "")
    return [
        dict(zip(map(bytes.decode, flat[::2]), map(_decode, flat[1::2]), strict=True))
        for flat in reader.read(("HGETALL", key + thread) for thread in threads)
    ]


def scan_threads(store: Store) -> Iterator[tuple[str, dict[str, ThreadPart]]]:
    for threads in slices(read_members(store, store.keys.private("threads")), 500):
        yield from zip(threads, read_threads(store, threads), strict=True)


def erase_threads(transaction: Transaction, person: str) -> list[str]:
    """Take a person out of every thread, and return the addresses of those."""
    keys = transaction.keys
    [members] = transaction.read([("SMEMBERS", keys.private("threads-of", person))])
    threads = sorted(map(bytes.decode, members))
    sizes = transaction.read(("HLEN", keys.private("thread", thread)) for thread in threads)
    for thread, posters in zip(threads, sizes, strict=True):
        transaction.write("HDEL", keys.private("thread", thread), person)
        if posters == 1:
            transaction.write("SREM", keys.private("threads"), thread)
    transaction.write("UNLINK", keys.private("threads-of", person))
    return threads
