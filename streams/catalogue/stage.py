"""The stage that keeps the indexes behind `who`, `similar`, `recommend` and the search box."""

import time
from collections import OrderedDict

from tiecast.state.catalogue import Listing, Section, read_listed, relist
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
        self._items = ItemIndex(self.store, self.model)
        # What was listed before is looked at again, and withdrawn if it is gone.
        self._waiting: dict[Section, OrderedDict[str, None]] = {
            "people": OrderedDict.fromkeys(read_listed(self.store, "people")),
            "items": OrderedDict.fromkeys(read_listed(self.store, "items")),
        }
        self._remaining = dict.fromkeys(self._waiting, 0)  # of each queue, since the last milestone
        self._profiles_changed = False
        self._queue(read_people(self.store), self._items.load())

    def absorb(self, changes: Changes) -> None:
        self._profiles_changed = bool(changes.profiles)
        self._queue(changes.profiles + changes.own + changes.tagged, self._items.absorb(changes))

    def work(self) -> bool:
        started = time.monotonic()
        for section, waiting in self._waiting.items():
            count = min(len(waiting), _PER_LIVE_COMMIT if self.live else _PER_COMMIT)
            if names := [waiting.popitem(last=False)[0] for _ in range(count)]:
                transaction = self.transaction()
                relist(transaction, section, self._listings(section, names))
                transaction.commit()
            self._remaining[section] -= count
        if max(self._remaining.values()) <= 0:
            self.pass_milestone()
            self._remaining = {section: len(waiting) for section, waiting in self._waiting.items()}
        if self.live and self._profiles_changed:
            time.sleep(min((time.monotonic() - started) * _REST_PER_SECOND_OF_WORK, _LONGEST_REST))
        self._profiles_changed = False
        return any(self._waiting.values())

    def _listings(self, section: Section, names: list[str]) -> dict[str, Listing]:
        if section == "items":
            return self._items.listings(names)
        topics = self.model.topics
        return list_people(self.store, names, topics.size if topics else 0, self.today)

    def _queue(self, people: list[str], items: list[str]) -> None:
        self._waiting["people"].update(dict.fromkeys(people))
        self._waiting["items"].update(dict.fromkeys(items))
