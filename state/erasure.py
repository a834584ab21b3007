"""Removing a person from the keys that are theirs alone, and from the lists of people."""

from collections.abc import Sequence

from tiecast.state.declarations import erase_declaration
from tiecast.state.own import erase_own
from tiecast.state.people import GROUPS, Group, group_key
from tiecast.state.posts import erase_posts
from tiecast.state.profiles import profile_key, tell_subscribers
from tiecast.state.redis.store import Reader
from tiecast.state.redis.transaction import Transaction
from tiecast.state.samples import erase_samples


def has_history(reader: Reader, person: str, groups: Sequence[Group] = ("all",)) -> bool:
    return any(reader.read(("SISMEMBER", group_key(reader.keys, one), person) for one in groups))


def erase_person(transaction: Transaction, person: str) -> None:
    """The change log and the quality predictor go whole, since both hold names."""
    keys = transaction.keys
    for erase_kind in erase_own, erase_samples, erase_posts, erase_declaration:
        erase_kind(transaction, person)
    for key in keys.private("stale"), *(group_key(keys, group) for group in GROUPS):
        transaction.write("SREM", key, person)
    transaction.write("UNLINK", profile_key(keys, person), keys.changes, keys.private("predictor"))
    tell_subscribers(transaction, [person])
