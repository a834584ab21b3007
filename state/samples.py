"""A bounded sample of each person's mail, as term counts, for training and re-expression.

A message's priority comes from its fingerprint and the lowest are kept, so the sample does not
depend on the order of arrival. Under a half-life, recent mail is likelier to be kept.
"""

import math
import struct
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from tiecast.state.redis.store import Reader
from tiecast.state.redis.transaction import Argument, Transaction

SAMPLE_SIZE = 128
_HEADER = struct.Struct("<id")  # the day, and the draw, which keeps equal bags apart


def may_be_sampled(draws: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """Without a half-life, which draws can be among the lowest. Wrong under once in 10**17.

    >>> may_be_sampled(np.array([0.9, 0.9]), documents=np.array([200, 5_000])).tolist()
    [True, False]
    """
    return np.asarray(draws * documents < 2 * SAMPLE_SIZE)


def add_samples(transaction: Transaction, mails: Iterable[tuple[str, int, float, bytes]]) -> None:
    """Add each (person, day, draw, packed bag)."""
    half_life = transaction.settings.half_life
    members: dict[str, list[Argument]] = defaultdict(list)
    for person, day, draw, bag in mails:
        priority = draw if half_life is None else math.log2(-math.log(draw)) - day / half_life
        members[person] += priority, _HEADER.pack(day, draw) + bag
    key = transaction.keys.private("sample", "")
    transaction.writes += [("ZADD", key + person, *flat) for person, flat in members.items()]


def trim_samples(transaction: Transaction, people: Collection[str]) -> None:
    key = transaction.keys.private("sample", "")
    transaction.writes += [("ZREMRANGEBYRANK", key + one, SAMPLE_SIZE, -1) for one in people]


def count_samples(reader: Reader, people: Sequence[str]) -> list[int]:
    key = reader.keys.private("sample", "")
    return reader.read(("ZCARD", key + person) for person in people)


def read_samples(
    reader: Reader, wanted: Sequence[tuple[str, int]]
) -> list[list[tuple[int, bytes]]]:
    """For each (person, how many; 0 for all) the days and packed bags, as a fair sample."""
    key = reader.keys.private("sample", "")
    return [
        [(_HEADER.unpack_from(member)[0], member[_HEADER.size :]) for member in members]
        for members in reader.read(("ZRANGE", key + one, 0, most - 1) for one, most in wanted)
    ]


def erase_samples(transaction: Transaction, person: str) -> None:
    transaction.write("UNLINK", transaction.keys.private("sample", person))
