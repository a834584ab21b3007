"""Who holds each public item, and which items are within the catalogue's bound."""

import math
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from tiecast.models.clock import SECONDS_PER_DAY
from tiecast.state.changelog import Changes
from tiecast.state.files import file_id, read_all_parts, read_file_records, scan_files
from tiecast.state.items import KINDS, MOST_ITEMS, Kind, item_name
from tiecast.state.people import slices
from tiecast.state.posts import read_posts, scan_posts
from tiecast.state.redis.store import Store
from tiecast.state.threads import ThreadPart, read_threads, scan_threads

Holders = dict[str, float]  # for each holder, when they last bookmarked, opened or posted
# For each item to list again, the holders who changed, or None if any may have.
Touched = dict[str, set[str] | None]

_SECONDS_PER_DOUBLING = 30 * SECONDS_PER_DAY


def priority(holders: Holders) -> float:
    """The newest items are listed, and twice the holders count as a month newer.

    It depends on no clock and no order of arrival, so a live catalogue equals a replayed one.
    """
    return max(holders.values()) + _SECONDS_PER_DOUBLING * math.log2(len(holders))


class Holdings:
    """Items go by `item_name`. Of each kind, the MOST_ITEMS of highest `priority` are listed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._holders: dict[str, Holders] = defaultdict(dict)
        for user, posts in scan_posts(store):
            for post in posts:
                self._holders[item_name("page", post.url)][user] = post.time
        for files in slices([record.name for record in scan_files(store)], 500):
            self._holders.update((name, some) for name, some in self._read_files(files) if some)
        for thread, parts in scan_threads(store):
            self._holders[item_name("thread", thread)] = _posters(parts)
        self._ranked: dict[str, list[tuple[float, str]]] = {kind: [] for kind in KINDS}
        for name, holders in self._holders.items():
            self._ranking_of(name).append((priority(holders), name))
        for ranked in self._ranked.values():
            ranked.sort()

    def __len__(self) -> int:
        return len(self._holders)

    def count_listed(self) -> int:
        return sum(min(len(ranked), MOST_ITEMS) for ranked in self._ranked.values())

    def listed(self) -> list[str]:
        """The highest priority of each kind first."""
        return [name for ranked in self._ranked.values() for _, name in ranked[-MOST_ITEMS:][::-1]]

    def of_kind(self, kind: Kind) -> Iterator[tuple[float, str, str]]:
        """Every time, holder and item, listed or not."""
        for _, name in self._ranked[kind]:
            yield from ((time, person, name) for person, time in self._holders[name].items())

    def holders(self, name: str) -> Holders:
        """Empty unless the item is listed."""
        holders, ranked = self._holders.get(name, {}), self._ranking_of(name)
        if holders and len(ranked) > MOST_ITEMS and (priority(holders), name) < ranked[-MOST_ITEMS]:
            return {}
        return holders

    def absorb(self, changes: Changes) -> Touched:
        updates: dict[str, dict[str, float | None]] = defaultdict(dict)
        posts = read_posts(self._store, changes.posts)
        for (user, url), post in zip(changes.posts, posts, strict=True):
            updates[item_name("page", url)][user] = post.time if post else None
        touched: Touched = {}
        for name, holders in (*self._read_files(changes.files), *self._read_threads(changes)):
            updates[name] = {**dict.fromkeys(self._holders.get(name, ())), **holders}
            touched[name] = None
        for name, update in updates.items():
            touched.setdefault(name, set(update))
            touched.update(dict.fromkeys(self._update(name, update)))
        return touched

    def _update(self, name: str, update: Mapping[str, float | None]) -> Collection[str]:
        """Change an item's holders. Returns the items that this moved across the bound."""
        ranked, was_listed = self._ranking_of(name), bool(self.holders(name))
        holders = self._holders[name]
        if holders:
            del ranked[bisect_left(ranked, (priority(holders), name))]
        for person, time in update.items():
            if time is None:
                holders.pop(person, None)
            else:
                holders[person] = time
        if holders:
            insort(ranked, (priority(holders), name))
        else:
            del self._holders[name]
        if bool(self.holders(name)) == was_listed:
            return ()
        # One that left has let in the last one now listed; one that came has put out the next.
        place = MOST_ITEMS if was_listed else MOST_ITEMS + 1
        return (name, ranked[-place][1]) if len(ranked) >= place else (name,)

    def _ranking_of(self, name: str) -> list[tuple[float, str]]:
        return self._ranked[name.partition(":")[0]]

    def _read_files(self, files: Sequence[str]) -> Iterator[tuple[str, Holders]]:
        records = read_file_records(self._store, files)
        everyone = read_all_parts(self._store, list(map(file_id, files)))
        for file, record, parts in zip(files, records, everyone, strict=True):
            readers = {user: part.opened for user, part in parts.items() if part.opened is not None}
            yield item_name("file", file), readers if record else {}

    def _read_threads(self, changes: Changes) -> Iterator[tuple[str, Holders]]:
        everyone = read_threads(self._store, changes.threads)
        for thread, parts in zip(changes.threads, everyone, strict=True):
            yield item_name("thread", thread), _posters(parts)


def _posters(parts: Mapping[str, ThreadPart]) -> Holders:
    return {poster: part.last for poster, part in parts.items()}
