"""Puts aliases, exclusions and ties-only people in the store, for every worker to follow."""

from collections.abc import Mapping, Sequence

from tiecast.errors import SettingsError
from tiecast.state.identities import add_alias, add_blocks, add_ties_only, watch_identity_rules
from tiecast.state.people import WRITERS, Group, is_enrolled
from tiecast.state.redis.transaction import Transaction
from tiecast.streams.identity import Identities


def add_rules(
    transaction: Transaction,
    identities: Identities,
    aliases: Mapping[str, str | Sequence[str]],
    excluded: Sequence[str],
    ties_only: Sequence[str],
) -> None:
    """Add to the store's rules. One that would have changed the past is refused."""
    watch_identity_rules(transaction)
    identities.reload()
    for name, alias, person in _new_aliases(identities, aliases):
        if identities.is_blocked(person) or identities.is_blocked(alias):
            whose = identities.digest(person if identities.is_blocked(person) else alias)
            new = {identities.digest(alias), identities.digest(person)} - identities.blocked.keys()
            add_blocks(transaction, dict.fromkeys(new, whose))
        else:
            _refuse_history(transaction, name, alias, ["all"], "an alias")
            add_alias(transaction, alias, person)
            identities.aliases[alias] = person
    for name in excluded:
        if not identities.is_blocked(person := identities.person(name)):
            _refuse_history(transaction, name, person, ["all"], "excluded")
            add_blocks(transaction, {identities.digest(person): identities.digest(person)})
    for name in ties_only:
        if not identities.is_ties_only(person := identities.person(name)):
            _refuse_history(transaction, name, person, [*WRITERS, "declared"], "ties-only")
            add_ties_only(transaction, identities.digest(person))
    if transaction.writes:
        transaction.start_generation()


def _new_aliases(
    identities: Identities, table: Mapping[str, str | Sequence[str]]
) -> list[tuple[str, str, str]]:
    """(the alias as written, as stored, and the stored person) for each that the store lacks."""
    pairs = [
        pair
        for key, value in table.items()
        for pair in ([(key, value)] if isinstance(value, str) else [(one, key) for one in value])
    ]
    known, new = dict(identities.aliases), []
    for name, target in pairs:
        alias, person = identities.keyed(name), identities.keyed(target)
        if not name.strip() or not target.strip():
            raise SettingsError("the alias table has an empty name")
        if alias == person or known.get(alias) == person:
            continue
        if known.setdefault(alias, person) != person:
            raise SettingsError(f"`{name}` is an alias of two people, here or in the store")
        if not (identities.is_blocked(alias) and identities.is_blocked(person)):
            new.append((name, alias, person))
    people = set(known.values())
    for name, alias, person in new:
        if alias in people or person in known:
            raise SettingsError(f"the aliases of `{name}` form a chain; name one person for all")
    return new


def _refuse_history(
    transaction: Transaction, name: str, person: str, groups: Sequence[Group], rule: str
) -> None:
    if is_enrolled(transaction, person, *groups):
        undo = "" if rule == "excluded" else " and lift the block with `forget --undo`"
        raise SettingsError(
            f"`{name}` cannot become {rule}, as the store has their history; erase it with "
            f"`tiecast forget`{undo}, or start again with `tiecast replay --fresh`"
        )
