"""Puts aliases, exclusions and ties-only people in the store, for every worker to follow."""

import time
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from tiecast.errors import SettingsError
from tiecast.models.names import normalise_labels, normalise_person
from tiecast.state.identities import (
    Rule,
    add_alias,
    note_new_rules,
    read_extra_sensitive,
    read_rules_version,
    set_rule,
    write_blocks,
    write_extra_sensitive,
)
from tiecast.state.people import WRITERS, Group, is_enrolled, read_people
from tiecast.state.preferences import Choices, read_choices
from tiecast.state.redis.transaction import Transaction
from tiecast.streams.identity import Identities, compile_patterns, is_pattern

AliasTable = Mapping[str, str | Sequence[str]]


def add_rules(
    transaction: Transaction,
    identities: Identities,
    aliases: AliasTable,
    excluded: Sequence[str],
    ties_only: Sequence[str],
    sensitive: Sequence[str] | None = None,
) -> None:
    """Add to the store's rules. One that would have changed the past is refused."""
    read_rules_version(transaction)
    identities.reload()
    for name, alias, person in new_aliases(identities, aliases):
        forgotten = [one for one in (person, alias) if identities.is_forgotten(one)]
        for one in [alias, person] if forgotten else [alias]:
            if is_enrolled(transaction, one) or read_choices(transaction, [one]) != [Choices()]:
                raise SettingsError(
                    f"`{name}` cannot simply become an alias, as the store has their history; "
                    "`tiecast merge` joins the two for good"
                )
        if forgotten and (block := identities.block_of(forgotten[0])):
            keys = [identities.block_keys(one)[0] for one in (alias, person)]
            write_blocks(transaction, dict.fromkeys(keys, replace(block, time=time.time())))
        else:
            make_alias(transaction, identities, alias, person)
            identities.aliases[alias] = person
    _add_list(transaction, identities, excluded, ("excluded", "excluded-patterns"), ["all"])
    content: list[Group] = [*WRITERS, "declared"]
    _add_list(transaction, identities, ties_only, ("ties-only", "ties-only-patterns"), content)
    terms = None if sensitive is None else list(normalise_labels(sensitive))
    if terms is not None and terms != read_extra_sensitive(transaction):
        write_extra_sensitive(transaction, terms)
        transaction.start_generation()  # every stage must look at its terms again
    if transaction.writes:
        note_new_rules(transaction)


def _add_list(
    transaction: Transaction,
    identities: Identities,
    names: Sequence[str],
    rules: tuple[Rule, Rule],
    groups: Sequence[Group],
) -> None:
    """`rules` are those for names and for patterns. History in `groups` is in the way."""
    for name in map(normalise_person, names):
        rule = rules[is_pattern(name)]
        person = identities.person(name)
        member = name.encode() if is_pattern(name) else identities.digest(person)
        if member in identities.rules[rule]:
            continue
        people = [person]
        if is_pattern(name):
            people = read_people(transaction.store, *groups)
            if not identities.are_hashed:  # any hash might be of a name that matches
                people = list(filter(compile_patterns([name]).match, people))
        _refuse_history(transaction, name, people[:1], groups, rules[0])
        set_rule(transaction, rule, member)


def make_alias(transaction: Transaction, identities: Identities, alias: str, person: str) -> None:
    """The alias's own aliases follow it."""
    for name in identities.names_of(alias):
        add_alias(transaction, name, person)


def new_aliases(identities: Identities, table: AliasTable) -> list[tuple[str, str, str]]:
    """(the alias as written, as stored, and the stored person) for each that the store lacks."""
    pairs = [
        pair
        for key, value in table.items()
        for pair in ([(key, value)] if isinstance(value, str) else [(one, key) for one in value])
    ]
    known, new = dict(identities.aliases), []
    for name, target in pairs:
        alias, person = identities.keyed(name), identities.person(target)
        if not name.strip() or not target.strip():
            raise SettingsError("the alias table has an empty name")
        if alias == person or known.get(alias) == person:
            continue
        if known.setdefault(alias, person) != person:
            raise SettingsError(f"`{name}` is an alias of two people, here or in the store")
        if not (identities.is_forgotten(alias) and identities.is_forgotten(person)):
            new.append((name, alias, person))
    people = {person for _, _, person in new}
    for name, alias, person in new:
        if alias in people or person in known:
            raise SettingsError(f"the aliases of `{name}` form a chain; name one person for all")
    return new


def _refuse_history(
    transaction: Transaction, name: str, people: Sequence[str], groups: Sequence[Group], rule: str
) -> None:
    if any(is_enrolled(transaction, person, *groups) for person in people):
        undo = "" if rule == "excluded" else " and lift the block with `forget --undo`"
        raise SettingsError(
            f"`{name}` cannot become {rule}, as the store has their history; erase it with "
            f"`tiecast forget`{undo}, or start again with `tiecast replay --fresh`"
        )
