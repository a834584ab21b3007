"""Who wrote to whom, how often.

`sent:<a>` maps each recipient to the counts by day (all under day 0 without a half-life), and
`heard:<b>` lists who wrote to b. Only a's events write a's hash, so workers do not conflict.
X of the paper's equation 5 is sent(a, b) + sent(b, a). Counts to mailing lists are stored, and
every reader leaves them out.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import compress

import msgspec

from tiecast.models.clock import DAYS_PER_FOLD, fading, fold_day, foldable_days
from tiecast.state.people import enrol, only_lists, read_lists, read_people, slices
from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.tallies import note_folded, read_today

# sender -> recipient -> day -> count
Increments = Mapping[str, Mapping[str, Mapping[int, int]]]

_FOLDED_COUNT = 1 << 30

_encode = msgspec.msgpack.Encoder().encode
_decoder = msgspec.msgpack.Decoder(dict[int, int])


def _decode(value: bytes) -> dict[int, int]:
    """A damaged value counts as none, so that it cannot stop a stage."""
    try:
        return _decoder.decode(value)
    except msgspec.DecodeError:
        return {}


@lru_cache(1 << 12)
def _unfaded(value: bytes) -> int:
    return _decode(value).get(0, 0) if value else 0


def add_sent(transaction: Transaction, increments: Increments) -> list[tuple[str, str]]:
    """Add counts, which may be negative, and return the pairs touched."""
    sent, heard = transaction.keys.private("sent", ""), transaction.keys.private("heard", "")
    stored = transaction.read(("HMGET", sent + one, *others) for one, others in increments.items())
    half_life, today = transaction.settings.half_life, cache(lambda: read_today(transaction.store))
    pairs = []
    newly_heard = defaultdict(list)
    for (sender, others), values in zip(increments.items(), stored, strict=True):
        fields: list[str | bytes] = []
        for (other, days), value in zip(others.items(), values, strict=True):
            pairs.append((sender, other))
            counts = _decode(value) if value else {}
            for day, count in days.items():
                counts[day] = counts.get(day, 0) + count
                if not counts[day]:
                    del counts[day]
            if not counts:
                transaction.write("HDEL", sent + sender, other)
                transaction.write("SREM", heard + other, sender)
                continue
            if half_life and len(counts) >= DAYS_PER_FOLD:
                _fold(transaction, counts, today(), half_life)
            fields += other, _encode(counts)
            if not value:
                newly_heard[other].append(sender)
        if fields:
            transaction.write("HSET", sent + sender, *fields)
    transaction.writes += [("SADD", heard + one, *senders) for one, senders in newly_heard.items()]
    enrol(transaction, "ties", set(newly_heard).union(*newly_heard.values()))
    return pairs


def _fold(transaction: Transaction, counts: dict[int, int], today: int, half_life: float) -> None:
    """Put the old days' counts under one day, so that a pair's size does not grow with time."""
    if old := {day: counts.pop(day) for day in foldable_days(counts, today, half_life)}:
        target = fold_day(old, half_life, _FOLDED_COUNT)
        total = sum(count * 2 ** ((day - target) / half_life) for day, count in old.items())
        counts[target] = max(round(total), 1)
        note_folded(transaction, max(old))


def read_senders(reader: Reader, people: Sequence[str]) -> list[list[str]]:
    """Who has written to each."""
    heard = reader.keys.private("heard", "")
    replies = reader.read(("SMEMBERS", heard + person) for person in people)
    return [sorted(name.decode() for name in names) for names in replies]


def count_contacts(reader: Reader, people: Sequence[str]) -> list[int]:
    """For each, how many they have written to, plus how many have written to them."""
    sent, heard = reader.keys.private("sent", ""), reader.keys.private("heard", "")
    commands = (one for name in people for one in (("HLEN", sent + name), ("SCARD", heard + name)))
    sizes = reader.read(commands)
    return [a + b for a, b in zip(sizes[::2], sizes[1::2], strict=True)]


def only_senders(reader: Reader, people: Sequence[str]) -> list[str]:
    """Those who have written to anybody."""
    sent = reader.keys.private("sent", "")
    return list(compress(people, reader.read(("EXISTS", sent + person) for person in people)))


def read_days_of(reader: Reader, person: str) -> dict[tuple[str, str], dict[int, int]]:
    """The counts by day of each (sender, recipient) that has the person at one end."""
    sent = reader.keys.private("sent", "")
    [senders] = read_senders(reader, [person])
    flat, *received = reader.read(
        [("HGETALL", sent + person), *(("HGET", sent + sender, person) for sender in senders)]
    )
    pairs = [(person, name.decode()) for name in flat[::2]] + [(one, person) for one in senders]
    values = zip(pairs, flat[1::2] + received, strict=True)
    return {pair: _decode(value) for pair, value in sorted(values) if value}


def erase_ties(transaction: Transaction, person: str) -> list[str]:
    """Remove every tie of a person, and return those who had written to them."""
    sent, heard = transaction.keys.private("sent", ""), transaction.keys.private("heard", "")
    recipients, senders = transaction.read([("HKEYS", sent + person), ("SMEMBERS", heard + person)])
    transaction.writes += [("SREM", heard + other.decode(), person) for other in recipients]
    transaction.writes += [("HDEL", sent + other.decode(), person) for other in senders]
    transaction.write("UNLINK", sent + person, heard + person)
    return [other.decode() for other in senders]


def read_sent(reader: Reader, pairs: Sequence[tuple[str, str]], today: int) -> list[float]:
    """The faded count of each (sender, recipient); 0 where there is none."""
    sent = reader.keys.private("sent", "")
    values = reader.read(("HGET", sent + sender, other) for sender, other in pairs)
    if lists := only_lists(reader, (other for _, other in pairs)):
        values = [pair[1] not in lists and one for pair, one in zip(pairs, values, strict=True)]
    return _faded(values, today, reader.settings.half_life)


def scan_sent(store: Store, today: int) -> Iterator[tuple[list[str], list[str], list[float]]]:
    """Every directed count, as chunks of senders, recipients and faded counts, in no set order."""
    for senders, recipients, values in _scan(store):
        yield senders, recipients, _faded(values, today, store.settings.half_life)


def scan_days(store: Store) -> Iterator[tuple[list[str], list[str], list[dict[int, int]]]]:
    """As `scan_sent`, with each pair's counts by day."""
    for senders, recipients, values in _scan(store):
        yield senders, recipients, list(map(_decode, values))


def _scan(store: Store) -> Iterator[tuple[list[str], list[str], list[bytes]]]:
    sent, lists = store.keys.private("sent", ""), read_lists(store)
    for people in slices(read_people(store, "ties"), 100):
        senders: list[str] = []
        fields: list[bytes] = []
        hashes = store.read(("HGETALL", sent + person) for person in people)
        for person, flat in zip(people, hashes, strict=True):
            senders += [person] * (len(flat) // 2)
            fields += flat
        recipients, values = [name.decode() for name in fields[::2]], fields[1::2]
        if lists:
            kept = [name not in lists for name in recipients]
            senders, recipients = list(compress(senders, kept)), list(compress(recipients, kept))
            values = list(compress(values, kept))
        if senders:
            yield senders, recipients, values


def read_contacts(store: Store, person: str, today: int) -> dict[str, tuple[float, float]]:
    """The faded counts that a person sent to, and received from, each contact."""
    flat, heard = store.read(
        [
            ("HGETALL", store.keys.private("sent", person)),
            ("SMEMBERS", store.keys.private("heard", person)),
        ]
    )
    senders = [name.decode() for name in heard]
    counts = read_sent(store, [(sender, person) for sender in senders], today)
    received = dict(zip(senders, counts, strict=True))
    counts = _faded(flat[1::2], today, store.settings.half_life)
    sent = dict(zip((name.decode() for name in flat[::2]), counts, strict=True))
    lists = only_lists(store, [person, *sent])
    contacts = set() if person in lists else (sent | received).keys() - lists
    return {one: (sent.get(one, 0), received.get(one, 0)) for one in sorted(contacts)}


def _faded(values: Sequence[bytes], today: int, half_life: float | None) -> list[float]:
    if half_life is None:
        return list(map(_unfaded, values))
    return [
        sum(count * fading(day, today, half_life) for day, count in sorted(_decode(value).items()))
        if value
        else 0
        for value in values
    ]
