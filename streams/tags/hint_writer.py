"""Keeps the hints, by which a reader finds the posts of a tag or a URL, in step with the posts."""

from collections.abc import Iterator

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.tags.post_table import PostTable
from tiecast.models.tags.tables import NOTHING, runs, sorted_union
from tiecast.state.redis.store import Store
from tiecast.state.tags.hints import BUCKETS, hint_writes
from tiecast.state.tags.writes import Counts, TagWrites, Writes

_ALWAYS_TOLERATED = 1_000
_TAG_ENTRY = np.dtype([("user", ">u4"), ("field", ">i8")])


class HintWriter:
    """Appends, and writes everything anew once a third of what is listed is out of date."""

    def __init__(self, table: PostTable, store: Store) -> None:
        self._table = table
        self._store = store
        self._outdated = 0

    def writes(self, posts: Array, *, replace: bool) -> Writes:
        table = self._table
        posts = posts[table.counted[posts] != table.previous[posts]]
        self._outdated += int(np.count_nonzero(table.previous[posts] != NOTHING))
        if self._outdated > table.size // 2 + _ALWAYS_TOLERATED:
            posts, replace, self._outdated = table.everything(), True, 0
        posts = posts[table.counted[posts] != NOTHING]
        users = sorted_union(table.users.of_post[posts])
        yield from TagWrites(self._store, replace=replace).user_hashes(self._hashed(users))
        hashes = table.users.numbering.order[table.users.of_post[posts]].astype(">u4")
        # A URL's order is the hash that is also its field among a user's posts.
        fields = table.urls.numbering.order[table.urls.of_post[posts]]
        places = np.arange(len(posts), dtype=np.int32)
        by_url = _bucketed(fields.copy(), places, hashes)
        yield from hint_writes(self._store, "url", by_url, replace=replace)

        entries = np.empty(len(posts), _TAG_ENTRY)
        entries["user"], entries["field"] = hashes, fields
        starts, tags = table.sets.trie.spell(table.counted[posts])
        places = places.repeat(starts[1:] - starts[:-1])
        by_tag = _bucketed(table.sets.tags.order[tags], places, entries)
        del hashes, fields, starts, tags, places
        yield from hint_writes(self._store, "tag", by_tag, replace=replace)

    def _hashed(self, users: Array) -> Counts:
        names = self._table.users.numbering
        hashes = names.order[users].astype(np.uint32).tolist()
        return list(zip(hashes, names.named(users), strict=True))


def _bucketed(orders: Array, places: Array, entries: Array) -> Iterator[tuple[int, bytes]]:
    """The entries at the places, grouped by bucket. Overwrites `orders`, as it may be large."""
    orders %= BUCKETS
    orders <<= 32
    orders |= places
    orders.sort()
    places = orders.astype(np.int32)
    orders >>= 32
    return ((bucket, entries[places[start:end]].tobytes()) for bucket, start, end in runs(orders))
