"""Removing a person from the keys that are theirs alone, and from the lists of people."""

from tiecast.state.declarations import erase_declaration
from tiecast.state.display_names import write_display_names
from tiecast.state.identities import set_rule
from tiecast.state.own import erase_own
from tiecast.state.people import erase_enrolment
from tiecast.state.posts import erase_posts
from tiecast.state.preferences import erase_choices
from tiecast.state.profiles import profile_key, tell_subscribers
from tiecast.state.redis.transaction import Transaction
from tiecast.state.samples import erase_samples


def erase_writings(transaction: Transaction, person: str) -> None:
    for erase_kind in erase_own, erase_samples, erase_posts:
        erase_kind(transaction, person)


def erase_person(transaction: Transaction, person: str) -> None:
    """The change log and the quality predictor go whole, since both hold names."""
    keys = transaction.keys
    for erase_kind in erase_declaration, erase_choices, erase_enrolment:
        erase_kind(transaction, person)
    write_display_names(transaction, {person: None})
    set_rule(transaction, "volunteers", person, holds=False)
    transaction.write("UNLINK", profile_key(keys, person), keys.changes, keys.private("predictor"))
    tell_subscribers(transaction, [person])
