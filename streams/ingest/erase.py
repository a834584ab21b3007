"""Forgetting a person, and keeping them forgotten."""

import contextlib
import time
from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from tiecast.state.declarations import read_declarations, write_declarations
from tiecast.state.display_names import scan_display_names
from tiecast.state.erasure import erase_person, erase_writings
from tiecast.state.identities import (
    Block,
    decode_block,
    note_new_rules,
    read_identity_rules,
    remove_aliases,
    set_rule,
    write_blocks,
)
from tiecast.state.people import read_people
from tiecast.state.preferences import scan_preferences
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.threads import erase_threads
from tiecast.state.ties import erase_ties
from tiecast.state.training import note_forgetting
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.files import erase_files
from tiecast.streams.ingest.merge import Merge
from tiecast.streams.ingest.people import erase_manager


def is_forgotten(identities: Identities, name: str) -> bool:
    return identities.is_forgotten(identities.person(name))


def erase(merge: Merge, person: str) -> None:
    """Remove all that ingest holds of a person, and block them under each of their names."""
    transaction, identities = merge.transaction, merge.identities
    erase_manager(merge, person, erase_ties(transaction, person))
    erase_content(merge, person)
    erase_person(transaction, person)
    names = identities.names_of(person)
    remove_aliases(transaction, names)
    keys = [identities.block_keys(name)[0] for name in names]
    write_blocks(transaction, dict.fromkeys(keys, Block(_next_time(identities), True, keys[0])))
    note_new_rules(transaction)


def erase_content(merge: Merge, person: str) -> None:
    """Remove what a person wrote, saved and declared. This finishes the merge."""
    transaction = merge.transaction
    note_forgetting(transaction)
    erase_files(merge, person)
    erase_threads(transaction, person)
    merge.finish(announce=False)
    erase_writings(transaction, person)
    [declaration] = read_declarations(transaction, [person])
    if declaration.interests:
        write_declarations(transaction, {person: replace(declaration, interests=())})
    transaction.start_generation()


def unblock(store: Store, identities: Identities, name: str) -> bool:
    """Let later events about a person count again. False if they were not blocked."""

    def lift(transaction: Transaction) -> bool:
        note_new_rules(transaction)
        identities.reload()
        person = identities.person(name)
        was_excluded = identities.digest(person) in identities.rules["excluded"]
        set_rule(transaction, "excluded", identities.digest(person), holds=False)
        if (block := identities.block_of(person)) is None or not block.in_force:
            return was_excluded
        keys = [key for key, one in identities.blocks.items() if one.person == block.person]
        lifted = Block(_next_time(identities), False, block.person)
        write_blocks(transaction, dict.fromkeys(keys, lifted))
        return True

    return store.atomically(lift)


def adopt_blocks(store: Store, identities: Identities, copies: Mapping[bytes, bytes]) -> None:
    """Take in copies from `read_blocks`, then erase everyone in the store whom a block covers.

    A copy that cannot be read is skipped. Calling this again changes nothing.
    """
    from tiecast.streams.ingest.stage import Ingest

    blocks = {}
    for key, value in copies.items():
        with contextlib.suppress(msgspec.DecodeError):
            blocks[key] = decode_block(value)

    def take_in(transaction: Transaction) -> None:
        stored = read_identity_rules(transaction).blocks
        newer = {key: one for key, one in blocks.items() if key not in stored or one > stored[key]}
        if newer:
            write_blocks(transaction, newer)
            note_new_rules(transaction)

    store.atomically(take_in)
    identities.reload()
    if identities.blocks:
        names = {*read_people(store), *identities.aliases, *identities.aliases.values()}
        names.update(scan_preferences(store), dict(scan_display_names(store)))
        ingest = Ingest(store, identities)
        for name in sorted(filter(identities.is_forgotten, names)):
            ingest.forget(name)


def _next_time(identities: Identities) -> float:
    """Now, or just after the latest block if that came from a machine whose clock is ahead."""
    return max([time.time(), *(block.time + 0.001 for block in identities.blocks.values())])
