"""Which posts to read for a tag or a URL, so that a whole cluster costs no more than its size.

Names share a fixed number of buckets, each a run of MessagePack records. A bucket lists too many
posts, never too few, at a tenth of the space of a set for each name.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgpack
import msgspec

from tiecast.models.tags.ranking import name_order
from tiecast.state.keys import Keys
from tiecast.state.people import slices
from tiecast.state.posts import Post, read_posts
from tiecast.state.store import Store
from tiecast.state.transaction import Command

BUCKETS = 1 << 14
FIELD_BYTES = 8
Kind = Literal["tag", "url"]
# A URL's record is users. A tag's is users, how many posts each has, and those posts' fields.
Record = list[str] | tuple[list[str], list[int], bytes]

_decode_post = msgspec.msgpack.Decoder(Post).decode


def hint_writes(
    keys: Keys, kind: Kind, records: Iterable[tuple[int, Record]], *, replace: bool
) -> Iterator[Command]:
    """Add a record to each bucket or, with `replace`, make these all that the buckets hold."""
    prefix, written = keys.private("tag-hints", kind, ""), set()
    for bucket, record in records:
        written.add(bucket)
        yield "SET" if replace else "APPEND", f"{prefix}{bucket}", msgspec.msgpack.encode(record)
    if replace:
        unused = [f"{prefix}{bucket}" for bucket in range(BUCKETS) if bucket not in written]
        for some in slices(unused, 1_000):
            yield "UNLINK", *some


def read_posts_of_url(store: Store, url: str) -> list[Post]:
    users = {user for record in _records(store, "url", url) for user in record}
    return list(filter(None, read_posts(store, [(user, url) for user in users])))


def read_hinted_posts(store: Store, tags: Iterable[str]) -> Iterator[tuple[str, Post]]:
    """Users and their posts, among which are all the posts that have all the tags."""
    first, *others = (_fields_by_user(store, tag) for tag in tags)
    shared = [
        (user, fields)
        for user in set(first).intersection(*others)
        if (fields := set.intersection(*(_split(one[user]) for one in (first, *others))))
    ]
    key = store.keys.private("posts", "")
    for some in slices(shared, 100):
        replies = store.read(("HMGET", key + user, *fields) for user, fields in some)
        for (user, _), stored in zip(some, replies, strict=True):
            yield from ((user, post) for post in map(_decode_post, filter(None, stored)))


def _records(store: Store, kind: Kind, name: str) -> Iterable[Any]:
    key = store.keys.private("tag-hints", kind, str(name_order(name) % BUCKETS))
    records = msgpack.Unpacker(max_buffer_size=0)
    records.feed(store.redis.get(key) or b"")
    return records  # type: ignore[no-any-return]


def _fields_by_user(store: Store, tag: str) -> dict[str, bytes]:
    fields_of: dict[str, bytes] = defaultdict(bytes)
    for users, counts, fields in _records(store, "tag", tag):
        end = 0
        for user, count in zip(users, counts, strict=True):
            start, end = end, end + count * FIELD_BYTES
            fields_of[user] += fields[start:end]
    return fields_of


def _split(fields: bytes) -> set[bytes]:
    return {fields[start : start + FIELD_BYTES] for start in range(0, len(fields), FIELD_BYTES)}
