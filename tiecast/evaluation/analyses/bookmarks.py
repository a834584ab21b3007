"""The posts and their topics as matrices."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array
from tiecast.models.tags.index import TagIndex
from tiecast.models.tags.tag_sets import starts_of


class Bookmarks:
    """Mines an index that has been given its postings and has not yet advanced."""

    def __init__(self, index: TagIndex) -> None:
        update = index.advance()
        index.fill_clusters(update)
        table, posts = index.posts, update.posts
        self.tag_names = index.sets.tags
        self.url_names = table.urls.numbering
        self.users, self.urls = table.users.of_post[posts], table.urls.of_post[posts]
        self.times = table.times[posts]
        self.tags = self._sets(*index.sets.trie.spell(table.counted[posts]))  # by post
        self.tag_counts: Array = index.sets.counts[: len(self.tag_names)]

        members = index.topics.members
        tags = np.array([tag for topic in members for tag in topic], np.int32)
        self.topics = self._sets(starts_of(members), tags)
        self.topic_order = index.topics.order[: len(members)]
        self.supports = np.array([index.closed.supports[topic] for topic in members], np.int64)
        self.topic_users = index.users.sizes[: len(members)]
        self.topic_urls = index.urls.sizes[: len(members)]

    @cached_property
    def tags_by_user(self) -> sparse.csr_array:
        return summed_by(self.users, self.tags)

    @cached_property
    def tags_by_url(self) -> sparse.csr_array:
        return summed_by(self.urls, self.tags)

    def url_clusters(self, topics: Sequence[int] | Array) -> sparse.csr_array:
        """Topics by URLs: 1 where a post of the URL has all the topic's tags."""
        posts_of = sparse.csr_array(self.tags.T)
        clusters = []
        for topic in topics:
            tags = self.topics[[topic]]
            shared = tags @ posts_of
            clusters.append(np.unique(self.urls[shared.indices[shared.data == tags.nnz]]))
        urls = np.concatenate(clusters)
        shape = len(clusters), len(self.url_names)
        return sparse.csr_array((np.ones(len(urls)), urls, starts_of(clusters)), shape)

    def _sets(self, starts: Array, tags: Array) -> sparse.csr_array:
        shape = len(starts) - 1, len(self.tag_names)
        return sparse.csr_array((np.ones(len(tags), np.int32), tags, starts), shape)


def summed_by(groups: Array, rows: sparse.csr_array) -> sparse.csr_array:
    """Row g is the sum of the rows whose group is g."""
    places = groups, np.arange(len(groups))
    return sparse.csr_array((np.ones(len(groups), np.int32), places)) @ rows
