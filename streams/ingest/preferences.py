"""People's own say: what they hide, confirm and dismiss, and whether their content is read."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from tiecast.errors import ConflictError
from tiecast.models.names import normalise_labels
from tiecast.state.identities import note_new_rules, set_rule
from tiecast.state.preferences import (
    CONFIRMED,
    HIDDEN,
    RESET,
    Choices,
    Switch,
    read_choices,
    write_choices,
)
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.streams.events import Preference
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.erase import erase_content
from tiecast.streams.ingest.merge import Merge


def merge_preferences(
    merge: Merge, events: list[tuple[Preference, int]], begin: Callable[[Transaction], Merge]
) -> None:
    merge_choices(merge, [(event.user, _choices(event)) for event, _ in events], begin)


def merge_choices(
    merge: Merge, choices: Sequence[tuple[str, Choices]], begin: Callable[[Transaction], Merge]
) -> None:
    """Consent that is given or withdrawn commits first, in a merge of its own from `begin`.

    The batch then conflicts, and is merged again under the new consent.
    """
    changed, consents = _changes(merge, choices)
    if not consents:
        _write(merge, changed)
        return

    def change_consent(transaction: Transaction) -> None:
        first = begin(transaction)
        changed, consents = _changes(first, choices)
        # One at a time, since an erasure cannot see another's uncommitted writes.
        leaving = [person for person, given in consents.items() if not given]
        _write(first, {one: new for one, new in changed.items() if one not in leaving[1:]})
        for person in consents.keys() - leaving[1:]:
            set_rule(transaction, "volunteers", person, consents[person])
        for person in leaving[:1]:
            erase_content(first, person)
        note_new_rules(transaction)
        first.finish()

    merge.transaction.store.atomically(change_consent)
    raise ConflictError("the batch was read before a change of consent")


def adopt_choices(store: Store, identities: Identities, choices: Mapping[str, Choices]) -> None:
    """Carry what `scan_choices` read over to a store that was emptied or restored."""
    from tiecast.streams.ingest.stage import Ingest

    begin = Ingest(store, identities).begin

    def fill(transaction: Transaction) -> None:
        merge_choices(merge := begin(transaction), list(choices.items()), begin)
        merge.finish()

    store.atomically(fill)


def _changes(
    merge: Merge, choices: Sequence[tuple[str, Choices]]
) -> tuple[dict[str, Choices], dict[str, bool]]:
    """The choices that differ from those stored, and whose consent then differs."""
    chosen: dict[str, list[Choices]] = defaultdict(list)
    for name, some in choices:
        if (person := merge.identities[name]) is None:
            merge.leave_out(name)
        else:
            chosen[person].append(some)
    changed, consents = {}, {}
    stored = read_choices(merge.transaction, list(chosen))
    for (person, new), old in zip(chosen.items(), stored, strict=True):
        if (joined := old.joined(*new)) != old:
            changed[person] = joined
            volunteer = joined.preferences.volunteer
            if merge.transaction.settings.opt_in and volunteer != old.preferences.volunteer:
                consents[person] = volunteer
    return changed, consents


def _write(merge: Merge, choices: Mapping[str, Choices]) -> None:
    write_choices(merge.transaction, choices)
    merge.changes.preferences += choices


def _choices(event: Preference) -> Choices:
    time = event.seconds
    interests = (event.reset, RESET), (event.confirm, CONFIRMED), (event.hide, HIDDEN)
    items = (event.restore, RESET), (event.dismiss, HIDDEN)
    switches: dict[Switch, bool | None] = {"unlisted": event.findable, "opted_out": event.volunteer}
    return Choices(
        {one: (time, value) for some, value in interests for one in normalise_labels(some or ())},
        {one: (time, value) for some, value in items for one in some or ()},
        {name: (time, int(not on)) for name, on in switches.items() if on is not None},
    )
