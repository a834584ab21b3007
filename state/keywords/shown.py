"""The keywords that profiles show, as finished JSON for the propagate stage to copy."""

from collections.abc import Mapping, Sequence

import msgspec

from tiecast.state.changelog import Changes
from tiecast.state.keywords.index import set_fields
from tiecast.state.keywords.keys import KeywordKeys
from tiecast.state.people import slices
from tiecast.state.profiles import Keyword
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction

POPULAR = ""  # no person has this name


def read_profile_keywords(store: Store, people: Sequence[str]) -> list[bytes]:
    """Empty for someone who has none."""
    key = KeywordKeys(store.keys).shown
    replies = store.read(("HMGET", key, *some) for some in slices(people, 1_000))
    return [one or b"" for reply in replies for one in reply]


def read_popular_keywords(store: Store) -> bytes:
    return read_profile_keywords(store, [POPULAR])[0]


def read_people_with_keywords(store: Store) -> list[str]:
    [names] = store.read([("HKEYS", KeywordKeys(store.keys).shown)])
    return sorted(name.decode() for name in names if name)


def write_shown(transaction: Transaction, keywords: Mapping[str, Sequence[Keyword]]) -> None:
    """Write and announce those that differ from what is stored."""
    stored = read_profile_keywords(transaction.store, list(keywords))
    encoded = (msgspec.json.encode(some) if some else b"" for some in keywords.values())
    pairs = zip(keywords, encoded, stored, strict=True)
    if changed := {person: new for person, new, old in pairs if new != old}:
        set_fields(transaction, KeywordKeys(transaction.keys).shown, changed)
        transaction.announce(Changes(keywords=list(changed)))


def erase_keywords(transaction: Transaction, person: str) -> None:
    """Take a person out of every answer at once. The stage then removes their nameless record."""
    keys = KeywordKeys(transaction.keys)
    [number] = transaction.read([("HGET", keys.numbers, person)])
    if number:
        transaction.write("HDEL", keys.names, number)
    transaction.write("HDEL", keys.numbers, person)
    transaction.write("HDEL", keys.shown, person)
