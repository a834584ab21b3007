"""Ties without text, and what profiles declare."""

from collections.abc import Sequence

import msgspec

from tiecast.models.clock import is_ahead
from tiecast.models.names import normalise_labels
from tiecast.state.declarations import Declaration, Stamp, read_declarations, write_declarations
from tiecast.state.display_names import StampedName, read_stamped_names, write_display_names
from tiecast.streams.events import ProfileEvent, Tie
from tiecast.streams.ingest.merge import Merge


def merge_ties(merge: Merge, ties: list[tuple[Tie, int]]) -> None:
    identities = merge.identities
    for tie, _ in ties:
        user, other = identities[tie.user], identities[tie.other]
        if user is None or other is None:
            merge.leave_out(tie.other if user else tie.user)
        else:
            merge.add_ties(user, {other}, merge.sums.day(tie.seconds), tie.count or 1)


def merge_profiles(merge: Merge, profiles: list[tuple[ProfileEvent, int]]) -> None:
    users = [merge.identities[profile.user] for profile, _ in profiles]
    people = list(dict.fromkeys(filter(None, users)))
    before = dict(zip(people, read_declarations(merge.transaction, people), strict=True))
    after = {person: msgspec.structs.replace(declaration) for person, declaration in before.items()}
    for user, (profile, fingerprint) in zip(users, profiles, strict=True):
        if user is None:
            merge.leave_out(profile.user)
        else:
            _declare(merge, user, after[user], profile, fingerprint >> 96)
    changed = {
        person: declaration
        for person, declaration in after.items()
        if declaration != before[person]
    }
    for person, declaration in changed.items():
        # The current manager, and only that one, is a tie.
        for one, count in (before[person], -1), (declaration, 1):
            if one.manager:
                day = merge.sums.day(one.manager_stamp[0])
                merge.add_ties(person, {one.manager}, day, count)
    write_declarations(merge.transaction, changed)
    merge.changes.declarations += changed
    if not merge.identities.are_hashed:
        _merge_names(merge, users, profiles)


def erase_manager(merge: Merge, manager: str, contacts: Sequence[str]) -> None:
    declarations = zip(contacts, read_declarations(merge.transaction, contacts), strict=True)
    changed = {
        person: msgspec.structs.replace(declaration, manager=None)
        for person, declaration in declarations
        if declaration.manager == manager and person != manager
    }
    write_declarations(merge.transaction, changed)
    merge.changes.declarations += changed


def _declare(
    merge: Merge, user: str, declaration: Declaration, profile: ProfileEvent, digest: int
) -> None:
    time = profile.seconds
    if profile.role is not None and _wins(stamp := (time, False, digest), declaration.role_stamp):
        declaration.role, declaration.role_stamp = profile.role, stamp
    if profile.interests is not None and not merge.identities.is_ties_only(user):
        interests = normalise_labels(profile.interests)
        if _wins(stamp := (time, not interests, digest), declaration.interests_stamp):
            declaration.interests, declaration.interests_stamp = interests, stamp
    name = profile.manager
    if name is not None and _wins(stamp := (time, not name, digest), declaration.manager_stamp):
        declaration.manager = merge.identities[name] if name else None
        declaration.manager_stamp = stamp


def _merge_names(
    merge: Merge, users: list[str | None], profiles: list[tuple[ProfileEvent, int]]
) -> None:
    """A display name alone makes nobody a person of the store."""
    latest: dict[str, StampedName] = {}
    for user, (profile, fingerprint) in zip(users, profiles, strict=True):
        if user is not None and profile.name is not None:
            name = " ".join(profile.name.split())
            new = (profile.seconds, not name, fingerprint >> 96), name
            latest[user] = max(new, latest.get(user, new))
    stored = read_stamped_names(merge.transaction, list(latest))
    pairs = zip(latest.items(), stored, strict=True)
    write_display_names(merge.transaction, {one: new for (one, new), old in pairs if new > old})


def _wins(new: Stamp, stored: Stamp) -> bool:
    """A stamp from the future, which is no longer accepted, gives way to any event."""
    return new > stored or is_ahead(stored[0])
