"""The published documents: `person:<person>` for everyone known, and `popular` for a stranger."""

from collections.abc import Mapping, Sequence
from typing import Literal, cast

import msgspec

from tiecast.state.changelog import Changes
from tiecast.state.redis.keys import Keys
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction

Basis = Literal["own", "inferred", "blended", "popular"]


class Interest(msgspec.Struct, gc=False):
    topic: int
    score: float
    label: str


class Term(msgspec.Struct, gc=False):
    term: str
    score: float


class TagInterest(msgspec.Struct, gc=False):
    tags: tuple[str, ...]
    score: float


class Keyword(msgspec.Struct, gc=False):
    keyword: str
    score: float


class Profile(msgspec.Struct, omit_defaults=True, gc=False):
    """Lists come strongest first. A score is a weight in a vector that sums to 1."""

    interests: list[Interest]
    basis: Basis
    quality: float | None
    terms: list[Term]
    tag_topics: list[TagInterest]
    model: str
    declared: bool = False  # whether `terms` are the person's own
    # The two sides of a blended profile, five topics of each.
    own: list[Interest] = []
    inferred: list[Interest] = []
    # Beside a blended profile's `interests`: the part of each score that the person wrote.
    own_parts: list[float] = []
    keywords: list[Keyword] = []


encode_profile = msgspec.json.Encoder().encode
decode_profile = msgspec.json.Decoder(Profile).decode


def profile_key(keys: Keys, person: str) -> str:
    return keys.public("person", person)


def read_documents(store: Store, people: Sequence[str]) -> list[bytes | None]:
    """The people's profiles as stored, in JSON."""
    keys = [profile_key(store.keys, one) for one in people]
    return cast(list[bytes | None], store.redis.mget(keys)) if keys else []


def read_profiles(store: Store, people: Sequence[str]) -> list[Profile | None]:
    return [decode_profile(one) if one else None for one in read_documents(store, people)]


def read_popular(store: Store) -> Profile | None:
    document = store.redis.get(store.keys.public("popular"))
    return decode_profile(document) if document else None


def write_profiles(transaction: Transaction, profiles: Mapping[str, Profile | None]) -> None:
    """Replace profiles whole, withdraw those given as None, and tell subscribers whose."""
    prefix = profile_key(transaction.keys, "")
    pairs: list[str | bytes] = []
    for person, profile in profiles.items():
        if profile is None:
            transaction.write("UNLINK", prefix + person)
        else:
            pairs += prefix + person, encode_profile(profile)
    if pairs:
        transaction.write("MSET", *pairs)
    people = list(profiles)
    tell_subscribers(transaction, people)
    transaction.announce(Changes(profiles=people))


def tell_subscribers(transaction: Transaction, people: list[str]) -> None:
    transaction.write("PUBLISH", transaction.keys.public("changed"), msgspec.json.encode(people))


def write_popular(transaction: Transaction, profile: Profile) -> None:
    transaction.write("SET", transaction.keys.public("popular"), encode_profile(profile))
