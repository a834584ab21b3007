"""Social Interest Discovery in memory: posts go in, and what changed in the answers comes out."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.tags.closed_sets import ClosedSets
from tiecast.models.tags.clusters import Clusters, OwnerTopics
from tiecast.models.tags.heads import heads_of
from tiecast.models.tags.pairs import PairCounts
from tiecast.models.tags.post_table import PostTable
from tiecast.models.tags.ranking import SATURATION, Saturation
from tiecast.models.tags.tables import NOTHING, sorted_union
from tiecast.models.tags.topic_table import TopicTable
from tiecast.models.tags.trends import Trends


@dataclass
class Update:
    """What one step touched, by number. `topics` is whole once both clusters have followed."""

    posts: Array
    posts_to_recount: Array
    tags: Array
    pairs: tuple[Array, Array, Array]
    began: list[int]
    ended: list[tuple[str, ...]]
    topics: list[Array] = field(default_factory=list)


class TagIndex:
    """Put postings in `posts`, call `advance`, then `follow` it in the user and URL clusters.

    >>> index = TagIndex(min_support=2)
    >>> index.posts.put([(user, "x.org", ("food", "recipes"), 0) for user in ("ann", "bob")])
    >>> update = index.advance()
    >>> [some.sizes.tolist() for some in index.follow(update, index.urls)]
    [[1]]
    >>> index.topics.tags, index.urls.head(0)
    ([('food', 'recipes')], [('x.org', 2)])
    """

    def __init__(
        self, min_support: int, window: int | None = None, saturation: Saturation = SATURATION
    ) -> None:
        self.posts = PostTable(window)
        self.sets = self.posts.sets
        self.closed = ClosedSets(self.sets, min_support, saturation)
        self.topics = TopicTable(self.sets)
        self.users = Clusters(self.posts.users, self.posts, self.topics)
        self.urls = Clusters(self.posts.urls, self.posts, self.topics)
        self.trends = Trends(self.posts, self.topics)
        self._pairs = PairCounts()

    def advance(self) -> Update:
        """Bring counts, pairs, topics and trends up to date with what was put."""
        posts = around = self.posts.advance()
        changes = self.sets.move(self.posts.counted[posts], self.posts.previous[posts])
        began, ended = self.closed.update(changes)
        if began or ended:
            self.topics.replace(ended, began)
            around = self.posts.around(began + ended, besides=posts)
        numbers = [self.topics.numbers[topic] for topic in began]
        spelled = list(map(self.topics.spell, ended))
        update = Update(
            posts, around, changes.touched, self._pairs.update(changes), numbers, spelled
        )
        update.topics += np.array(numbers, np.int32), self.trends.update(posts, numbers, around)
        return update

    def set_unlisted(self, update: Update, users: Mapping[str, bool]) -> None:
        """Keep users out of the clusters, or let them back. Their posts count all the same."""
        numbers = self.posts.users.numbering.find(list(users)).astype(np.int32)
        unlisted = np.fromiter(users.values(), np.bool_, len(users))
        update.topics.append(self.users.set_unlisted(numbers[numbers >= 0], unlisted[numbers >= 0]))

    def follow(self, update: Update, clusters: Clusters) -> Iterator[OwnerTopics]:
        for some in clusters.update(update.posts_to_recount, update.began):
            update.topics.append(sorted_union(some.moved))
            yield some

    def fill_clusters(self, update: Update) -> None:
        """Follow an update whose outcome nobody needs to hear."""
        for clusters in self.users, self.urls:
            deque(self.follow(update, clusters), maxlen=0)

    def revised_topics(self, update: Update) -> list[int]:
        numbers, members = self.topics.numbers, self.topics.members
        touched: list[int] = sorted_union(*update.topics).tolist()
        return [topic for topic in touched if numbers.get(members[topic]) == topic]

    def newest_urls(self, users: Array) -> tuple[Array, Array, Array]:
        """For each user: how many URLs they have, the newest, and those posts' times."""
        table = self.posts
        starts, posts = table.users.posts.of(users)
        urls, counted = table.urls.of_post[posts], table.counted[posts] != NOTHING
        return heads_of(starts, urls, table.times[posts], counted, table.urls.numbering.order)
