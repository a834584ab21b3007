"""The stage that keeps the indexes behind `who`, `similar`, `recommend` and the search box."""

from collections import OrderedDict
from collections.abc import Sequence

from tiecast.state.catalogue import (
    ALIKE,
    MILLION,
    NAMES,
    Ledger,
    Listing,
    read_listed,
    relist,
    signature,
    subjects_of,
    who_key,
)
from tiecast.state.changes import Changes
from tiecast.state.people import read_people
from tiecast.state.profiles import Profile, read_profiles
from tiecast.streams.stages.catalogue_items import Shelf
from tiecast.streams.stages.follower import Follower

# Someone is listed under their strongest interest, and under any other with this score.
LEAST_SCORE = 0.05
_PER_TRANSACTION = 400


class Catalogue(Follower):
    name = "catalogue"
    reads_own_interests = False

    def rebuild(self) -> None:
        self._shelf = Shelf(self.store, self.model)
        self._waiting: dict[Ledger, OrderedDict[str, None]] = {
            "people": OrderedDict.fromkeys(read_listed(self.store, "people")),
            "items": OrderedDict.fromkeys(read_listed(self.store, "items")),
        }
        self._queue(read_people(self.store), self._shelf.load())

    def absorb(self, changes: Changes) -> None:
        self._queue(changes.profiles, self._shelf.absorb(changes))

    def work(self) -> bool:
        for ledger, waiting in self._waiting.items():
            count = min(len(waiting), _PER_TRANSACTION)
            if names := [waiting.popitem(last=False)[0] for _ in range(count)]:
                listings = (
                    self._people(names) if ledger == "people" else self._shelf.listings(names)
                )
                transaction = self.transaction()
                relist(transaction, ledger, listings)
                transaction.commit()
        return any(self._waiting.values())

    def _queue(self, people: list[str], items: list[str]) -> None:
        self._waiting["people"].update(dict.fromkeys(people))
        self._waiting["items"].update(dict.fromkeys(items))

    def _people(self, people: Sequence[str]) -> dict[str, Listing]:
        return {
            person: _listing(person, profile) if profile else []
            for person, profile in zip(people, read_profiles(self.store, people), strict=True)
        }


def _listing(person: str, profile: Profile) -> Listing:
    listing = [(NAMES, person, 0)]
    if kinds := subjects_of(profile):
        listing.append((ALIKE, f"{signature(list(kinds[0]))}:{person}", 0))
    for scores in kinds:
        least = min(LEAST_SCORE, max(scores.values()))
        listing += [
            (who_key(subject), person, round(score * MILLION))
            for subject, score in scores.items()
            if score >= least
        ]
    return listing
