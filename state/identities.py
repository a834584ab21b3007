"""The rules that a store keeps on who counts, and on what may be read of them.

A list of people that must name nobody holds digests, which are salted hashes of stored names.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple, get_args

import msgspec

from tiecast.state.redis.store import Reader, Store
from tiecast.state.redis.transaction import Transaction, new_token

Rule = Literal["excluded", "ties-only", "excluded-patterns", "ties-only-patterns", "volunteers"]


class Block(msgspec.Struct, array_like=True, order=True, frozen=True):
    """Keeps one name of a forgotten person out. Of two copies the later holds.

    Its key is `<salt>:<digest in hexadecimal>`, so that it means the same in any store.
    """

    time: float
    in_force: bool  # `forget --undo` keeps the block, lifted, so that an older copy cannot return
    person: bytes  # the key of the block of their main name


class IdentityRules(NamedTuple):
    salt: bytes
    aliases: dict[str, str]  # alias -> person
    blocks: dict[bytes, Block]
    members: dict[Rule, set[bytes]]


encode_block = msgspec.msgpack.Encoder().encode
decode_block = msgspec.msgpack.Decoder(Block).decode


def read_identity_rules(reader: Reader) -> IdentityRules:
    keys, rules = reader.keys, get_args(Rule)
    salt, aliases, blocks, *members = reader.read(
        [
            ("HGET", keys.meta, "salt"),
            ("HGETALL", keys.public("aliases")),
            ("HGETALL", keys.blocks),
            *(("SMEMBERS", keys.private(rule)) for rule in rules),
        ]
    )
    names = [name.decode() for name in aliases]
    return IdentityRules(
        salt,
        dict(zip(names[::2], names[1::2], strict=True)),
        dict(zip(blocks[::2], map(decode_block, blocks[1::2]), strict=True)),
        dict(zip(rules, map(set, members), strict=True)),
    )


def read_rules_version(reader: Reader) -> bytes:
    """Differs after any change of rules, settings or generation. Empty if there is no store."""
    [(generation, rules)] = reader.read([("HMGET", reader.keys.meta, "generation", "rules")])
    return b"%s %s" % (generation, rules or b"") if generation else b""


def note_new_rules(transaction: Transaction) -> None:
    """Have every ingest read the rules again, and fail a batch that it merged under the old."""
    read_rules_version(transaction)
    transaction.write("HSET", transaction.keys.meta, "rules", new_token())


def resolve_alias(store: Store, name: str) -> str:
    person = store.redis.hget(store.keys.public("aliases"), name)
    return person.decode() if isinstance(person, bytes) else name


def add_alias(transaction: Transaction, alias: str, person: str) -> None:
    transaction.write("HSET", transaction.keys.public("aliases"), alias, person)


def remove_aliases(transaction: Transaction, names: Iterable[str]) -> None:
    transaction.writes += [("HDEL", transaction.keys.public("aliases"), name) for name in names]


def read_blocks(reader: Reader) -> dict[bytes, bytes]:
    """Each block as a key and a value that name nobody, to be kept elsewhere."""
    [flat] = reader.read([("HGETALL", reader.keys.blocks)])
    return dict(zip(flat[::2], flat[1::2], strict=True))


def write_blocks(transaction: Transaction, blocks: Mapping[bytes, Block]) -> None:
    key = transaction.keys.blocks
    transaction.writes += [("HSET", key, name, encode_block(one)) for name, one in blocks.items()]


def set_rule(transaction: Transaction, rule: Rule, member: bytes | str, holds: bool = True) -> None:
    transaction.write("SADD" if holds else "SREM", transaction.keys.private(rule), member)


def read_extra_sensitive(reader: Reader) -> list[str]:
    """The operator's own sensitive terms. They are kept from apps, unlike the other settings."""
    [terms] = reader.read([("SMEMBERS", reader.keys.private("sensitive"))])
    return sorted(term.decode() for term in terms)


def write_extra_sensitive(transaction: Transaction, terms: Collection[str]) -> None:
    key = transaction.keys.private("sensitive")
    transaction.write("DEL", key)
    transaction.writes += [("SADD", key, term) for term in terms]
