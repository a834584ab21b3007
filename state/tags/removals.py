"""Commands of a bounded size for the tag keys, above all those that take things out.

A key that lists others is written before them and removed after them, so whatever a crash leaves
behind can still be found from it.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import chain, compress

from tiecast.models.tags.ranking import topic_key
from tiecast.state.changelog import Changes
from tiecast.state.people import group_key, slices
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Argument, Command
from tiecast.state.tags.hints import marks_key
from tiecast.state.tags.topics import TagKeys, Tags, read_topic_tags

FIELDS_PER_COMMAND = 500

# A Changes belongs in one transaction with the command that follows it.
Writes = Iterator[Command | Changes]


def pairs_of(verb: str, key: str, pairs: Sequence[tuple[Argument, Argument]]) -> Iterator[Command]:
    for some in slices(pairs, FIELDS_PER_COMMAND):
        yield verb, key, *chain.from_iterable(some)


def topic_removal(keys: TagKeys, topics: Sequence[Tags]) -> Writes:
    for some in slices(topics, FIELDS_PER_COMMAND):
        names = list(map(topic_key, some))
        listed = defaultdict(list, {keys.topics: names, keys.trending: names})
        for name, tags in zip(names, some, strict=True):
            for tag in tags:
                listed[keys.topics_of_tag + tag].append(name)
        for listing, members in listed.items():
            yield "ZREM", listing, *members
        yield "HDEL", keys.topic, *names


def tag_removal(keys: TagKeys, tags: Sequence[str]) -> Writes:
    for some in slices(tags, FIELDS_PER_COMMAND):
        yield "UNLINK", *(keys.related + tag for tag in some)
        yield "ZREM", keys.counts, *some


def leftover_removal(
    store: Store,
    tags: Container[str] = (),
    topics: Container[str] = (),
    users: Container[str] = (),
    urls: Container[str] = (),
) -> Writes:
    """Remove whatever is published and not named here. Topics are named by their keys."""
    keys = TagKeys(store.keys)
    for some in slices(_others(store, "HSCAN", keys.user, users), FIELDS_PER_COMMAND):
        # To announce someone who was forgotten would put their name back in the log.
        [known] = store.read([("SMISMEMBER", group_key(store.keys, "all"), *some)])
        yield Changes(tagged=list(compress(some, known)))
        yield "HDEL", keys.user, *some
    for some in slices(_others(store, "HSCAN", keys.url, urls), FIELDS_PER_COMMAND):
        yield "HDEL", keys.url, *some
    marks = marks_key(store.keys)
    for some in slices(_others(store, "ZSCAN", marks, users), FIELDS_PER_COMMAND):
        yield "ZREM", marks, *some
    ended = [key.encode() for key in _others(store, "HSCAN", keys.topic, topics)]
    yield from topic_removal(keys, read_topic_tags(store, ended))
    yield from tag_removal(keys, _others(store, "ZSCAN", keys.counts, tags))


def _others(store: Store, scan: str, key: str, kept: Container[str]) -> list[str]:
    others: set[str] = set()
    cursor = b""
    while cursor != b"0":
        [(cursor, flat)] = store.read([(scan, key, cursor or 0, "COUNT", 1_000)])
        others.update(name for name in map(bytes.decode, flat[::2]) if name not in kept)
    return sorted(others)
