"""Forgetting a person."""

from tiecast.state.declarations import erase_declaration
from tiecast.state.own import erase_own
from tiecast.state.people import GROUPS, group_key
from tiecast.state.posts import erase_posts
from tiecast.state.profiles import profile_key, tell_subscribers
from tiecast.state.redis.store import Store
from tiecast.state.samples import erase_samples
from tiecast.state.ties import erase_ties
from tiecast.state.training import note_forgetting
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.files import erase_files
from tiecast.streams.ingest.merge import Merge
from tiecast.streams.ingest.people import erase_manager


def is_forgotten(identities: Identities, name: str) -> bool:
    return identities.is_blocked(identities.person(name))


def erase(merge: Merge, person: str) -> None:
    """Remove all that ingest holds of a person, and block them under each of their names.

    The new generation has every other stage rebuild, which removes what it derived from them.
    """
    transaction, identities, keys = merge.transaction, merge.identities, merge.transaction.keys
    erase_manager(merge, person, erase_ties(transaction, person))
    erase_files(merge, person)
    merge.finish(announce=False)
    for erase_kind in erase_own, erase_samples, erase_posts, erase_declaration:
        erase_kind(transaction, person)
    for key in keys.private("stale"), *(group_key(keys, group) for group in GROUPS):
        transaction.write("SREM", key, person)
    aliases = [alias for alias, target in identities.aliases.items() if target == person]
    transaction.write("HDEL", keys.public("aliases"), person, *aliases)
    mark = identities.mark(person)
    for name in person, *aliases:
        transaction.write("HSET", keys.private("blocked"), identities.mark(name), mark)
    transaction.write("UNLINK", profile_key(keys, person), keys.changes, keys.private("predictor"))
    tell_subscribers(transaction, [person])
    note_forgetting(transaction)
    transaction.start_generation()


def unblock(store: Store, identities: Identities, name: str) -> bool:
    """Let later events about a person count again. False if they were not blocked."""
    key = store.keys.private("blocked")
    blocked = store.redis.hgetall(key)
    person = blocked.get(identities.mark(identities.person(name)))
    if person is not None:
        transaction = store.transaction()
        transaction.write("HDEL", key, *(one for one, whose in blocked.items() if whose == person))
        transaction.start_generation()
        transaction.commit()
    return person is not None
