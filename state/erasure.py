"""Removing a person from the lists that name them, and finding them in others' records."""

from typing import NamedTuple

from tiecast.state.changelog import request_purge
from tiecast.state.declarations import erase_declaration, read_declarations
from tiecast.state.display_names import write_display_names
from tiecast.state.identities import set_rule
from tiecast.state.keywords.shown import erase_keywords
from tiecast.state.messages import EVER, read_messages
from tiecast.state.people import erase_enrolment, read_members
from tiecast.state.preferences import erase_choices
from tiecast.state.profiles import write_profiles
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.threads import ThreadPart, read_threads


class Mentions(NamedTuple):
    managed: list[str]  # who names them as manager
    messages: dict[str, int]  # how many of each sender's stored messages went to them
    threads: dict[str, ThreadPart]


def read_mentions(store: Store, person: str) -> Mentions:
    private = store.keys.private
    senders = read_members(store, private("heard", person), private("addressed", person))
    declared = zip(senders, read_declarations(store, senders), strict=True)
    sent = zip(senders, read_messages(store, [(one, EVER) for one in senders]), strict=True)
    counts = {sender: sum(person in one.recipients for one in some) for sender, some in sent}
    threads = read_members(store, private("threads-of", person))
    posters = zip(threads, read_threads(store, threads), strict=True)
    return Mentions(
        [sender for sender, declaration in declared if declaration.manager == person],
        {sender: count for sender, count in counts.items() if count},
        {thread: parts[person] for thread, parts in posters if person in parts},
    )


def erase_person(transaction: Transaction, person: str) -> None:
    """Their name stays in the change log only until every stage has read this commit."""
    for erase_kind in erase_declaration, erase_choices, erase_enrolment, erase_keywords:
        erase_kind(transaction, person)
    write_display_names(transaction, {person: None})
    set_rule(transaction, "volunteers", person, holds=False)
    write_profiles(transaction, {person: None})
    request_purge(transaction)
