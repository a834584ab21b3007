"""The keys that only an upgrade from format 1 touches."""

from collections.abc import Sequence
from typing import Any

import msgspec

from tiecast.state.identities import Block, write_blocks
from tiecast.state.redis.store import FORMAT_VERSION, write_store_settings
from tiecast.state.redis.transaction import Transaction, new_token

# Format 1's default, at which a work address, a home address and a lawyer were enough.
_OLD_MIN_WRITERS = 3


def begin_upgrade(transaction: Transaction) -> None:
    """Stop the old version's workers, and keep the new one's out until `end_upgrade`."""
    about = _read_about(transaction)
    if about["format"] == 1:
        if about["shape"]["min_writers"] == _OLD_MIN_WRITERS:
            del about["shape"]["min_writers"]
        about["shape"]["upgraded_from"] = 1
        about |= {"format": FORMAT_VERSION, "upgrading": True}
        transaction.write("SET", transaction.keys.about, msgspec.json.encode(about))
        transaction.start_generation()


def is_upgrading(transaction: Transaction) -> bool:
    """False once any process has finished. The transaction commits only while this holds."""
    return "upgrading" in _read_about(transaction)


def convert_blocks(transaction: Transaction) -> None:
    """Format 1's blocks were digests under the store's salt, and ended with the store."""
    key = transaction.keys.private("blocked")
    salt, flat = transaction.read([("HGET", transaction.keys.meta, "salt"), ("HGETALL", key)])
    keys = [b"%s:%s" % (salt, digest.hex().encode()) for digest in flat]
    pairs = zip(keys[::2], keys[1::2], strict=True)
    write_blocks(transaction, {name: Block(0, True, person) for name, person in pairs})
    transaction.write("UNLINK", key)


def take_unconverted(transaction: Transaction, people: Sequence[str]) -> list[str]:
    """Those whose samples are still in format 1. The commit records that they no longer are."""
    key = transaction.keys.private("upgraded")
    [done] = transaction.read([("SMISMEMBER", key, *people)])
    transaction.write("SADD", key, *people)
    return [person for person, is_done in zip(people, done, strict=True) if not is_done]


def end_upgrade(transaction: Transaction) -> None:
    """What the stages derived under the old rules is dropped, or rebuilt by the new generation."""
    keys = transaction.keys
    transaction.write(
        "UNLINK", keys.changes, *map(keys.private, ("upgraded", "predictor", "progress"))
    )
    # As after a `forget`, this has the embedded Redis rewrite its append-only file.
    transaction.write("HSET", keys.meta, "erased", new_token())
    write_store_settings(transaction, transaction.settings)
    transaction.start_generation()


def _read_about(transaction: Transaction) -> dict[str, Any]:
    return msgspec.json.decode(
        transaction.read([("GET", transaction.keys.about)])[0], type=dict[str, Any]
    )
