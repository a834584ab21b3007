"""From one step of the tag index, which works in numbers, to what is published, by name."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from tiecast.models.arrays import Array
from tiecast.models.tags.clusters import OwnerTopics
from tiecast.models.tags.index import TagIndex, Update
from tiecast.models.tags.tables import runs, sorted_union
from tiecast.state.people import slices
from tiecast.state.redis.store import Store
from tiecast.state.tags.topics import TagOwner, TagSummary, TagTopic
from tiecast.state.tags.writes import Counts, TagWrites, Writes
from tiecast.streams.tags.hint_writer import HintWriter

_TOPICS_AT_ONCE, _TAGS_AT_ONCE = 200, 50


class TagWriter:
    def __init__(self, index: TagIndex, store: Store) -> None:
        self._index = index
        self._hints = HintWriter(index.posts, store)
        self._store = store
        self._tags = index.sets.tags

    def summary(self) -> TagSummary:
        posts, closed = self._index.posts, self._index.closed
        saturated = tuple(sorted(self._tags.names[tag] for tag in closed.saturated))
        return TagSummary(posts.size, len(closed.supports), posts.today, posts.first_day, saturated)

    def writes(self, update: Update, *, replace: bool) -> Writes:
        """With `replace`, Redis may hold anything for the names that the update touches."""
        index, write = self._index, TagWrites(self._store, replace=replace)
        yield from write.summary(self.summary())
        yield from write.counts(self._counts(update.tags, index.sets.counts[update.tags]))
        related = self._related(update, replace)
        while partners := dict(islice(related, _TAGS_AT_ONCE)):
            yield from write.related(partners)
        yield from self._hints.writes(update.posts, replace=replace)
        for some in index.follow(update, index.users):
            yield from write.users(list(self._users(some)))
        for some in index.follow(update, index.urls):
            yield from write.urls(list(self._urls(some)))
        for topics in slices(index.revised_topics(update), _TOPICS_AT_ONCE):
            yield from write.topics(map(self._topic, topics))
        yield from write.remove_topics(update.ended)

    def _counts(self, tags: Array, counts: Array) -> Counts:
        return list(zip(counts.tolist(), self._tags.named(tags), strict=True))

    def _related(self, update: Update, replace: bool) -> Iterator[tuple[str, Counts]]:
        lower, higher, counts = update.pairs
        tags = np.concatenate([lower, higher])
        if replace:
            for unpaired in self._tags.named(np.setdiff1d(update.tags, sorted_union(tags))):
                yield unpaired, []
        others, counts = np.concatenate([higher, lower]), np.concatenate([counts, counts])
        order = tags.argsort()
        for tag, start, end in runs(tags[order]):
            related = self._counts(others[order[start:end]], counts[order[start:end]])
            yield self._tags.names[tag], related

    def _users(self, some: OwnerTopics) -> Iterator[tuple[str, TagOwner | None]]:
        table = self._index.posts
        urls = table.urls.numbering.names
        newest = zip(*(part.tolist() for part in self._index.newest_urls(some.owners)), strict=True)
        for (user, owner), (size, best, times) in zip(self._owners(some), newest, strict=True):
            owner.urls = size
            owner.top_urls = list(zip(map(urls.__getitem__, best[:size]), times, strict=False))
            yield table.users.numbering.names[user], owner if size else None

    def _urls(self, some: OwnerTopics) -> Iterator[tuple[str, TagOwner | None]]:
        names = self._index.posts.urls.numbering.names
        return ((names[url], owner if owner.topics else None) for url, owner in self._owners(some))

    def _owners(self, some: OwnerTopics) -> Iterator[tuple[int, TagOwner]]:
        spelled = self._index.topics.tags.__getitem__
        columns = some.owners, some.sizes, some.topics, some.posts.astype(np.int64)
        for owner, size, best, posts in zip(*(part.tolist() for part in columns), strict=True):
            yield owner, TagOwner(size, list(zip(map(spelled, best[:size]), posts, strict=False)))

    def _topic(self, topic: int) -> TagTopic:
        index = self._index
        support = index.closed.supports[index.topics.members[topic]]
        sizes = int(index.users.sizes[topic]), int(index.urls.sizes[topic])
        heads = index.users.head(topic), index.urls.head(topic)
        return TagTopic(index.topics.tags[topic], support, *sizes, *heads, *index.trends.of(topic))
