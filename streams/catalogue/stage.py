"""The stage that keeps the indexes behind `who`, `similar`, `recommend` and the search box."""

import time
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import filterfalse

from tiecast.state.catalogue import Section, read_listed, relist
from tiecast.state.changelog import Changes
from tiecast.state.items import MOST_ITEMS
from tiecast.state.people import read_people
from tiecast.streams.catalogue.items import ItemLister
from tiecast.streams.catalogue.people import list_people
from tiecast.streams.follower import Follower

# Nobody waits on a replay. Live, a commit must not keep a lookup waiting.
_PER_COMMIT, _PER_LIVE_COMMIT = 1_000, 250
# After a long round, resting lets one person's changes merge and leaves the processor to the stages
# that lookups wait for.
_SHORT_ROUND, _REST_PER_SECOND_OF_WORK, _LONGEST_REST = 0.25, 2, 1.5


class Queue:
    """Names to list again, in rounds. What has changed goes before the backlog of a rebuild."""

    def __init__(self) -> None:
        self.round: OrderedDict[str, None] = OrderedDict()
        self.backlog: OrderedDict[str, None] = OrderedDict()
        self._next_round: OrderedDict[str, None] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self.round or self._next_round or self.backlog)

    def add(self, names: Iterable[str]) -> None:
        self._next_round.update(dict.fromkeys(filterfalse(self.round.__contains__, names)))

    def start_round(self) -> None:
        self.round, self._next_round = self._next_round, OrderedDict()

    def take(self, count: int) -> list[str]:
        """The backlog gets a fifth of each turn, so that a steady stream cannot starve it."""
        changed = min(len(self.round), count - min(len(self.backlog), count // 5))
        names = [self.round.popitem(last=False)[0] for _ in range(changed)]
        for name in names:
            self.backlog.pop(name, None)
        rest = min(len(self.backlog), count - changed)
        return names + [self.backlog.popitem(last=False)[0] for _ in range(rest)]


class Catalogue(Follower):
    """Each listing is compared with the stored one, so only what differs is written."""

    name = "catalogue"
    reads_own_interests = False
    settings_used = ()

    def rebuild(self) -> None:
        self._items = ItemLister(self.store)
        self._queues: dict[Section, Queue] = {"people": Queue(), "items": Queue()}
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
        self._queues["people"].backlog.update(dict.fromkeys(people))
        self._queues["items"].backlog.update(dict.fromkeys(items))
        self._report_size()

    def absorb(self, changes: Changes) -> None:
        self._queues["people"].add(_people_in(changes))
        self._queues["items"].add(self._items.absorb(changes))
        if changes.settings:  # such as which terms are too sensitive to find people by
            self._queues["people"].backlog.update(dict.fromkeys(read_people(self.store)))
        if self._terms_version != self.model.terms_version:
            self._terms_version = self.model.terms_version
            self._queues["items"].backlog.update(dict.fromkeys(self._items.holdings.listed()))
        self._report_size()

    def work(self) -> bool:
        queues = self._queues.values()
        if not any(queue.round for queue in queues):
            self._round_began = self.milestone(), time.monotonic()
            for queue in queues:
                queue.start_round()
        for section, queue in self._queues.items():
            if names := queue.take(_PER_LIVE_COMMIT if self.live else _PER_COMMIT):
                self.without_failures(partial(self._write, section), names)
        if not any(queue.round or queue.backlog for queue in queues):
            milestone, began = self._round_began
            self.reach(milestone)
            if (seconds := time.monotonic() - began) > _SHORT_ROUND:
                self.rest(min(seconds * _REST_PER_SECOND_OF_WORK, _LONGEST_REST))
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
