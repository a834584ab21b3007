"""Who the store has met, by what it knows of them.

The sets only grow, except by `forget`: someone whose last post was deleted is still listed. Mailing
lists are in them too, and the readers leave those out, since one may yet prove to be a person.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import compress, filterfalse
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
        for one in (group, "all") if group != "all" else (group,):
            transaction.write("SADD", group_key(transaction.keys, one), *people)


def read_members(store: Store, *keys: str) -> list[str]:
    """The sorted union of sets, read without blocking Redis."""
    members = {member for key in keys for member in store.redis.sscan_iter(key, count=5_000)}
    return sorted(member.decode() for member in members)


def read_people(store: Store, *groups: Group) -> list[str]:
    """Everyone in any of the groups, sorted; with none given, everyone."""
    members = read_members(store, *(group_key(store.keys, group) for group in groups or ("all",)))
    return list(filterfalse(read_lists(store).__contains__, members))


def count_people(reader: Reader, group: Group = "all") -> int:
    key = group_key(reader.keys, group)
    members, lists = reader.read([("SCARD", key), ("SINTERCARD", "2", key, _lists(reader.keys))])
    return int(members - lists)


def is_enrolled(reader: Reader, person: str, *groups: Group) -> bool:
    """Whether someone is in any of the groups; with none given, whether the store has met them."""
    keys = (group_key(reader.keys, group) for group in groups or ("all",))
    is_list, *answers = reader.read(
        ("SISMEMBER", key, person) for key in (_lists(reader.keys), *keys)
    )
    return any(answers) and not is_list


def only_enrolled(reader: Reader, people: Sequence[str], *groups: Group) -> set[str]:
    """Those who are in any of the groups, lists included."""
    keys = (group_key(reader.keys, group) for group in groups)
    return {person for key in keys for person in _members_among(reader, key, people)}


def erase_enrolment(transaction: Transaction, person: str) -> None:
    remove_stale(transaction, [person])
    remove_lists(transaction, [person])
    transaction.writes += [("SREM", group_key(transaction.keys, one), person) for one in GROUPS]


def read_lists(reader: Reader) -> set[str]:
    """The addresses that are taken for mailing lists or robots (streams/ingest/lists.py)."""
    return {name.decode() for name in reader.read([("SMEMBERS", _lists(reader.keys))])[0]}


def has_lists(reader: Reader) -> bool:
    return bool(reader.read([("EXISTS", _lists(reader.keys))])[0])


def only_lists(reader: Reader, names: Iterable[str]) -> set[str]:
    if not has_lists(reader):
        return set()
    return set(_members_among(reader, _lists(reader.keys), list(set(names))))


def add_lists(transaction: Transaction, names: Collection[str]) -> None:
    if names:
        transaction.write("SADD", _lists(transaction.keys), *names)


def remove_lists(transaction: Transaction, names: Collection[str]) -> None:
    if names:
        transaction.write("SREM", _lists(transaction.keys), *names)


def _lists(keys: Keys) -> str:
    return keys.private("lists")


def stale_key(keys: Keys) -> str:
    """The people whose sums are still in an earlier model's topics."""
    return keys.private("stale")


def is_anyone_stale(store: Store) -> bool:
    return bool(store.redis.exists(stale_key(store.keys)))


def only_stale(reader: Reader, people: Sequence[str]) -> list[str]:
    return _members_among(reader, stale_key(reader.keys), people)


def draw_stale(store: Store, count: int) -> list[str]:
    [names] = store.read([("SRANDMEMBER", stale_key(store.keys), count)])
    return [name.decode() for name in names]


def add_stale(transaction: Transaction, people: Collection[str]) -> None:
    transaction.write("SADD", stale_key(transaction.keys), *people)


def remove_stale(transaction: Transaction, people: Collection[str]) -> None:
    transaction.write("SREM", stale_key(transaction.keys), *people)


def _members_among(reader: Reader, key: str, names: Sequence[str]) -> list[str]:
    return list(compress(names, reader.read([("SMISMEMBER", key, *names)])[0])) if names else []


def slices(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
