"""The order and the bounds of every answer about tags, shared by the stage and the client.

Equal counts are ordered by a hash of the name, which neither arrival order nor a restart changes.
"""

import hashlib
import math
from collections.abc import Sequence

import msgspec
from xxhash import xxh3_64_digest, xxh3_64_intdigest

HEAD = 10  # how much of each answer is published
SATURATION = 20_000  # how many topics one tag may be in: see closed_sets
_LONGEST_KEY = 100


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
