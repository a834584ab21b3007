"""Making two identities one person, as if one had always been the other's alias."""

from functools import partial

from msgspec.structs import replace

from tiecast.state.declarations import Declaration, read_declarations, write_declarations
from tiecast.state.display_names import read_stamped_names, write_display_names
from tiecast.state.erasure import erase_person
from tiecast.state.identities import note_new_rules, set_rule
from tiecast.state.messages import move_messages
from tiecast.state.people import WRITERS, is_enrolled
from tiecast.state.preferences import Choices, read_choices, write_choices
from tiecast.state.redis.store import Store
from tiecast.state.threads import add_thread_parts, erase_threads, read_threads
from tiecast.state.ties import read_senders
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.erase import erase_content
from tiecast.streams.ingest.identity_rules import AliasTable, make_alias, new_aliases
from tiecast.streams.ingest.merge import Merge
from tiecast.streams.ingest.rename import merge_history
from tiecast.streams.ingest.stage import Ingest


def merge_aliases(store: Store, identities: Identities, table: AliasTable) -> int:
    """Merge each alias that the store lacks, in a commit of its own, and return how many."""
    ingest, new = Ingest(store, identities), new_aliases(identities, table)
    for _, alias, person in new:
        if identities.is_blocked(alias) or identities.is_blocked(person):
            ingest.forget(alias)
            ingest.forget(person)
        else:
            ingest.change(partial(_merge, alias, person))
            ingest.change(partial(_apply_rules, person))
        identities.reload()
    return len(new)


def _merge(alias: str, person: str, merge: Merge) -> None:
    transaction, identities = merge.transaction, merge.identities
    if identities.person(alias) != alias:
        return  # another command has merged it meanwhile
    _merge_declarations(merge, alias, person)
    move_messages(transaction, alias, person)
    merge_history(merge, alias, person)

    threads = erase_threads(transaction, alias)
    posters = zip(threads, read_threads(transaction, threads), strict=True)
    parts = {(thread, person): some[alias] for thread, some in posters if alias in some}
    add_thread_parts(transaction, parts)
    merge.changes.threads += threads

    first, second = read_choices(transaction, [alias, person])
    if first != Choices():
        write_choices(transaction, {person: (choices := first.joined(second))})
        merge.changes.preferences.append(person)
        if transaction.settings.opt_in:
            set_rule(transaction, "volunteers", person, choices.preferences.volunteer)
    first_name, second_name = read_stamped_names(transaction, [alias, person])
    if first_name > second_name:
        write_display_names(transaction, {person: first_name})
    if identities.digest(alias) in identities.rules["ties-only"]:
        set_rule(transaction, "ties-only", identities.digest(person))

    merge.finish()
    erase_person(transaction, alias)
    make_alias(transaction, identities, alias, person)
    note_new_rules(transaction)


def _merge_declarations(merge: Merge, alias: str, person: str) -> None:
    """The later event decides each field, and whoever named the alias as manager is told."""
    [contacts] = read_senders(merge.transaction, [alias])
    people = list(dict.fromkeys([alias, person, *contacts]))
    stored = dict(zip(people, read_declarations(merge.transaction, people), strict=True))
    renamed = {
        one: replace(declaration, manager=person) if declaration.manager == alias else declaration
        for one, declaration in stored.items()
    }
    both = renamed.pop(alias), renamed[person]
    role = max(both, key=lambda one: one.role_stamp)
    interests = max(both, key=lambda one: one.interests_stamp)
    former, current = sorted(both, key=lambda one: one.manager_stamp)
    renamed[person] = Declaration(
        *(role.role, interests.interests, current.manager),
        *(role.role_stamp, interests.interests_stamp, current.manager_stamp),
    )
    if former.manager:  # only the current manager is a tie
        merge.add_ties(person, {former.manager}, merge.sums.day(former.manager_stamp[0]), -1)
    changed = {one: new for one, new in renamed.items() if new != stored[one]}
    write_declarations(merge.transaction, changed)
    merge.changes.declarations += changed


def _apply_rules(person: str, merge: Merge) -> None:
    """One of the two may have been ties-only, or have withdrawn their consent."""
    has_content = is_enrolled(merge.transaction, person, *WRITERS, "declared")
    if has_content and merge.identities.is_ties_only(person):
        erase_content(merge, person)
        merge.finish()
