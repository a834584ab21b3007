"""Reading the catalogue's sorted sets, a page at a time."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from tiecast.errors import InputError
from tiecast.state.catalogue import MILLION
from tiecast.state.redis.store import Store

MAX_RESULTS = 10_000
_FIRST_DEPTH = 64
DEEPENING = 4

# Members of one sorted set, with their scores times the set's weight.
Head = dict[bytes, float]
Entry = TypeVar("Entry")


class Ranked(NamedTuple):
    member: bytes
    score: float
    chief: int  # which of the sets gave the most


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


def cut(entries: Iterable[Entry], wanted: slice) -> list[Entry]:
    return list(islice(entries, wanted.start, wanted.stop))


def best_first(store: Store, weights: Mapping[str, float]) -> Iterator[Ranked]:
    """Every member of some sorted sets, by the weighted sum of its scores in their heads.

    A deeper reading only adds to the end, so every page is cut from the same list.
    """
    given: set[bytes] = set()
    depth, ceiling = _FIRST_DEPTH, math.inf
    while ceiling >= 0:
        heads = read_heads(store, weights, depth)
        # No one set gives more than this to a member that is still unread.
        floor = max((min(head.values()) for head in heads if len(head) == depth), default=-1)
        for member, total in summed(heads):
            if total < floor:
                break
            if member not in given:
                given.add(member)
                parts = [head.get(member, 0) for head in heads]
                yield Ranked(member, round(min(total, ceiling), 6), parts.index(max(parts)))
        depth, ceiling = depth * DEEPENING, floor


def read_heads(store: Store, weights: Mapping[str, float], depth: int) -> list[Head]:
    """The best `depth` members of each sorted set."""
    pipeline = store.redis.pipeline(transaction=False)
    for key in weights:
        pipeline.zrange(store.keys.public(key), 0, depth - 1, desc=True, withscores=True)
    return [
        {member: score * weight / MILLION for member, score in head}
        for head, weight in zip(pipeline.execute(), weights.values(), strict=True)
    ]


def read_scores(store: Store, key: str, weight: float, members: Sequence[str]) -> Head:
    """Those of some members that a sorted set has."""
    scores = store.redis.zmscore(store.keys.public(key), list(members)) if members else []
    found = zip(members, scores, strict=True)
    return {member.encode(): score * weight / MILLION for member, score in found if score}


def summed(heads: list[Head]) -> list[tuple[bytes, float]]:
    """Members by the sum of their scores. Draws fall as they do in Redis.

    >>> summed([{b"ann": 0.5, b"bob": 0.25}, {b"bob": 0.5}])
    [(b'bob', 0.75), (b'ann', 0.5)]
    """
    totals: dict[bytes, float] = defaultdict(float)
    for head in heads:
        for member, score in head.items():
            totals[member] += score
    return sorted(totals.items(), key=lambda pair: pair[::-1], reverse=True)
