"""The stage that keeps the indexes behind `who`, `similar`, `recommend` and the search box."""

import time
from collections import OrderedDict

from tiecast.state.catalogue import Ledger, Listing, read_listed, relist
from tiecast.state.changelog import Changes
from tiecast.state.people import read_people
from tiecast.streams.catalogue.items import ItemIndex
from tiecast.streams.catalogue.people import list_people
from tiecast.streams.follower import Follower

# Nobody waits on a replay. Live, a commit must not keep a lookup waiting.
_PER_COMMIT, _PER_LIVE_COMMIT = 1_000, 250
# While profiles keep changing, resting lets one person's changes merge and leaves the processor to
# the stages that lookups wait for.
_REST_PER_SECOND_OF_WORK, _LONGEST_REST = 3, 0.2


class Catalogue(Follower):
    name = "catalogue"
    reads_own_interests = False

    def rebuild(self) -> None:
        self._shelf = ItemIndex(self.store, self.model)
        # What was listed before is looked at again, and withdrawn if it is gone.
        self._waiting: dict[Ledger, OrderedDict[str, None]] = {
            "people": OrderedDict.fromkeys(read_listed(self.store, "people")),
            "items": OrderedDict.fromkeys(read_listed(self.store, "items")),
        }
        self._owed = dict.fromkeys(self._waiting, 0)  # of each queue, since the last milestone
        self._is_stirred = False
        self._queue(read_people(self.store), self._shelf.load())

    def absorb(self, changes: Changes) -> None:
        self._is_stirred = bool(changes.profiles)
        self._queue(changes.profiles + changes.own + changes.tagged, self._shelf.absorb(changes))

    def work(self) -> bool:
        started = time.monotonic()
        for ledger, waiting in self._waiting.items():
            count = min(len(waiting), _PER_LIVE_COMMIT if self.live else _PER_COMMIT)
            if names := [waiting.popitem(last=False)[0] for _ in range(count)]:
                transaction = self.transaction()
                relist(transaction, ledger, self._listings(ledger, names))
                transaction.commit()
            self._owed[ledger] -= count
        if max(self._owed.values()) <= 0:
            self.pass_milestone()
            self._owed = {ledger: len(waiting) for ledger, waiting in self._waiting.items()}
        if self.live and self._is_stirred:
            time.sleep(min((time.monotonic() - started) * _REST_PER_SECOND_OF_WORK, _LONGEST_REST))
        self._is_stirred = False
        return any(self._waiting.values())

    def _listings(self, ledger: Ledger, names: list[str]) -> dict[str, Listing]:
        if ledger == "items":
            return self._shelf.listings(names)
        topics = self.model.topics
        return list_people(self.store, names, topics.size if topics else 0, self.today)

    def _queue(self, people: list[str], items: list[str]) -> None:
        self._waiting["people"].update(dict.fromkeys(people))
        self._waiting["items"].update(dict.fromkeys(items))
