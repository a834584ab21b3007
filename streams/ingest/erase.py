"""Forgetting a person."""

from tiecast.state.erasure import erase_person
from tiecast.state.identities import add_blocks, remove_aliases, remove_blocks
from tiecast.state.redis.store import Store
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
    transaction, identities = merge.transaction, merge.identities
    erase_manager(merge, person, erase_ties(transaction, person))
    erase_files(merge, person)
    merge.finish(announce=False)
    erase_person(transaction, person)
    names = [person, *(alias for alias, target in identities.aliases.items() if target == person)]
    remove_aliases(transaction, names)
    add_blocks(transaction, dict.fromkeys(map(identities.digest, names), identities.digest(person)))
    note_forgetting(transaction)
    transaction.start_generation()


def unblock(store: Store, identities: Identities, name: str) -> bool:
    """Let later events about a person count again. False if they were not blocked."""
    identities.reload()
    blocked = identities.blocked
    person = blocked.get(identities.digest(identities.person(name)))
    if person is not None:
        transaction = store.transaction()
        remove_blocks(transaction, [one for one, whose in blocked.items() if whose == person])
        transaction.start_generation()
        transaction.commit()
    return person is not None
