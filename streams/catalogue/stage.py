"""The stage that keeps the indexes behind `who`, `similar`, `recommend` and the search box."""

import time
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from functools import partial

from tiecast.state.catalogue import Section, read_listed, relist
from tiecast.state.changelog import Changes
from tiecast.state.items import MOST_ITEMS
from tiecast.state.people import read_people
from tiecast.streams.catalogue.items import ItemLister
from tiecast.streams.catalogue.people import list_people
from tiecast.streams.follower import Follower

# Nobody waits on a replay. Live, a commit must not keep a lookup waiting.
_PER_COMMIT, _PER_LIVE_COMMIT = 1_000, 250
# While profiles keep changing, resting lets one person's changes merge and leaves the processor to
# the stages that lookups wait for.
_REST_PER_SECOND_OF_WORK, _LONGEST_REST = 3, 0.2


class Queue:
    """Names to list again. What has just changed goes before the backlog that a rebuild leaves."""

    def __init__(self) -> None:
        self._changed: OrderedDict[str, None] = OrderedDict()
        self._backlog: OrderedDict[str, None] = OrderedDict()
        self._older = 0  # how many of the changed were there at the last `start_round`

    def __bool__(self) -> bool:
        return bool(self._changed or self._backlog)

    def add(self, names: Iterable[str], *, backlog: bool = False) -> None:
        (self._backlog if backlog else self._changed).update(dict.fromkeys(names))

    def take(self, count: int) -> list[str]:
        """The backlog gets a fifth of each turn, so that a steady stream cannot starve it."""
        changed = min(len(self._changed), count - min(len(self._backlog), count // 5))
        self._older -= changed
        names = [self._changed.popitem(last=False)[0] for _ in range(changed)]
        for name in names:
            self._backlog.pop(name, None)
        rest = min(len(self._backlog), count - changed)
        return names + [self._backlog.popitem(last=False)[0] for _ in range(rest)]

    def start_round(self) -> None:
        self._older = len(self._changed)

    def has_finished_round(self) -> bool:
        return self._older <= 0 and not self._backlog


class Catalogue(Follower):
    """Each listing is compared with the stored one, so only what differs is written."""

    name = "catalogue"
    reads_own_interests = False
    settings_used = ()

    def rebuild(self) -> None:
        self._items = ItemLister(self.store)
        self._queues: dict[Section, Queue] = {"people": Queue(), "items": Queue()}
        self._profiles_changed = False
        self._terms_version = self.model.terms_version
        wanted, listed = self._items.holdings.listed(), read_listed(self.store, "items")
        if (missed := self.missed) is None:
            # What was listed before is looked at again, and withdrawn if it is gone.
            people = read_listed(self.store, "people") + read_people(self.store)
            items = wanted + listed
        else:
            people = _people_in(missed)
            items = self._items.named_by(missed) + sorted(set(wanted) ^ set(listed))
        self._items.doubt(items)
        self._queues["people"].add(people, backlog=True)
        self._queues["items"].add(items, backlog=True)
        self._report_size()

    def absorb(self, changes: Changes) -> None:
        self._profiles_changed = bool(changes.profiles)
        self._queues["people"].add(_people_in(changes))
        self._queues["items"].add(self._items.absorb(changes))
        if self._terms_version != self.model.terms_version:
            self._terms_version = self.model.terms_version
            self._queues["items"].add(self._items.holdings.listed(), backlog=True)
        self._report_size()

    def work(self) -> bool:
        started, queues = time.monotonic(), self._queues.values()
        for section, queue in self._queues.items():
            if names := queue.take(_PER_LIVE_COMMIT if self.live else _PER_COMMIT):
                self.without_failures(partial(self._write, section), names)
        if all(queue.has_finished_round() for queue in queues):
            self.pass_milestone()
            for queue in queues:
                queue.start_round()
        if self.live and self._profiles_changed:
            time.sleep(min((time.monotonic() - started) * _REST_PER_SECOND_OF_WORK, _LONGEST_REST))
        self._profiles_changed = False
        return any(queues)

    def _write(self, section: Section, names: Sequence[str]) -> None:
        transaction, topics = self.transaction(), self.model.topics
        if section == "items":
            self._items.write(transaction, self.model, names)
        else:
            listings = list_people(self.store, names, topics.size if topics else 0, self.today)
            relist(transaction, "people", listings)
        transaction.commit()

    def _report_size(self) -> None:
        known, listed = len(self._items.holdings), self._items.holdings.count_listed()
        self.report({"items": listed, "item_bound": MOST_ITEMS, "items_left_out": known - listed})


def _people_in(changes: Changes) -> list[str]:
    return changes.forgotten + changes.preferences + changes.profiles + changes.own + changes.tagged
