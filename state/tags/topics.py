"""The published tag topics: their keys, their documents, and how other stages read them."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, cast

import msgspec

from tiecast.state.people import slices
from tiecast.state.redis.keys import Keys
from tiecast.state.redis.store import Store

Tags = tuple[str, ...]


class TagKeys:
    """
    >>> TagKeys(Keys("tiecast")).related + "food"
    'tiecast:tags:related:food'
    """

    def __init__(self, keys: Keys) -> None:
        self.summary = keys.public("tags", "summary")
        # Sorted sets. Those that end in a colon are prefixes, completed by a tag.
        self.counts = keys.public("tags", "counts")
        self.names = keys.public("tags", "names")
        self.related = keys.public("tags", "related", "")
        self.topics = keys.public("tags", "topics")
        self.topics_of_tag = keys.public("tags", "topics", "")
        self.trending = keys.public("tags", "trending")
        # Hashes of JSON documents.
        self.topic = keys.public("tags", "topic")
        self.user = keys.public("tags", "user")
        self.url = keys.public("tags", "url")


class TagSummary(msgspec.Struct):
    """Days count from 1970-01-01. `first_day` is the window's, or None for all history."""

    posts: int = 0
    topics: int = 0
    today: int = 0
    first_day: int | None = None
    saturated: Tags = ()


class TagTopic(msgspec.Struct, gc=False):
    """A closed tag set, the sizes of its clusters, and their heads as (name, posts)."""

    tags: Tags
    support: int
    users: int
    urls: int
    top_users: list[tuple[str, int]]
    top_urls: list[tuple[str, int]]
    recent: int
    usual: float


class TagOwner(msgspec.Struct, omit_defaults=True, gc=False):
    """A user or a URL: its topics as (tags, posts), and a user's newest URLs as (url, time)."""

    topics: int = 0
    top_topics: list[tuple[Tags, int]] = []
    urls: int = 0
    top_urls: list[tuple[str, float]] = []


_decode_topic = msgspec.json.Decoder(TagTopic).decode
_decode_tags = msgspec.json.Decoder(Tags).decode
_decode_owner = msgspec.json.Decoder(TagOwner).decode


def read_summary(store: Store) -> TagSummary:
    stored = store.redis.get(TagKeys(store.keys).summary)
    return msgspec.json.decode(stored, type=TagSummary) if stored else TagSummary()


def is_published(store: Store) -> bool:
    return bool(store.redis.exists(TagKeys(store.keys).summary))


def read_ranks(store: Store, key: str, start: int, end: int) -> list[tuple[str, int]]:
    """A slice of one of the TagKeys' sorted sets, highest first."""
    ranks = store.redis.zrange(key, start, end - 1, desc=True, withscores=True)
    return [(name.decode(), int(score)) for name, score in cast(Any, ranks)]


def read_tags_starting(store: Store, prefix: str) -> list[str]:
    start = b"[" + prefix.encode()
    tags = store.redis.zrangebylex(TagKeys(store.keys).names, start, start + b"\xff")
    return [tag.decode() for tag in cast(Any, tags)]


def read_tag_counts(store: Store, tags: Sequence[str]) -> list[int]:
    counts = store.redis.zmscore(TagKeys(store.keys).counts, list(tags)) if tags else []
    return [int(count or 0) for count in counts]


def read_topics(store: Store, names: Sequence[str | bytes]) -> list[TagTopic]:
    """Those of the named topics that exist, in order."""
    documents = store.redis.hmget(TagKeys(store.keys).topic, list(names)) if names else []
    return [_decode_topic(document) for document in documents if document]


def read_owner(store: Store, key: str, name: str) -> TagOwner:
    """From the TagKeys' `user` or `url`."""
    return _decode_owner(store.redis.hget(key, name) or b"{}")


def read_topic_tags(store: Store, keys: Collection[bytes]) -> list[Tags]:
    """The tags of topics, in no set order. Only a hashed key needs its document."""
    tags = [_decode_tags(key) for key in keys if key.startswith(b"[")]
    for some in slices([key for key in keys if not key.startswith(b"[")], 1_000):
        [documents] = store.read([("HMGET", TagKeys(store.keys).topic, *some)])
        tags += (_decode_topic(document).tags for document in documents if document)
    return tags


def read_person_topics(store: Store, people: Sequence[str]) -> list[list[tuple[Tags, int]]]:
    """Each person's strongest tag topics, with how many of their posts are in each."""
    key = TagKeys(store.keys).user
    replies = [store.read([("HMGET", key, *some)])[0] for some in slices(people, 1_000)]
    return [_decode_owner(one).top_topics if one else [] for reply in replies for one in reply]


def export_tag_topics(store: Store) -> Iterator[dict[str, Any]]:
    documents = store.redis.hscan_iter(TagKeys(store.keys).topic, count=1_000)
    topics = (_decode_topic(document) for _, document in documents)
    sizes = {topic.tags: (topic.support, topic.users, topic.urls) for topic in topics}
    for tags, (support, users, urls) in sorted(sizes.items()):
        yield {"tags": list(tags), "support": support, "users": users, "urls": urls}
