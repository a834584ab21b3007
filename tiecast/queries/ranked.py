"""Reading the catalogue's sorted sets, a page at a time."""

from collections import defaultdict
from collections.abc import Mapping

from tiecast.errors import InputError
from tiecast.state.catalogue import MILLION
from tiecast.state.store import Store

MAX_RESULTS = 10_000


def page(limit: int, offset: int) -> slice:
    """
    >>> page(limit=10, offset=20)
    slice(20, 30, None)
    """
    if limit < 1 or offset < 0 or limit + offset > MAX_RESULTS:
        raise InputError(
            f"limit must be positive, offset not negative, and their sum at most {MAX_RESULTS:,}"
        )
    return slice(offset, offset + limit)


def read_heads(store: Store, weights: Mapping[str, float], depth: int) -> list[dict[bytes, float]]:
    """The best `depth` members of each sorted set, with their scores times the set's weight."""
    pipeline = store.redis.pipeline(transaction=False)
    for key in weights:
        pipeline.zrange(store.keys.public(key), 0, depth - 1, desc=True, withscores=True)
    return [
        {member: score * weight / MILLION for member, score in head}
        for head, weight in zip(pipeline.execute(), weights.values(), strict=True)
    ]


def best_first(heads: list[dict[bytes, float]]) -> list[tuple[bytes, float]]:
    """Members by the sum of their scores. Draws fall as in Redis, so that pages never overlap.

    >>> best_first([{b"ann": 0.5, b"bob": 0.25}, {b"bob": 0.5}])
    [(b'bob', 0.75), (b'ann', 0.5)]
    """
    totals: dict[bytes, float] = defaultdict(float)
    for head in heads:
        for member, score in head.items():
            totals[member] += score
    return sorted(totals.items(), key=lambda pair: pair[::-1], reverse=True)
