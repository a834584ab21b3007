"""Suggesting which identities are one person's, from their display names and addresses."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from tiecast.models.names import name_parts
from tiecast.state.display_names import scan_display_names
from tiecast.state.people import read_people
from tiecast.state.redis.store import Store
from tiecast.state.ties import count_contacts

# More identities than this under one name are a role's or a program's.
_MOST_IDENTITIES = 20


class AliasSuggestion(msgspec.Struct, frozen=True):
    person: str  # the identity with the most contacts
    aliases: list[str]
    name: str | None


def suggest_aliases(store: Store) -> list[AliasSuggestion]:
    names = dict(scan_display_names(store))
    sharing: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for person in read_people(store):
        for clue in _clues(person, names.get(person, "")):
            sharing[clue].add(person)
    groups: dict[str, frozenset[str]] = {}
    for people in sharing.values():
        if 1 < len(people) <= _MOST_IDENTITIES:
            joined = frozenset(people).union(*(groups.get(one, ()) for one in people))
            groups.update(dict.fromkeys(joined, joined))
    contacts = dict(zip(groups, count_contacts(store, list(groups)), strict=True))
    suggestions = []
    for group in set(groups.values()):
        person, *aliases = ranked = sorted(group, key=lambda one: (-contacts[one], one))
        name = next(filter(None, map(names.get, ranked)), None)
        suggestions.append(AliasSuggestion(person, sorted(aliases), name))
    return sorted(suggestions, key=lambda one: (-contacts[one.person], one.person))


def _clues(person: str, name: str) -> Iterator[tuple[str, ...]]:
    """A full name, shown or spelled in the address, and the mailbox within one organisation.

    >>> list(_clues("falk.ann+lists@eu.corp.com", "Falk, Ann"))
    [('ann', 'falk'), ('ann', 'falk'), ('@', 'falk.ann', 'corp.com')]
    """
    mailbox, _, domain = person.rpartition("\\")[2].partition("@")
    mailbox = mailbox.partition("+")[0]
    for text in name, mailbox:
        words = sorted(word for word in name_parts(text) if len(word) > 1)
        if len(words) > 1 and all(map(str.isalpha, words)):
            yield tuple(words)
    if domain:
        labels = domain.split(".")
        # In corp.co.uk the organisation is three labels.
        is_short = len(labels) > 2 and len(labels[-1]) == 2 and len(labels[-2]) <= 3
        yield "@", mailbox, ".".join(labels[-3 if is_short else -2 :])
