"""Which posts to read for a tag or a URL, so that a whole cluster costs no more than its size.

Names share a fixed number of buckets, at a tenth of the space of a set for each. A URL's bucket is
a run of four-byte hashes of users. A tag's follows each hash with the post's field among that
user's posts. A bucket may list too many posts, never too few, so the reader checks each.
"""

import struct
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Literal

import msgspec

from tiecast.models.tags.ranking import name_order
from tiecast.state.people import slices
from tiecast.state.posts import Post, read_posts
from tiecast.state.redis.keys import Keys
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Command

BUCKETS = 1 << 14
Kind = Literal["tag", "url"]

_LAYOUTS: dict[Kind, str] = {"url": ">I", "tag": ">I8s"}
_decode_post = msgspec.msgpack.Decoder(Post).decode


def user_hashes_key(keys: Keys) -> str:
    """A sorted set of users, each scored by the last four bytes of `name_order`."""
    return keys.private("tag-marks")


def hint_writes(
    store: Store, kind: Kind, entries: Iterable[tuple[int, bytes]], *, replace: bool
) -> Iterator[Command]:
    """Add entries to buckets or, with `replace`, make these all that the buckets hold."""
    if not replace:
        yield from (("APPEND", _bucket_key(store, kind, at), packed) for at, packed in entries)
        return
    wanted = dict(entries)
    for bucket, (key, stored) in enumerate(_scan_buckets(store, kind)):
        yield from _replacement(key, stored, wanted.get(bucket, b""))


def has_tagged(store: Store, users: Collection[str]) -> bool:
    return any(store.read([("ZMSCORE", user_hashes_key(store.keys), *users)])[0])


def hint_removal(store: Store, users: Collection[str]) -> Iterator[Command]:
    """Leave no trace of some users. Their outdated entries may be in any bucket."""
    key = user_hashes_key(store.keys)
    [hashes] = store.read([("ZMSCORE", key, *users)]) if users else [[]]
    if not (hashes := set(map(int, filter(None, hashes)))):
        return
    hashes -= {hashed for user, hashed in _users(store, hashes) if user not in users}
    traces = [struct.pack(">I", hashed) for hashed in hashes]
    for kind, layout in _LAYOUTS.items():
        for bucket_key, stored in _scan_buckets(store, kind):
            if any(trace in stored for trace in traces):
                kept = (one for one in struct.iter_unpack(layout, stored) if one[0] not in hashes)
                packed = b"".join(struct.pack(layout, *one) for one in kept)
                yield from _replacement(bucket_key, stored, packed)
    yield "ZREM", key, *users


def _bucket_key(store: Store, kind: Kind, bucket: int) -> str:
    return store.keys.private("tag-hints", kind, str(bucket))


def _scan_buckets(store: Store, kind: Kind) -> Iterator[tuple[str, bytes]]:
    for buckets in slices(range(BUCKETS), 512):
        keys = [_bucket_key(store, kind, bucket) for bucket in buckets]
        [stored] = store.read([("MGET", *keys)])
        yield from ((key, packed or b"") for key, packed in zip(keys, stored, strict=True))


def _replacement(key: str, old: bytes, new: bytes) -> Iterator[Command]:
    if new != old:
        yield ("SET", key, new) if new else ("UNLINK", key)


def read_posts_of_url(store: Store, url: str) -> list[Post]:
    users = _users(store, {hashed for [hashed] in _entries(store, "url", url)})
    return list(filter(None, read_posts(store, [(user, url) for user, _ in users])))


def read_hinted_posts(store: Store, tags: Iterable[str]) -> Iterator[tuple[str, Post]]:
    """Users and their posts, among which are all the posts that have all the tags."""
    first, *others = (_entries(store, "tag", tag) for tag in tags)
    fields = defaultdict(list)
    for hashed, field in set(first).intersection(*others):
        fields[hashed].append(field)
    key = store.keys.private("posts", "")
    for some in slices(_users(store, fields), 100):
        replies = store.read(("HMGET", key + user, *fields[hashed]) for user, hashed in some)
        for (user, _), stored in zip(some, replies, strict=True):
            yield from ((user, post) for post in map(_decode_post, filter(None, stored)))


def _entries(store: Store, kind: Kind, name: str) -> Iterator[Any]:
    [packed] = store.read([("GET", _bucket_key(store, kind, name_order(name) % BUCKETS))])
    return struct.iter_unpack(_LAYOUTS[kind], packed or b"")


def _users(store: Store, hashes: Collection[int]) -> list[tuple[str, int]]:
    key = user_hashes_key(store.keys)
    replies = store.read(("ZRANGEBYSCORE", key, hashed, hashed) for hashed in hashes)
    return [
        (user.decode(), hashed)
        for hashed, users in zip(hashes, replies, strict=True)
        for user in users
    ]
