"""The order and the bounds of every answer about tags, shared by the stage and the client.

Equal counts are ordered by a hash of the name, which neither arrival order nor a restart changes.
"""

from collections.abc import Sequence

import msgspec
from xxhash import xxh3_64_intdigest

HEAD = 10  # how much of each answer is published
SATURATION = 20_000  # how many topics one tag may be in: see closed_sets


def topic_key(tags: Sequence[str]) -> bytes:
    """A topic's name in Redis.

    >>> topic_key(["recipes", "food"])
    b'["food","recipes"]'
    """
    return msgspec.json.encode(sorted(tags))


def name_order(name: str) -> int:
    """Of two users or URLs with equal counts, the lower comes first."""
    return xxh3_64_intdigest(name.encode()) >> 1


def topic_order(tags: Sequence[str]) -> int:
    """Of two topics with equal counts, the one with more tags says more, and comes first.

    >>> topic_order(["food", "recipes"]) < topic_order(["food"])
    True
    """
    return (xxh3_64_intdigest(topic_key(tags)) >> 16) - (len(tags) << 48)
