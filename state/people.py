"""Who the store has met, by what it knows of them.

The sets only grow, except by `forget`: someone whose last post was deleted is still listed.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import compress
from typing import Literal, TypeVar, get_args

from tiecast.state.redis.keys import Keys
from tiecast.state.redis.store import Reader, Store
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


def count_people(reader: Reader, group: Group = "all") -> int:
    return int(reader.read([("SCARD", group_key(reader.keys, group))])[0])


def is_enrolled(reader: Reader, person: str, *groups: Group) -> bool:
    """Whether someone is in any of the groups; with none given, whether the store has met them."""
    keys = (group_key(reader.keys, group) for group in groups or ("all",))
    return any(reader.read(("SISMEMBER", key, person) for key in keys))


def erase_enrolment(transaction: Transaction, person: str) -> None:
    remove_stale(transaction, [person])
    transaction.writes += [("SREM", group_key(transaction.keys, one), person) for one in GROUPS]


def stale_key(keys: Keys) -> str:
    """The people whose sums are still in an earlier model's topics."""
    return keys.private("stale")


def is_anyone_stale(store: Store) -> bool:
    return bool(store.redis.exists(stale_key(store.keys)))


def only_stale(reader: Reader, people: Sequence[str]) -> list[str]:
    if not people:
        return []
    [answers] = reader.read([("SMISMEMBER", stale_key(reader.keys), *people)])
    return list(compress(people, answers))


def draw_stale(store: Store, count: int) -> list[str]:
    [names] = store.read([("SRANDMEMBER", stale_key(store.keys), count)])
    return [name.decode() for name in names]


def remove_stale(transaction: Transaction, people: Collection[str]) -> None:
    transaction.write("SREM", stale_key(transaction.keys), *people)


def slices(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
