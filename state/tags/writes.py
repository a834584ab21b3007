"""The commands that publish and remove the tag keys. Each has a bounded size.

A command that Redis receives twice does no harm. A key that lists others is written before them
and removed after them, so whatever a crash leaves behind can still be found from it.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, compress

import msgspec

from tiecast.models.tags.ranking import topic_key, trend_score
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

_encode = msgspec.json.Encoder().encode


class TagWrites:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys = TagKeys(store.keys)

    def summary(self, summary: TagSummary) -> Writes:
        yield "SET", self._keys.summary, _encode(summary)

    def counts(self, counts: Counts) -> Writes:
        yield from _pairs("ZADD", self._keys.counts, [one for one in counts if one[0]])
        yield from self._remove_tags([tag for count, tag in counts if not count])

    def related(self, tag: str, counts: Counts, *, replace: bool) -> Writes:
        key = self._keys.related + tag
        if replace:
            yield "UNLINK", key
        yield from _pairs("ZADD", key, [one for one in counts if one[0]])
        yield from _names("ZREM", key, [other for count, other in counts if not count])

    def user_hashes(self, hashes: Counts) -> Writes:
        return _pairs("ZADD", user_hashes_key(self._store.keys), hashes)

    def users(self, users: Sequence[tuple[str, TagOwner | None]]) -> Writes:
        for some in slices(users, _FIELDS_PER_COMMAND):
            for command in _documents(self._keys.user, some):
                yield Changes(tagged=[user for user, _ in some])
                yield command

    def urls(self, urls: Sequence[tuple[str, TagOwner | None]]) -> Writes:
        return _documents(self._keys.url, urls)

    def topics(self, topics: Iterable[TagTopic]) -> Writes:
        keys = self._keys
        documents: list[tuple[Argument, Argument]] = []
        listings: dict[str, list[tuple[Argument, Argument]]] = defaultdict(list)
        not_trending = []
        for topic in topics:
            name = topic_key(topic.tags)
            documents.append((name, _encode(topic)))
            for listing in (keys.topics, *(keys.topics_of_tag + tag for tag in topic.tags)):
                listings[listing].append((topic.support, name))
            if topic.recent > topic.usual:
                listings[keys.trending].append((trend_score(topic.recent, topic.usual), name))
            else:
                not_trending.append(name)
        yield from _pairs("HSET", keys.topic, documents)
        for listing, scored in listings.items():
            yield from _pairs("ZADD", listing, scored)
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
        yield from hint_writes(self._store.keys, "tag", (), replace=True)
        yield from hint_writes(self._store.keys, "url", (), replace=True)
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
            # To announce someone who was forgotten would put their name back in the log.
            [known] = store.read([("SMISMEMBER", group_key(store.keys, "all"), *some)])
            yield Changes(tagged=list(compress(some, known)))
            yield "HDEL", keys.user, *some
        yield from _names("HDEL", keys.url, self._others("HSCAN", keys.url, urls))
        hashes = user_hashes_key(store.keys)
        yield from _names("ZREM", hashes, self._others("ZSCAN", hashes, users))
        ended = [key.encode() for key in self._others("HSCAN", keys.topic, topics)]
        yield from self.remove_topics(read_topic_tags(store, ended))
        yield from self._remove_tags(self._others("ZSCAN", keys.counts, tags))

    def _remove_tags(self, tags: Sequence[str]) -> Writes:
        for some in slices(tags, _FIELDS_PER_COMMAND):
            yield "UNLINK", *(self._keys.related + tag for tag in some)
            yield "ZREM", self._keys.counts, *some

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


def _documents(key: str, owners: Sequence[tuple[str, TagOwner | None]]) -> Iterator[Command]:
    yield from _pairs("HSET", key, [(name, _encode(one)) for name, one in owners if one])
    yield from _names("HDEL", key, [name for name, one in owners if not one])
