"""The commands that publish and remove the tag keys. Each has a bounded size.

A command that Redis receives twice does no harm. A key that lists others is written before them
and removed after them, so whatever a crash leaves behind can still be found from it.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress

import msgspec

from tiecast.models.tags.ranking import LONGEST_RELATED_BYTES, is_trending, topic_key, trend_score
from tiecast.state.changelog import Changes
from tiecast.state.people import group_key, slices
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Argument, Command
from tiecast.state.tags.hints import hint_writes, user_hashes_key
from tiecast.state.tags.topics import (
    TagKeys,
    TagOwner,
    Tags,
    TagSummary,
    TagTopic,
    read_topic_tags,
)

_FIELDS_PER_COMMAND = 500

# A Changes belongs in one transaction with the command that follows it.
Writes = Iterator[Command | Changes]
Counts = Sequence[tuple[int, str]]  # a count of 0 removes the tag
Documents = list[tuple[Argument, bytes]]  # an empty one removes the name

_encode = msgspec.json.Encoder().encode


class TagWrites:
    """With `replace`, Redis may hold anything for the names given. It is read, and only what
    differs is written, so that a restart neither floods Redis nor wakes the other stages.
    """

    def __init__(self, store: Store, *, replace: bool = False) -> None:
        self._store = store
        self._replace = replace
        self._keys = TagKeys(store.keys)

    def summary(self, summary: TagSummary) -> Writes:
        yield "SET", self._keys.summary, _encode(summary)

    def counts(self, counts: Counts) -> Writes:
        used = [(count, tag) for count, tag in counts if count]
        yield from self._scores(
            {self._keys.counts: used, self._keys.names: [(0, tag) for _, tag in used]}
        )
        yield from self._remove_tags([tag for count, tag in counts if not count])

    def related(self, counts: Mapping[str, Counts]) -> Writes:
        """For each tag, its changed partners or, with `replace`, all of them."""
        keys = [self._keys.related + tag for tag in counts]
        reads = (("ZRANGE", key, 0, -1, "WITHSCORES") for key in keys)
        stored = self._store.read(reads) if self._replace else [[] for _ in keys]
        for key, partners, flat in zip(keys, counts.values(), stored, strict=True):
            new = {tag: n for n, tag in partners if len(tag.encode()) <= LONGEST_RELATED_BYTES}
            old = dict(zip(map(bytes.decode, flat[::2]), map(int, flat[1::2]), strict=True))
            yield from _pairs(
                "ZADD", key, [(n, tag) for tag, n in new.items() if n and n != old.get(tag)]
            )
            yield from _names("ZREM", key, [tag for tag in old or new if not new.get(tag)])

    def user_hashes(self, hashes: Counts) -> Writes:
        return self._scores({user_hashes_key(self._store.keys): hashes})

    def users(self, users: Sequence[tuple[str, TagOwner | None]]) -> Writes:
        key = self._keys.user
        for some in slices(users, _FIELDS_PER_COMMAND):
            documents = self._differing(key, _encoded(some))
            for command in _documents(key, documents):
                yield self._announcement([str(user) for user, _ in documents])
                yield command

    def urls(self, urls: Sequence[tuple[str, TagOwner | None]]) -> Writes:
        for some in slices(urls, _FIELDS_PER_COMMAND):
            yield from _documents(self._keys.url, self._differing(self._keys.url, _encoded(some)))

    def topics(self, topics: Iterable[TagTopic]) -> Writes:
        keys = self._keys
        documents: Documents = []
        listings: dict[str, list[tuple[float, Argument]]] = defaultdict(list)
        not_trending = []
        for topic in topics:
            name = topic_key(topic.tags)
            documents.append((name, _encode(topic)))
            for listing in (keys.topics, *(keys.topics_of_tag + tag for tag in topic.tags)):
                listings[listing].append((topic.support, name))
            if is_trending(topic.recent, topic.usual):
                listings[keys.trending].append((trend_score(topic.recent, topic.usual), name))
            else:
                not_trending.append(name)
        yield from _documents(keys.topic, self._differing(keys.topic, documents))
        yield from self._scores(listings)
        if self._replace and not_trending:
            [scores] = self._store.read([("ZMSCORE", keys.trending, *not_trending)])
            not_trending = list(compress(not_trending, scores))
        yield from _names("ZREM", keys.trending, not_trending)

    def remove_topics(self, topics: Sequence[Tags]) -> Writes:
        keys = self._keys
        for some in slices(topics, _FIELDS_PER_COMMAND):
            names = list(map(topic_key, some))
            listed = defaultdict(list, {keys.topics: names, keys.trending: names})
            for name, tags in zip(names, some, strict=True):
                for tag in tags:
                    listed[keys.topics_of_tag + tag].append(name)
            for listing, members in listed.items():
                yield "ZREM", listing, *members
            yield "HDEL", keys.topic, *names

    def remove_all(self) -> Writes:
        yield from self.remove_others()
        yield from hint_writes(self._store, "tag", (), replace=True)
        yield from hint_writes(self._store, "url", (), replace=True)
        yield "DEL", self._keys.summary

    def remove_others(
        self,
        tags: Container[str] = (),
        topics: Container[str] = (),
        users: Container[str] = (),
        urls: Container[str] = (),
    ) -> Writes:
        """Remove whatever is published and not named here. Topics are named by their keys."""
        store, keys = self._store, self._keys
        for some in slices(self._others("HSCAN", keys.user, users), _FIELDS_PER_COMMAND):
            yield self._announcement(some)
            yield "HDEL", keys.user, *some
        yield from _names("HDEL", keys.url, self._others("HSCAN", keys.url, urls))
        hashes = user_hashes_key(store.keys)
        yield from _names("ZREM", hashes, self._others("ZSCAN", hashes, users))
        ended = [key.encode() for key in self._others("HSCAN", keys.topic, topics)]
        yield from self.remove_topics(read_topic_tags(store, ended))
        yield from self._remove_tags(self._others("ZSCAN", keys.counts, tags))

    def _announcement(self, users: Sequence[str]) -> Changes:
        """To announce someone who was forgotten would put their name back in the log."""
        [known] = self._store.read([("SMISMEMBER", group_key(self._store.keys, "all"), *users)])
        return Changes(tagged=list(compress(users, known)))

    def _remove_tags(self, tags: Sequence[str]) -> Writes:
        for some in slices(tags, _FIELDS_PER_COMMAND):
            yield "UNLINK", *(self._keys.related + tag for tag in some)
            yield "ZREM", self._keys.names, *some
            yield "ZREM", self._keys.counts, *some

    def _scores(self, sets: Mapping[str, Sequence[tuple[float, Argument]]]) -> Writes:
        parts = [(key, some) for key in sets for some in slices(sets[key], _FIELDS_PER_COMMAND)]
        if self._replace:
            replies = self._store.read(
                ("ZMSCORE", key, *(m for _, m in some)) for key, some in parts
            )
            parts = [
                (
                    key,
                    [
                        new
                        for new, old in zip(some, scores, strict=True)
                        if not old or float(old) != new[0]
                    ],
                )
                for (key, some), scores in zip(parts, replies, strict=True)
            ]
        for key, some in parts:
            yield from _pairs("ZADD", key, some)

    def _differing(self, key: str, documents: Documents) -> Documents:
        if not (self._replace and documents):
            return documents
        [stored] = self._store.read([("HMGET", key, *(name for name, _ in documents))])
        return [new for new, old in zip(documents, stored, strict=True) if new[1] != (old or b"")]

    def _others(self, scan: str, key: str, kept: Container[str]) -> list[str]:
        others: set[str] = set()
        cursor = b""
        while cursor != b"0":
            [(cursor, flat)] = self._store.read([(scan, key, cursor or 0, "COUNT", 1_000)])
            others.update(name for name in map(bytes.decode, flat[::2]) if name not in kept)
        return sorted(others)


def _pairs(verb: str, key: str, pairs: Sequence[tuple[Argument, Argument]]) -> Iterator[Command]:
    for some in slices(pairs, _FIELDS_PER_COMMAND):
        yield verb, key, *chain.from_iterable(some)


def _names(verb: str, key: str, names: Sequence[Argument]) -> Iterator[Command]:
    for some in slices(names, _FIELDS_PER_COMMAND):
        yield verb, key, *some


def _encoded(owners: Sequence[tuple[str, TagOwner | None]]) -> Documents:
    return [(name, _encode(owner) if owner else b"") for name, owner in owners]


def _documents(key: str, documents: Documents) -> Iterator[Command]:
    yield from _pairs("HSET", key, [(name, one) for name, one in documents if one])
    yield from _names("HDEL", key, [name for name, one in documents if not one])
