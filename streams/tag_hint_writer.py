"""Keeps the hints, by which a reader finds the posts of a tag or a URL, in step with the posts."""

from collections.abc import Iterator

import numpy as np

from tiecast.models.tags.post_table import PostTable
from tiecast.models.tags.tables import NOTHING, Array, distinct, firsts, runs
from tiecast.state.keys import Keys
from tiecast.state.tag_hints import BUCKETS, Record, hint_writes
from tiecast.state.transaction import Command

_ALWAYS_TOLERATED = 1_000


class HintWriter:
    """Appends, and writes everything anew once a third of what is listed is out of date."""

    def __init__(self, table: PostTable, keys: Keys) -> None:
        self._table = table
        self._keys = keys
        self._outdated = 0

    def writes(self, posts: Array, *, replace: bool) -> Iterator[Command]:
        table = self._table
        posts = posts[table.counted[posts] != table.previous[posts]]
        self._outdated += int(np.count_nonzero(table.previous[posts] != NOTHING))
        if self._outdated > table.size // 2 + _ALWAYS_TOLERATED:
            posts, replace, self._outdated = table.everything(), True, 0
        posts = posts[table.counted[posts] != NOTHING]
        yield from hint_writes(self._keys, "url", self._by_url(posts), replace=replace)
        yield from hint_writes(self._keys, "tag", self._by_tag(posts), replace=replace)

    def _by_url(self, posts: Array) -> Iterator[tuple[int, Record]]:
        table = self._table
        buckets = table.urls.names.order[table.urls.of_post[posts]] % BUCKETS
        for bucket, users in _grouped(buckets, table.users.of_post[posts]):
            yield bucket, self._names(users)

    def _by_tag(self, posts: Array) -> Iterator[tuple[int, Record]]:
        table = self._table
        posts = posts[table.users.of_post[posts].argsort()]
        starts, tags = table.sets.trie.spell(table.counted[posts])
        buckets = table.sets.names.order[tags]
        buckets %= BUCKETS
        places = np.arange(len(posts), dtype=np.int32).repeat(starts[1:] - starts[:-1])
        for bucket, chosen in _grouped(buckets, places):
            users, urls = table.users.of_post[posts[chosen]], table.urls.of_post[posts[chosen]]
            heads = firsts(users)
            counts = np.diff(heads, append=len(users)).tolist()
            # A URL's order is the hash that is also its field among a user's posts.
            fields = table.urls.names.order[urls].astype(">i8").tobytes()
            yield bucket, (self._names(users[heads]), counts, fields)

    def _names(self, users: Array) -> list[str]:
        return list(map(self._table.users.names.spelled.__getitem__, users.tolist()))


def _grouped(buckets: Array, members: Array) -> Iterator[tuple[int, Array]]:
    """Each bucket's distinct members, ascending. Overwrites `buckets`, as it may be large."""
    buckets <<= 32
    buckets |= members
    buckets.sort()
    members = buckets.astype(np.int32)
    buckets >>= 32
    return ((bucket, distinct(members[start:end])) for bucket, start, end in runs(buckets))
