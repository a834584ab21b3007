"""The sorted sets that find people and items by interest, and the listings that keep them exact.

A listing records where one person or item is listed, so that it can be moved or withdrawn
without searching, and an unchanged one costs no write.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import islice
from typing import Literal

import msgspec
from xxhash import xxh32_hexdigest

from tiecast.state.profiles import Profile
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Argument, Transaction

Section = Literal["people", "items"]
# For each member, its score in each sorted set, by that set's key without the namespace.
Listing = dict[str, dict[str, int]]
Traits = dict[int | str, float]

# Scores are whole millionths, which Redis parses and prints far faster than fractions.
MILLION = 1_000_000
NAMES = "names"
ALIKE = "alike"
_SIGNATURE_LENGTH = 6


def traits_of(profile: Profile) -> Traits:
    """What people are compared by, strongest first: their topics, or failing those their terms."""
    if profile.interests and profile.basis != "popular":
        return {one.topic: one.score for one in profile.interests}
    if profile.declared or profile.basis != "popular":
        return {one.term: one.score for one in profile.terms}
    return {}


def topic_subject(model: str, topic: int) -> str:
    return f"topic:{model}:{topic}"


def term_subject(term: str) -> str:
    return f"term:{term}"


def tag_subject(tag: str) -> str:
    return f"tag:{tag}"


def who_key(subject: str) -> str:
    return f"who:{subject}"


def signature(traits: Iterable[int | str]) -> str:
    """A prefix that sorts people with the same strongest interests next to each other.

    >>> signature(["gas", "law"]).startswith(signature(["gas"]))
    True
    """
    return "".join(map(_short_hash, islice(traits, _SIGNATURE_LENGTH)))


@lru_cache(1 << 14)
def _short_hash(trait: int | str) -> str:
    return xxh32_hexdigest(str(trait).encode())[:4]


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Listing).decode


def read_listed(store: Store, section: Section) -> list[str]:
    """Everyone, or every item, that has a listing, sorted."""
    entries = store.redis.hscan_iter(store.keys.private("catalogue", section), count=2_000)
    return sorted({name.decode() for name, _ in entries})


def relist(transaction: Transaction, section: Section, listings: Mapping[str, Listing]) -> None:
    """Replace what is listed under each name. An empty listing withdraws it."""
    listings_key = transaction.keys.private("catalogue", section)
    (stored,) = transaction.store.read([("HMGET", listings_key, *listings)])
    added: dict[str, list[Argument]] = defaultdict(list)
    removed: dict[str, list[str]] = defaultdict(list)
    recorded: list[Argument] = []
    for (name, listing), before in zip(listings.items(), stored, strict=True):
        packed = _encode(listing) if listing else False
        if packed == before:
            continue
        old = _decode(before) if before else {}
        for member, scores in old.items():
            for key in scores.keys() - listing.get(member, ()):
                removed[key].append(member)
        for member, scores in listing.items():
            known = old.get(member, {})
            for key, score in scores.items():
                if known.get(key) != score:
                    added[key] += str(score), member
        if packed:
            recorded += name, packed
        else:
            transaction.write("HDEL", listings_key, name)
    prefix = transaction.keys.public("")
    transaction.writes += [("ZREM", prefix + key, *members) for key, members in removed.items()]
    transaction.writes += [("ZADD", prefix + key, *flat) for key, flat in added.items()]
    if recorded:
        transaction.write("HSET", listings_key, *recorded)
