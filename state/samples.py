"""A bounded sample of each person's mail, as term counts, for training and re-expression.

A message's priority comes from its fingerprint and the lowest are kept, so the sample does not
depend on the order of arrival. Under a half-life, recent mail is likelier to be kept.
"""

import math
import struct
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from xxhash import xxh32_intdigest

from tiecast.state.redis.store import Reader
from tiecast.state.redis.transaction import Argument, Transaction
from tiecast.state.ties import read_senders

SAMPLE_SIZE = 128
# The day, the draw (which keeps equal bags apart), `public`, and how many recipients follow.
_HEADER = struct.Struct("<id?H")
_FORMAT_1_HEADER = struct.Struct("<id")


class Sample(NamedTuple):
    day: int
    draw: float  # uniform in (0, 1)
    public: bool
    # The sorted `person_number` of each to whom a private message was a tie.
    recipients: Sequence[int]
    bag: bytes  # packed term counts


@lru_cache(1 << 17)
def person_number(person: str) -> int:
    """Enough to count different people by."""
    return xxh32_intdigest(person.encode())


def may_be_sampled(draws: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """Without a half-life, which draws can be among the lowest. Wrong under once in 10**17.

    >>> may_be_sampled(np.array([0.9, 0.9]), documents=np.array([200, 5_000])).tolist()
    [True, False]
    """
    return np.asarray(draws * documents < 2 * SAMPLE_SIZE)


def add_samples(transaction: Transaction, mails: Iterable[tuple[str, Sample]]) -> None:
    """Add each (sender, message)."""
    half_life = transaction.settings.half_life
    members: dict[str, list[Argument]] = defaultdict(list)
    for person, sample in mails:
        priority = sample.draw
        if half_life is not None:
            priority = math.log2(-math.log(sample.draw)) - sample.day / half_life
        members[person] += priority, _encode(sample)
    key = transaction.keys.private("sample", "")
    transaction.writes += [("ZADD", key + person, *flat) for person, flat in members.items()]


def trim_samples(transaction: Transaction, people: Collection[str]) -> None:
    key = transaction.keys.private("sample", "")
    transaction.writes += [("ZREMRANGEBYRANK", key + one, SAMPLE_SIZE, -1) for one in people]


def count_samples(reader: Reader, people: Sequence[str]) -> list[int]:
    key = reader.keys.private("sample", "")
    return reader.read(("ZCARD", key + person) for person in people)


def read_sampled_mail(reader: Reader, wanted: Sequence[tuple[str, int]]) -> list[list[Sample]]:
    """For each (person, how many; 0 for all) a fair sample of their mail."""
    return [list(map(_decode, members)) for members in _read(reader, wanted)]


def erase_samples(transaction: Transaction, person: str) -> None:
    transaction.write("UNLINK", transaction.keys.private("sample", person))


def erase_from_samples(transaction: Transaction, person: str) -> None:
    """Take a person out of the recipients of others' mail."""
    _rename_recipient(transaction, person, None)


def move_samples(transaction: Transaction, alias: str, person: str) -> None:
    """Give a person the mail of their alias. The lowest of both samples are the lowest of all."""
    _rename_recipient(transaction, alias, person)
    [samples] = read_sampled_mail(transaction, [(alias, 0)])
    own = person_number(person)
    moved = (one._replace(recipients=[n for n in one.recipients if n != own]) for one in samples)
    add_samples(transaction, ((person, one) for one in moved))
    erase_samples(transaction, alias)


def upgrade_samples(
    transaction: Transaction, people: Sequence[str], screen: Callable[[list[bytes]], list[bytes]]
) -> None:
    """Rewrite format 1's samples as private mail, but for those whose bag `screen` empties."""
    start = _FORMAT_1_HEADER.size
    stored = _read(transaction, [(person, 0) for person in people])
    mails = [(person, one) for person, some in zip(people, stored, strict=True) for one in some]
    bags = screen([member[start:] for _, member in mails])
    for person in people:
        erase_samples(transaction, person)
    headers = ((person, _FORMAT_1_HEADER.unpack_from(member)) for person, member in mails)
    add_samples(
        transaction,
        (
            (person, Sample(day, draw, False, (), bag))
            for (person, (day, draw)), bag in zip(headers, bags, strict=True)
            if bag
        ),
    )


def _rename_recipient(transaction: Transaction, old: str, new: str | None) -> None:
    [senders] = read_senders(transaction, [old])
    stored, number = _read(transaction, [(sender, 0) for sender in senders]), person_number(old)
    for sender, members in zip(senders, stored, strict=True):
        added = set() if new is None or new == sender else {person_number(new)}
        for member in members:
            if number in (sample := _decode(member)).recipients:
                recipients = sorted({*sample.recipients, *added} - {number})
                transaction.write("ZREM", transaction.keys.private("sample", sender), member)
                add_samples(transaction, [(sender, sample._replace(recipients=recipients))])


def _read(reader: Reader, wanted: Sequence[tuple[str, int]]) -> list[list[bytes]]:
    key = reader.keys.private("sample", "")
    return reader.read(("ZRANGE", key + one, 0, most - 1) for one, most in wanted)


def _encode(sample: Sample) -> bytes:
    day, draw, public, recipients, bag = sample
    count = len(recipients)
    return _HEADER.pack(day, draw, public, count) + struct.pack(f"<{count}I", *recipients) + bag


def _decode(member: bytes) -> Sample:
    day, draw, public, count = _HEADER.unpack_from(member)
    recipients = struct.unpack_from(f"<{count}I", member, _HEADER.size)
    return Sample(day, draw, public, recipients, member[_HEADER.size + 4 * count :])
