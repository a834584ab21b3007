"""Forgetting a person, and keeping them forgotten."""

import contextlib
import time
from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from tiecast.state.changelog import request_purge
from tiecast.state.declarations import read_declarations, write_declarations
from tiecast.state.display_names import read_stamped_names, scan_display_names, write_display_names
from tiecast.state.erasure import erase_person
from tiecast.state.identities import (
    Block,
    decode_block,
    note_new_rules,
    read_identity_rules,
    remove_aliases,
    set_rule,
    write_blocks,
)
from tiecast.state.messages import erase_messages
from tiecast.state.own import erase_own
from tiecast.state.people import read_people
from tiecast.state.posts import erase_posts
from tiecast.state.preferences import scan_preferences
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.samples import erase_from_samples, erase_samples
from tiecast.state.threads import erase_threads
from tiecast.state.ties import erase_ties, read_days_of
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.files import erase_files
from tiecast.streams.ingest.merge import Merge
from tiecast.streams.ingest.people import erase_manager
from tiecast.streams.train.forgetting import note_forgetting


def is_forgotten(identities: Identities, name: str) -> bool:
    return identities.is_forgotten(identities.person(name))


def erase(merge: Merge, person: str, name: str | None = None) -> None:
    """Remove all that ingest holds of a person, and block them under each of their names.

    The change record has each other stage remove what it derived from them. `name` is theirs in
    clear, which a hashed store cannot know otherwise.
    """
    transaction, identities, changes = merge.transaction, merge.identities, merge.changes
    names = identities.names_of(person)
    display_names = (shown for _, shown in read_stamped_names(transaction, names))
    erase_content(merge, person, list(filter(None, [*names, name, *display_names])))
    erase_from_samples(transaction, person)
    changes.ties += read_days_of(transaction, person)
    erase_manager(merge, person, erase_ties(transaction, person))
    changes.forgotten.append(person)
    merge.finish()
    erase_person(transaction, person)
    write_display_names(transaction, dict.fromkeys(names[1:]))
    remove_aliases(transaction, names)
    keys = [identities.block_keys(one)[0] for one in names]
    write_blocks(transaction, dict.fromkeys(keys, Block(_next_time(identities), True, keys[0])))
    note_new_rules(transaction)


def erase_content(merge: Merge, person: str, names: Sequence[str] = ()) -> None:
    """Remove what a person wrote, saved and declared. `merge.finish` must follow.

    The words of `names` are kept out of topics from then on.
    """
    transaction, changes = merge.transaction, merge.changes
    note_forgetting(transaction, person, names)
    erase_files(merge, person)
    merge.add_sums()
    erase_own(transaction, person)
    erase_samples(transaction, person)
    erase_messages(transaction, person)
    changes.own.append(person)
    changes.posts += erase_posts(transaction, person)
    changes.threads += erase_threads(transaction, person)
    [declaration] = read_declarations(transaction, [person])
    if declaration.interests:
        write_declarations(transaction, {person: replace(declaration, interests=())})
        changes.declarations.append(person)
    request_purge(transaction)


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
