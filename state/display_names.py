"""People's display names, and finding people by any word of a name or an address."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from tiecast.models.names import name_parts
from tiecast.state.declarations import NEVER, Stamp
from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Transaction

# Sorted sets of `<word> <person>`. The catalogue keeps the first, and ingest the second.
ADDRESS_PARTS, _DISPLAY_PARTS = "names:address-parts", "names:display-parts"
_DISPLAY, _LISTED = "names:display", "names"
_MOST_CANDIDATES = 5_000

StampedName = tuple[Stamp, str]  # empty where the name was cleared

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(StampedName).decode


def read_display_names(store: Store, people: Sequence[str]) -> list[str | None]:
    """For stored names. An app's Redis user may call this."""
    names = store.redis.hmget(store.keys.public(_DISPLAY), list(people)) if people else []
    return [name.decode() if isinstance(name, bytes) else None for name in names]


def scan_display_names(store: Store) -> Iterator[tuple[str, str]]:
    """Each (person, display name), in no set order."""
    for person, name in store.redis.hscan_iter(store.keys.public(_DISPLAY), count=5_000):
        yield person.decode(), name.decode()


def read_stamped_names(reader: Reader, people: Sequence[str]) -> list[StampedName]:
    key = reader.keys.private("display-names")
    values = reader.read(("HGET", key, person) for person in people)
    return [_decode(value) if value else (NEVER, "") for value in values]


def write_display_names(transaction: Transaction, names: Mapping[str, StampedName | None]) -> None:
    """None removes all trace of a name."""
    keys = transaction.keys
    stamps, shown = keys.private("display-names"), keys.public(_DISPLAY)
    index = keys.public(_DISPLAY_PARTS)
    stored = read_stamped_names(transaction, list(names))
    for (person, new), (_, old) in zip(names.items(), stored, strict=True):
        name = new[1] if new else ""
        transaction.writes += [
            ("HSET", stamps, person, _encode(new)) if new else ("HDEL", stamps, person)
        ]
        if name != old:
            transaction.writes += [
                ("HSET", shown, person, name) if name else ("HDEL", shown, person),
                *(("ZREM", index, f"{part} {person}") for part in name_parts(old)),
                *(("ZADD", index, 0, f"{part} {person}") for part in name_parts(name)),
            ]


def address_entries(person: str) -> dict[str, dict[str, int]]:
    """What the catalogue lists of a person, so that `search_people` finds them by their address.

    >>> list(address_entries("ann.falk@corp.com"))
    ['falk ann.falk@corp.com', 'corp ann.falk@corp.com']
    """
    parts = name_parts(person.rpartition(".")[0] if "@" in person else person)
    # The list of names itself finds the first word, and a hash has no words.
    wanted = [] if person.startswith("#") else parts[bool(parts and person.startswith(parts[0])) :]
    return {f"{part} {person}": {ADDRESS_PARTS: 0} for part in wanted}


def search_people(store: Store, text: str, exact: str) -> list[tuple[str, str | None]]:
    """(person, display name) of those with a word that starts with each word of the text.

    First comes `exact`, the stored name that the whole text stands for, then those with whole
    words. Only people who have a profile are found, and at most 5,000 for each word. An app's
    Redis user may call this.
    """
    words, start = name_parts(text)[:8], text.strip().lower()
    pipeline = store.redis.pipeline(transaction=False)
    ranges = [(_LISTED, one) for one in (start, *words)]
    ranges += [(key, word) for key in (ADDRESS_PARTS, _DISPLAY_PARTS) for word in words]
    for key, prefix in ranges:
        bounds = b"[" + prefix.encode(), b"(" + prefix.encode() + b"\xff"
        pipeline.zrangebylex(store.keys.public(key), *bounds, 0, _MOST_CANDIDATES)
    people = sorted(
        {
            member.decode() if key == _LISTED else member.decode().partition(" ")[2]
            for (key, _), members in zip(ranges, pipeline.execute(), strict=True)
            for member in members
        }
        | {exact}
    )
    listed = store.redis.zmscore(store.keys.public(_LISTED), people)
    found = []
    for person, name, score in zip(people, read_display_names(store, people), listed, strict=True):
        parts = name_parts(f"{person} {name or ''}")
        has_words = all(any(part.startswith(word) for part in parts) for word in words)
        if score is not None and (has_words or person == exact):
            whole = sum(word in parts for word in words)
            found.append((person != exact, -whole, person, name))
    return [(person, name) for _, _, person, name in sorted(found)]
