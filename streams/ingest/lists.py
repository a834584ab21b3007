"""Mailing lists and robots, which are addressed as people are.

An address is taken for one if a message names it in `lists`, or if it receives mail and has the
form of a list's. But one that has written anything itself, or has a role, is a person. Both facts
only accumulate, so the order of events cannot matter. Nothing is erased: readers leave a list out,
so a wrong guess or a forged header is undone by the person's first message.
"""

from collections.abc import Sequence

from tiecast.models.addresses import is_list_address
from tiecast.state.declarations import read_declarations
from tiecast.state.people import (
    WRITERS,
    add_lists,
    has_lists,
    only_enrolled,
    only_lists,
    read_people,
    remove_lists,
)
from tiecast.state.profiles import write_profiles
from tiecast.state.redis.transaction import Transaction
from tiecast.state.ties import only_senders, read_senders
from tiecast.streams.events import Event, Message, ProfileEvent, Tie
from tiecast.streams.ingest.merge import Merge


def merge_lists(merge: Merge, events: Sequence[Event]) -> None:
    """Call it once the batch's ties and sums are in `merge.changes`."""
    transaction, changes = merge.transaction, merge.changes
    if transaction.settings.keep_automatic:
        return
    named = _named_lists(merge, events)
    if not named and not has_lists(transaction):
        return
    with_role = (one.user for one in events if isinstance(one, ProfileEvent) and one.role)
    active = {
        *merge.sent,
        *changes.own,
        *filter(None, map(merge.identities.__getitem__, with_role)),
    }
    addressed = (other for _, other in changes.ties)
    known = only_lists(transaction, (*named, *active, *addressed, *changes.declarations))
    found = _only_inactive(transaction, sorted(named - known - active))
    returned = sorted(known & active)
    add_lists(transaction, found)
    remove_lists(transaction, returned)
    merge.counts["lists"] += len(found)
    if lists := (known - active).union(found):
        changes.ties = [pair for pair in changes.ties if pair[1] not in lists]
        changes.declarations = [one for one in changes.declarations if one not in lists]
    were_people = sorted(only_enrolled(transaction, found, "all"))
    changes.forgotten += were_people
    if were_people:
        write_profiles(transaction, dict.fromkeys(were_people))
    changes.declarations += returned
    moved = were_people + returned
    for address, senders in zip(moved, read_senders(transaction, moved), strict=True):
        changes.ties += [(sender, address) for sender in senders]


def find_stored_lists(transaction: Transaction) -> None:
    """Apply the rule to the people of a store of format 1, which knew no lists."""
    if not transaction.settings.keep_automatic:
        shaped = list(filter(is_list_address, read_people(transaction.store)))
        add_lists(transaction, _only_inactive(transaction, shaped))


def _named_lists(merge: Merge, events: Sequence[Event]) -> set[str]:
    named: set[str] = set()
    addressed: set[str] = set()
    for event in events:
        if isinstance(event, Message):
            addressed.update(event.recipients)
            if event.lists:  # spam is believed only about its own sender
                named.update(one for one in event.lists if not event.bulk or one == event.sender)
        elif isinstance(event, Tie):
            addressed.add(event.other)
    identities = merge.identities
    return {
        address
        for name in named.union(filter(is_list_address, addressed))
        if (address := identities[name]) and identities.keyed(name) not in identities.aliases
    }


def _only_inactive(transaction: Transaction, names: list[str]) -> list[str]:
    active = only_enrolled(transaction, names, *WRITERS).union(only_senders(transaction, names))
    declarations = zip(names, read_declarations(transaction, names), strict=True)
    return [name for name, declared in declarations if name not in active and not declared.role]
