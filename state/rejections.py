"""Where invalid events were and what was wrong with them. Their content is never stored."""

from collections.abc import Iterator, Sequence

import msgspec

from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction

MAX_KEPT = 100_000


class Rejection(msgspec.Struct, frozen=True):
    source: str  # a file, or a topic and partition
    place: int  # a line or an offset
    cause: str

    def __str__(self) -> str:
        return f"{self.source}:{self.place}: {self.cause}"


def add_rejections(transaction: Transaction, rejections: Sequence[Rejection]) -> None:
    if rejections:
        key = transaction.keys.private("rejections")
        transaction.write("RPUSH", key, *map(msgspec.json.encode, rejections))
        transaction.write("LTRIM", key, -MAX_KEPT, -1)


def read_rejections(store: Store, last: int = MAX_KEPT) -> Iterator[Rejection]:
    """The latest rejections, oldest first, each once."""
    stored = store.redis.lrange(store.keys.private("rejections"), -last, -1)
    return (msgspec.json.decode(one, type=Rejection) for one in dict.fromkeys(stored))
