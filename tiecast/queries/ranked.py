"""Pages of an answer, and reading the catalogue's sorted sets best first."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple, TypeVar

from tiecast.errors import InputError
from tiecast.state.published import read_best
from tiecast.state.redis.store import Store

MAX_RESULTS = 10_000
_LAST_RANK = 1 << 40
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


def unbounded_page(limit: int | None, offset: int) -> slice:
    """For a list that is stored in order, so that a deep page costs no more. None means all.

    >>> unbounded_page(limit=10, offset=20_000)
    slice(20000, 20010, None)
    """
    if offset < 0 or (limit or 0) < 0:
        raise InputError("an offset or a limit cannot be negative")
    return slice(offset, _LAST_RANK if limit is None else min(offset + limit, _LAST_RANK))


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
    heads = read_best(store, weights, depth)
    return [weighted(*pair) for pair in zip(heads, weights.values(), strict=True)]


def weighted(scores: Head, weight: float) -> Head:
    return {member: score * weight for member, score in scores.items()}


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
