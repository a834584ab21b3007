"""Each user's current bookmark of each URL.

Fields are hashes of the URL, so the tombstone of a private or deleted bookmark does not name it.
Nor does a personal one, which keeps only its words.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from xxhash import xxh3_64_digest

from tiecast.models.clock import is_ahead
from tiecast.state.people import enrol, read_people, slices
from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Transaction


class Post(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """A public bookmark, or with no `url` a personal one.

    With no `bag` either, it is the tombstone that keeps an older event from reviving one.
    """

    time: float
    digest: int = 0
    url: str = ""
    tags: tuple[str, ...] = ()
    title: str = ""
    bag: bytes | None = None  # packed term counts, where there was more than tags and a title

    @property
    def is_tombstone(self) -> bool:
        return not self.url and self.bag is None

    @property
    def precedence(self) -> tuple[float, bool, bool, int]:
        """The latest wins, then the one that shows least. One dated in the future always loses."""
        time = -math.inf if is_ahead(self.time) else self.time
        return time, self.is_tombstone, not self.url, self.digest

    @property
    def heading(self) -> str:
        return "\n".join((*self.tags, self.title))

    @property
    def content(self) -> str | bytes:
        """The post's document: packed term counts, or plain text."""
        return self.heading if self.bag is None else self.bag


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Post).decode


def read_stored_posts(reader: Reader, places: Sequence[tuple[str, str]]) -> list[Post | None]:
    """The post or tombstone of each (user, url)."""
    key = reader.keys.private("posts", "")
    values = reader.read(("HGET", key + user, xxh3_64_digest(url.encode())) for user, url in places)
    return [_decode(value) if value else None for value in values]


def read_posts(reader: Reader, places: Sequence[tuple[str, str]]) -> list[Post | None]:
    """The public post of each (user, url), or None."""
    return [post if post and post.url else None for post in read_stored_posts(reader, places)]


def read_posts_of(reader: Reader, users: Sequence[str]) -> list[list[Post]]:
    """Each user's public posts, in no set order."""
    return [[post for post in posts if post.url] for posts in read_all_posts(reader, users)]


def read_all_posts(reader: Reader, users: Sequence[str]) -> list[list[Post]]:
    """As `read_posts_of`, with the personal posts and the tombstones."""
    key = reader.keys.private("posts", "")
    hashes = reader.read(("HVALS", key + user) for user in users)
    return [list(map(_decode, values)) for values in hashes]


def scan_posts(store: Store) -> Iterator[tuple[str, list[Post]]]:
    """Each user who has public posts, in order, with those posts in no set order."""
    for users in slices(read_people(store, "bookmark"), 200):
        for user, posts in zip(users, read_posts_of(store, users), strict=True):
            if posts:
                yield user, posts


def write_posts(transaction: Transaction, posts: Mapping[tuple[str, str], Post]) -> None:
    fields: dict[str, list[bytes]] = defaultdict(list)
    for (user, url), post in posts.items():
        fields[user] += xxh3_64_digest(url.encode()), _encode(post)
    key = transaction.keys.private("posts", "")
    transaction.writes += [("HSET", key + user, *flat) for user, flat in fields.items()]
    enrol(transaction, "bookmark", {user for (user, _), post in posts.items() if post.url})


def count_posts(store: Store) -> int:
    """Posts and tombstones together."""
    key = store.keys.private("posts", "")
    return sum(store.read(("HLEN", key + user) for user in read_people(store, "bookmark")))


def copy_posts(transaction: Transaction, alias: str, user: str) -> list[tuple[Post | None, Post]]:
    """Copy to a user those of an alias's posts that win. Returns each (post replaced, winner)."""
    key = transaction.keys.private("posts", "")
    [flat] = transaction.read([("HGETALL", key + alias)])
    rivals = transaction.read(("HGET", key + user, field) for field in flat[::2])
    moved = []
    for field, value, rival in zip(flat[::2], flat[1::2], rivals, strict=True):
        old, post = _decode(rival) if rival else None, _decode(value)
        if old is None or post.precedence > old.precedence:
            transaction.write("HSET", key + user, field, value)
            moved.append((old, post))
    return moved


def erase_posts(transaction: Transaction, user: str) -> list[tuple[str, str]]:
    """Remove a user's posts, and return the (user, url) of the public ones."""
    [posts] = read_posts_of(transaction, [user])
    transaction.write("UNLINK", transaction.keys.private("posts", user))
    return sorted((user, post.url) for post in posts)
