"""The order and the bounds of every answer about tags, shared by the stage and the client.

Equal counts are ordered by a hash of the name, which neither arrival order nor a restart changes.
"""

import hashlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_digest, xxh3_64_intdigest

HEAD = 10  # how much of each answer is published
# Each tag is listed beside all its partners, and Redis packs short members ten times as tightly.
LONGEST_RELATED_BYTES = 64
POSTS_PER_USER_AND_WEEK = 2  # that count towards a trend
_LONGEST_KEY = 100


class Saturation(NamedTuple):
    """How many closed sets a tag may be in. The total then grows no faster than the tags' uses.

    Real bookmarks need at most half of `per_support`, at any `min_support`.

    >>> [Saturation().limit(posts, min_support=30) for posts in (45, 3_000, 100_000)]
    [296, 6600, 20000]
    """

    least: int = 200
    per_support: int = 64  # more, for every `min_support` posts that have the tag
    most: int = 20_000

    def limit(self, posts: int, min_support: int) -> int:
        return min(self.least + self.per_support * posts // min_support, self.most)


SATURATION = Saturation()


def topic_key(tags: Sequence[str]) -> bytes:
    """A topic's name in Redis. It is listed under each of its tags, so a long one is hashed.

    >>> topic_key(["recipes", "food"])
    b'["food","recipes"]'
    """
    key = msgspec.json.encode(sorted(tags))
    if len(key) <= _LONGEST_KEY:
        return key
    return hashlib.sha1(key, usedforsecurity=False).hexdigest().encode()


def name_order(name: str) -> int:
    """Of two users or URLs with equal counts, the lower comes first."""
    return int.from_bytes(xxh3_64_digest(name.encode()), signed=True)


def topic_order(tags: Sequence[str]) -> int:
    """Of two topics with equal counts, the one with more tags says more, and comes first.

    >>> topic_order(["food", "recipes"]) < topic_order(["food"])
    True
    """
    return (xxh3_64_intdigest(topic_key(tags)) >> 16) - (len(tags) << 48)


def trend_score(recent: int, usual: float) -> float:
    """Standard deviations above the usual, were posts to arrive by chance (Poisson).

    >>> trend_score(recent=23, usual=3.0)
    10.0
    """
    return (recent - usual) / math.sqrt(usual + 1)


def is_trending(recent: int, usual: float) -> bool:
    """One user's posts are never enough."""
    return recent - usual > POSTS_PER_USER_AND_WEEK
