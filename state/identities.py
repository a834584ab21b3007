"""The identity rules that a store keeps: aliases, blocked names and ties-only people.

The last two are lists of digests, salted hashes of stored names, so that they name nobody.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Transaction


class IdentityRules(NamedTuple):
    salt: bytes
    aliases: dict[str, str]  # alias -> person
    blocked: dict[bytes, bytes]  # the digest of each of a person's names -> the person's digest
    ties_only: set[bytes]


def read_identity_rules(reader: Reader) -> IdentityRules:
    keys = reader.keys
    salt, aliases, blocked, ties_only = reader.read(
        [
            ("HGET", keys.meta, "salt"),
            ("HGETALL", keys.public("aliases")),
            ("HGETALL", keys.private("blocked")),
            ("SMEMBERS", keys.private("ties-only")),
        ]
    )
    names = [name.decode() for name in aliases]
    return IdentityRules(
        salt,
        dict(zip(names[::2], names[1::2], strict=True)),
        dict(zip(blocked[::2], blocked[1::2], strict=True)),
        set(ties_only),
    )


def watch_identity_rules(transaction: Transaction) -> None:
    """Commit only if the rules are then as they are now."""
    transaction.read([("HGET", transaction.keys.meta, "generation")])


def resolve_alias(store: Store, name: str) -> str:
    person = store.redis.hget(store.keys.public("aliases"), name)
    return person.decode() if isinstance(person, bytes) else name


def add_alias(transaction: Transaction, alias: str, person: str) -> None:
    transaction.write("HSET", transaction.keys.public("aliases"), alias, person)


def remove_aliases(transaction: Transaction, names: Iterable[str]) -> None:
    transaction.writes += [("HDEL", transaction.keys.public("aliases"), name) for name in names]


def add_blocks(transaction: Transaction, blocks: Mapping[bytes, bytes]) -> None:
    key = transaction.keys.private("blocked")
    transaction.writes += [("HSET", key, name, person) for name, person in blocks.items()]


def remove_blocks(transaction: Transaction, digests: Iterable[bytes]) -> None:
    transaction.writes += [("HDEL", transaction.keys.private("blocked"), one) for one in digests]


def add_ties_only(transaction: Transaction, digest: bytes) -> None:
    transaction.write("SADD", transaction.keys.private("ties-only"), digest)
