"""The users, or the URLs, of each topic, and the topics of each: sizes and ranked heads.

Whole clusters are never held. A change counts again the posts of the owners that it touches, and
moves those owners within the heads.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.tags.heads import heads_of, revise_heads
from tiecast.models.tags.post_table import Owners, PostTable
from tiecast.models.tags.ranking import HEAD
from tiecast.models.tags.tables import NOTHING, grown, sorted_union
from tiecast.models.tags.topic_table import TopicCounts, TopicTable


class OwnerTopics(NamedTuple):
    """For some owners: how many topics each has, the best, and the owner's posts in those."""

    owners: Array
    sizes: Array
    topics: Array
    posts: Array
    moved: Array  # the topics in which any of these owners gained or lost a post


class Clusters:
    def __init__(self, owners: Owners, posts: PostTable, topics: TopicTable) -> None:
        self.owners = owners
        self.sizes: Array = np.zeros(0, np.int64)
        self._ids: Array = np.zeros((0, HEAD), np.int32)
        self._scores: Array = np.zeros((0, HEAD), np.float64)
        self._empty: Array = np.zeros(0, np.bool_)  # by topic: its cluster is being filled anew
        self._stale: Array = np.zeros(0, np.bool_)  # by topic: its head may lack someone
        self._unlisted: Array = np.zeros(0, np.bool_)  # by owner
        self._posts = posts
        self._topics = topics

    def head(self, topic: int) -> list[tuple[str, int]]:
        names = self.owners.numbering.names
        best = zip(self._ids[topic].tolist(), self._scores[topic].tolist(), strict=True)
        return [(names[owner], int(posts)) for owner, posts in best if owner != NOTHING]

    def set_unlisted(self, owners: Array, unlisted: Array) -> Array:
        """Leave owners out of every cluster, or let them back. Returns the topics that this moves.

        Call it after `TagIndex.advance`. The next `update` fills those topics' clusters anew.
        """
        self._unlisted = grown(self._unlisted, len(self.owners.numbering))
        changed = owners[self._unlisted[owners] != unlisted]
        self._unlisted[owners] = unlisted
        starts, theirs = self.owners.posts.of(changed)
        sets = self._posts.counted[theirs], self._posts.previous[theirs]
        found = (some.topics for some in self._topics.count_posts(starts, *sets))
        topics = sorted_union(changed[:0], *found)
        self._stale = grown(self._stale, len(self._topics.tags))
        self._stale[topics] = True
        return topics

    def update(self, posts: Array, began: list[int]) -> Iterator[OwnerTopics]:
        """Follow the changed posts, which must include all those of the topics that began.

        The clusters are right once the iterator is spent.
        """
        self._clear(began)
        for owners, counts in self._recount(posts, self._posts.previous):
            best = heads_of(
                counts.starts, counts.topics, counts.now, counts.now > 0, self._topics.order
            )
            yield OwnerTopics(owners, *best, counts.topics[counts.now != counts.before])
        self._empty.fill(False)
        if stale := self._stale.nonzero()[0].tolist():
            self._clear(stale)
            topics = [self._topics.members[topic] for topic in stale]
            for _ in self._recount(self._posts.around(topics, posts[:0]), self._posts.counted):
                pass
            self._empty.fill(False)

    def _clear(self, topics: list[int]) -> None:
        if not topics:
            return
        size = len(self._topics.tags)
        self.sizes, self._scores = grown(self.sizes, size), grown(self._scores, size)
        self._ids = grown(self._ids, size)
        self._empty, self._stale = grown(self._empty, size), grown(self._stale, size)
        self.sizes[topics], self._ids[topics] = 0, NOTHING
        self._empty[topics], self._stale[topics] = True, False

    def _recount(self, posts: Array, before: Array) -> Iterator[tuple[Array, TopicCounts]]:
        owners = sorted_union(self.owners.of_post[posts])
        starts, theirs = self.owners.posts.of(owners)
        self._unlisted = grown(self._unlisted, len(self.owners.numbering))
        for counts in self._topics.count_posts(starts, self._posts.counted[theirs], before[theirs]):
            is_listed = ~self._unlisted[owners[counts.rows]].repeat(np.diff(counts.starts))
            now, was = counts.now * is_listed, counts.before * is_listed
            revise_heads(
                *(owners[counts.rows], counts.starts, counts.topics, now, was),
                *(self._empty, self.owners.numbering.order),
                *(self.sizes, self._ids, self._scores, self._stale),
            )
            yield owners[counts.rows], counts
