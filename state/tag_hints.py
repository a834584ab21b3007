"""Whose posts to read for a tag or a URL, so that a whole cluster needs no scan of every post.

Names share a fixed number of buckets, and a bucket only grows until the stage's next rebuild. It
lists too many people, never too few, at a tenth of the space of a set for each name.
"""

from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from tiecast.models.tags.ranking import name_order
from tiecast.state.keys import Keys
from tiecast.state.people import slices
from tiecast.state.store import Store
from tiecast.state.transaction import Command

BUCKETS = 1 << 14
Kind = Literal["tag", "url"]


def hint_writes(
    keys: Keys, kind: Kind, buckets: Iterable[tuple[int, list[str]]], *, replace: bool
) -> Iterator[Command]:
    """Add users to buckets or, with `replace`, make them all that the buckets hold."""
    prefix, written = keys.private("tag-hints", kind, ""), set()
    for bucket, users in buckets:
        written.add(bucket)
        listed = msgspec.json.encode(users)[1:-1] + b","
        yield "SET" if replace else "APPEND", f"{prefix}{bucket}", listed
    if replace:
        for some in slices(
            [f"{prefix}{one}" for one in range(BUCKETS) if one not in written], 1_000
        ):
            yield "UNLINK", *some


def read_hinted_users(store: Store, kind: Kind, names: Iterable[str]) -> list[str]:
    """Users who include everyone with a post that has all these tags, or this URL."""
    prefix = store.keys.private("tag-hints", kind, "")
    buckets = store.redis.mget([f"{prefix}{name_order(name) % BUCKETS}" for name in names])
    users = (set(msgspec.json.decode(b"[%s]" % (listed or b"")[:-1])) for listed in buckets)
    return sorted(set.intersection(*users))
