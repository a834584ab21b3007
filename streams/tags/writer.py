"""From one step of the tag index to the commands that publish it.

A command that Redis receives twice does no harm.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import msgspec
import numpy as np

from tiecast.models.tags.clusters import OwnerTopics
from tiecast.models.tags.index import TagIndex, Update
from tiecast.models.tags.ranking import topic_key
from tiecast.models.tags.tables import Array, sorted_union, runs
from tiecast.models.tags.trends import trend_score
from tiecast.state.changelog import Changes
from tiecast.state.people import slices
from tiecast.state.redis.keys import Keys
from tiecast.state.redis.transaction import Argument, Command
from tiecast.state.tags.removals import (
    FIELDS_PER_COMMAND,
    Writes,
    pairs_of,
    tag_removal,
    topic_removal,
)
from tiecast.state.tags.topics import TagKeys, TagOwner, TagSummary, TagTopic
from tiecast.streams.tags.hint_writer import HintWriter

_encode = msgspec.json.Encoder().encode


class TagWriter:
    def __init__(self, index: TagIndex, keys: Keys) -> None:
        self._index = index
        self._hints = HintWriter(index.posts, keys)
        self._keys = TagKeys(keys)
        self._tags = index.sets.names.spelled

    def summary(self) -> TagSummary:
        posts, closed = self._index.posts, self._index.closed
        saturated = tuple(sorted(self._tags[tag] for tag in closed.saturated))
        return TagSummary(posts.size, len(closed.supports), posts.today, posts.first_day, saturated)

    def writes(self, update: Update, *, replace: bool) -> Writes:
        """With `replace`, Redis may hold anything for the names that the update touches."""
        index = self._index
        yield "SET", self._keys.summary, _encode(self.summary())
        yield from self._counts(update.tags)
        yield from self._related(update, replace)
        yield from self._hints.writes(update.posts, replace=replace)
        for some in index.follow(update, index.users):
            yield from self._users(some)
        for some in index.follow(update, index.urls):
            yield from self._urls(some)
        for topics in slices(index.revised_topics(update), 200):
            yield from self._topics(list(topics))
        yield from topic_removal(self._keys, update.ended)

    def _counts(self, tags: Array) -> Writes:
        counts = self._index.sets.counts[tags].tolist()
        counted = list(zip(counts, map(self._tags.__getitem__, tags.tolist()), strict=True))
        yield from pairs_of("ZADD", self._keys.counts, [one for one in counted if one[0]])
        yield from tag_removal(self._keys, [tag for count, tag in counted if not count])

    def _related(self, update: Update, replace: bool) -> Writes:
        lower, higher, counts = update.pairs
        tags = np.concatenate([lower, higher])
        for alone in np.setdiff1d(update.tags, sorted_union(tags)).tolist() if replace else ():
            yield "UNLINK", self._keys.related + self._tags[alone]
        others, counts = np.concatenate([higher, lower]), np.concatenate([counts, counts])
        order = tags.argsort()
        for tag, start, end in runs(tags[order]):
            key, run = self._keys.related + self._tags[tag], order[start:end]
            named = map(self._tags.__getitem__, others[run].tolist())
            counted = list(zip(counts[run].tolist(), named, strict=True))
            if replace:
                yield "UNLINK", key
            yield from pairs_of("ZADD", key, [one for one in counted if one[0]])
            for some in slices([tag for count, tag in counted if not count], FIELDS_PER_COMMAND):
                yield "ZREM", key, *some

    def _users(self, some: OwnerTopics) -> Writes:
        table = self._index.posts
        urls = table.urls.names.spelled
        newest = zip(*(part.tolist() for part in self._index.newest_urls(some.owners)), strict=True)
        documents = []
        for (user, owner), (size, best, times) in zip(self._owners(some), newest, strict=True):
            owner.urls = size
            owner.top_urls = list(zip(map(urls.__getitem__, best[:size]), times, strict=False))
            documents.append((table.users.names.spelled[user], _encode(owner) if size else b""))
        for batch in slices(documents, FIELDS_PER_COMMAND):
            for command in _documents(self._keys.user, list(batch)):
                yield Changes(tagged=[user for user, _ in batch])
                yield command

    def _urls(self, some: OwnerTopics) -> Writes:
        names = self._index.posts.urls.names.spelled
        documents = [
            (names[url], _encode(owner) if owner.topics else b"")
            for url, owner in self._owners(some)
        ]
        yield from _documents(self._keys.url, documents)

    def _owners(self, some: OwnerTopics) -> Iterator[tuple[int, TagOwner]]:
        spelled = self._index.topics.tags.__getitem__
        columns = some.owners, some.sizes, some.topics, some.posts.astype(np.int64)
        for owner, size, best, posts in zip(*(part.tolist() for part in columns), strict=True):
            yield owner, TagOwner(size, list(zip(map(spelled, best[:size]), posts, strict=False)))

    def _topics(self, topics: list[int]) -> Writes:
        index, keys = self._index, self._keys
        documents: list[tuple[Argument, Argument]] = []
        listings: dict[str, list[tuple[Argument, Argument]]] = defaultdict(list)
        quiet = []
        for topic in topics:
            tags, key = index.topics.tags[topic], topic_key(index.topics.tags[topic])
            support = index.closed.supports[index.topics.members[topic]]
            sizes = int(index.users.sizes[topic]), int(index.urls.sizes[topic])
            heads = index.users.head(topic), index.urls.head(topic)
            recent, usual = index.trends.of(topic)
            documents.append((key, _encode(TagTopic(tags, support, *sizes, *heads, recent, usual))))
            for listing in (keys.topics, *(keys.topics_of_tag + tag for tag in tags)):
                listings[listing].append((support, key))
            if recent > usual:
                listings[keys.trending].append((trend_score(recent, usual), key))
            else:
                quiet.append(key)
        yield from pairs_of("HSET", keys.topic, documents)
        for listing, scored in listings.items():
            yield "ZADD", listing, *chain.from_iterable(scored)
        if quiet:
            yield "ZREM", keys.trending, *quiet


def _documents(key: str, documents: list[tuple[str, bytes]]) -> Iterator[Command]:
    """Set the documents in a hash, and delete the empty ones."""
    yield from pairs_of("HSET", key, [one for one in documents if one[1]])
    for some in slices([name for name, document in documents if not document], FIELDS_PER_COMMAND):
        yield "HDEL", key, *some
