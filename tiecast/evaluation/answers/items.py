"""`recommend`: some of the bookmarks or opened files are held out, and must be found again."""

import math
from collections import defaultdict

import numpy as np
from scipy import sparse

from tiecast.client import Client
from tiecast.evaluation.answers.past import Spool, replayed
from tiecast.evaluation.answers.scoring import (
    FEWEST_CASES,
    Result,
    compare,
    draw,
    highest,
    recall,
    sample,
)
from tiecast.evaluation.studies.skipping import require
from tiecast.models.arrays import Array, Index
from tiecast.settings import Settings
from tiecast.state.items import Kind, item_name
from tiecast.state.network import read_network
from tiecast.state.people import read_people
from tiecast.state.redis.store import Store
from tiecast.streams.catalogue.holdings import Holdings
from tiecast.streams.events import Bookmark, Event, File
from tiecast.streams.identity import Identities

_DEPTH = 20
_HELD_OUT = 0.2
_MOST_PEOPLE = 1_000


class ItemTask:
    """The newest fifth is held out or, where the times do not tell, a random fifth.

    A fifth of the people with ties lose all that they hold, and stand for the silent.
    """

    def __init__(self, store: Store, identities: Identities) -> None:
        self._identities = identities
        holdings = Holdings(store)
        kinds: tuple[Kind, ...] = "page", "file"
        by_kind = {kind: list(holdings.of_kind(kind)) for kind in kinds}
        self._kind = max(kinds, key=lambda kind: len(by_kind[kind]))
        held = sorted(by_kind[self._kind])
        require(held, "there are no public bookmarks or files")
        self._cut: float = held[int(len(held) * (1 - _HELD_OUT))][0]
        if sum(at >= self._cut for at, *_ in held) > 2 * _HELD_OUT * len(held):
            self._cut = math.inf
        self._silent = {one for one in read_people(store, "ties") if draw(one) < _HELD_OUT}
        self._kept: dict[str, list[str]] = defaultdict(list)
        self._truth: dict[str, set[str]] = defaultdict(set)
        for at, person, item in held:
            if not self._is_held_out(at, person, item):
                self._kept[person].append(item)
        self._items = Index(sorted({item for items in self._kept.values() for item in items}))
        for at, person, item in held:
            is_tested = at >= self._cut or self._cut == math.inf
            if is_tested and self._is_held_out(at, person, item) and item in self._items.index:
                self._truth[person].add(item)

    def run(self, settings: Settings, spool: Spool, most_people: int) -> Result:
        groups = {
            "readers": self._truth.keys() & self._kept.keys(),
            "silent people": self._truth.keys() & self._silent,
        }
        groups = {group: people for group, people in groups.items() if len(people) >= FEWEST_CASES}
        require(groups, f"fewer than {FEWEST_CASES} people took up an item that another had before")
        with replayed(settings, spool, self._is_past) as client:
            baseline, compared = Baseline(client.store, self._kept, self._items), []
            for group, people in groups.items():
                known = sample(filter(baseline.knows, people), min(most_people, _MOST_PEOPLE))
                if len(known) >= FEWEST_CASES:
                    compared.append(
                        compare(group, [self._score(client, baseline, one) for one in known])
                    )
        require(compared, f"fewer than {FEWEST_CASES} of the people to test were known before")
        noun = "bookmarks" if self._kind == "page" else "opened files"
        return {
            "measure": f"recall at {_DEPTH}",
            "truth": f"held-out {noun}",
            "baseline": "a walk through shared items or, for the silent, what most contacts hold",
            "split": f"{'a random' if self._cut == math.inf else 'the newest'} fifth of the {noun}",
            "groups": compared,
        }

    def _score(self, client: Client, baseline: "Baseline", person: str) -> tuple[float, float]:
        found = client.recommend(person, kind=self._kind, limit=_DEPTH)
        ours, truth = [item_name(one.kind, one.address) for one in found], self._truth[person]
        return recall(ours, truth, _DEPTH), recall(baseline.recommend(person), truth, _DEPTH)

    def _is_held_out(self, time: float, person: str, item: str) -> bool:
        is_drawn = self._cut == math.inf and draw(f"{person} {item}") < _HELD_OUT
        return time >= self._cut or is_drawn or person in self._silent

    def _is_past(self, event: Event) -> bool:
        if not isinstance(event, Bookmark | File):
            return event.seconds < self._cut
        address = ("page", event.url) if isinstance(event, Bookmark) else ("file", event.file)
        person, item = self._identities[event.user] or "", item_name(*address)
        # An earlier visit to an item would give away the later one that is held out.
        is_tested = item in self._truth.get(person, ())
        return not (is_tested or self._is_held_out(event.seconds, person, item))


class Baseline:
    """A walk from one's items to their holders and on to their items, damping the popular."""

    def __init__(self, store: Store, kept: dict[str, list[str]], items: Index[str]) -> None:
        network = read_network(store)
        self._people, self._items = Index(network.people), items
        self._contacts = sparse.csr_array((network.sent + network.sent.T) > 0, dtype=np.float64)
        self._holds = items.rows([kept.get(person, []) for person in network.people])
        self._holders: Array = np.maximum(self._holds.sum(axis=0), 1)
        self._sizes: Array = np.maximum(self._holds.sum(axis=1), 1)

    def knows(self, person: str) -> bool:
        return person in self._people.index

    def recommend(self, person: str) -> list[str]:
        row = [self._people.index[person]]
        own = self._holds[row].toarray()[0]
        if own.any():
            neighbours = self._holds @ (own * self._holders**-0.6) / self._sizes
            scores = neighbours @ self._holds * self._holders**-0.4
        else:
            scores = (self._contacts[row] @ self._holds).toarray()[0]
        scores += 1e-9 * self._holders  # popularity settles a draw
        scores[own > 0] = -1
        return [self._items.names[at] for at in highest(scores, _DEPTH)]
