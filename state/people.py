"""Who the store has met, by what it knows of them.

The sets only grow, except by `forget`: someone whose last post was deleted is still listed.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, TypeVar, get_args

from tiecast.state.redis.keys import Keys
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction

Group = Literal["all", "ties", "mail", "bookmark", "file", "declared"]
GROUPS: tuple[Group, ...] = get_args(Group)
WRITERS: tuple[Group, ...] = ("mail", "bookmark", "file")
Item = TypeVar("Item")


def group_key(keys: Keys, group: Group) -> str:
    return keys.private("people", group)


def enrol(transaction: Transaction, group: Group, people: Collection[str]) -> None:
    if people:
        transaction.write("SADD", group_key(transaction.keys, group), *people)
        transaction.write("SADD", group_key(transaction.keys, "all"), *people)


def read_members(store: Store, *keys: str) -> list[str]:
    """The sorted union of sets, read without blocking Redis."""
    members = {member for key in keys for member in store.redis.sscan_iter(key, count=5_000)}
    return sorted(member.decode() for member in members)


def read_people(store: Store, *groups: Group) -> list[str]:
    """Everyone in any of the groups, sorted; with none given, everyone."""
    return read_members(store, *(group_key(store.keys, group) for group in groups or ("all",)))


def slices(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
