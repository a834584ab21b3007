"""What people's profile events say of them. The latest event decides each field."""

from collections.abc import Mapping, Sequence

import msgspec

from tiecast.state.people import enrol
from tiecast.state.redis.store import Reader
from tiecast.state.redis.transaction import Transaction

# An event's time, whether it clears the field, and a hash that settles a draw.
Stamp = tuple[float, bool, int]
NEVER: Stamp = (float("-inf"), False, 0)


class Declaration(msgspec.Struct, array_like=True, gc=False):
    role: str | None = None
    interests: tuple[str, ...] = ()
    manager: str | None = None
    role_stamp: Stamp = NEVER
    interests_stamp: Stamp = NEVER
    manager_stamp: Stamp = NEVER


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Declaration).decode


def read_declarations(reader: Reader, people: Sequence[str]) -> list[Declaration]:
    """One for each person, empty for those who have declared nothing."""
    key = reader.keys.private("declarations")
    values = reader.read(("HGET", key, person) for person in people)
    return [_decode(value) if value else Declaration() for value in values]


def write_declarations(transaction: Transaction, declarations: Mapping[str, Declaration]) -> None:
    key = transaction.keys.private("declarations")
    transaction.writes += [
        ("HSET", key, one, _encode(declaration)) for one, declaration in declarations.items()
    ]
    enrol(transaction, "declared", declarations)


def erase_declaration(transaction: Transaction, person: str) -> None:
    transaction.write("HDEL", transaction.keys.private("declarations"), person)
