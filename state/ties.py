"""Who wrote to whom, how often.

`sent:<a>` maps each recipient to the counts by day (all under day 0 without a half-life), and
`heard:<b>` lists who wrote to b. Only a's events write a's hash, so workers do not conflict.
X of the paper's equation 5 is sent(a, b) + sent(b, a).
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from tiecast.models.clock import fading
from tiecast.state.people import enrol, read_people, slices
from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Transaction

# sender -> recipient -> day -> count
Increments = Mapping[str, Mapping[str, Mapping[int, int]]]

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(dict[int, int]).decode


def add_sent(transaction: Transaction, increments: Increments) -> list[tuple[str, str]]:
    """Add counts, which may be negative, and return the pairs touched."""
    sent, heard = transaction.keys.private("sent", ""), transaction.keys.private("heard", "")
    stored = transaction.read(("HMGET", sent + one, *others) for one, others in increments.items())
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
            fields += other, _encode(counts)
            if not value:
                newly_heard[other].append(sender)
        if fields:
            transaction.write("HSET", sent + sender, *fields)
    transaction.writes += [("SADD", heard + one, *senders) for one, senders in newly_heard.items()]
    enrol(transaction, "ties", set(newly_heard).union(*newly_heard.values()))
    return pairs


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
    sent = store.keys.private("sent", "")
    for people in slices(read_people(store, "ties"), 100):
        senders: list[str] = []
        fields: list[bytes] = []
        hashes = store.read(("HGETALL", sent + person) for person in people)
        for person, flat in zip(people, hashes, strict=True):
            senders += [person] * (len(flat) // 2)
            fields += flat
        if senders:
            yield senders, [name.decode() for name in fields[::2]], fields[1::2]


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
    return {one: (sent.get(one, 0), received.get(one, 0)) for one in sorted(sent | received)}


def _faded(values: Sequence[bytes], today: int, half_life: float | None) -> list[float]:
    if half_life is None:
        return [_decode(value)[0] if value else 0 for value in values]
    return [
        sum(count * fading(day, today, half_life) for day, count in sorted(_decode(value).items()))
        if value
        else 0
        for value in values
    ]
