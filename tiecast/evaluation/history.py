"""Ties and content by day, from which the network of any period can be cut."""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from tiecast.models.clock import fading
from tiecast.models.network import Network
from tiecast.models.quality.measures import Indices
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.model_keys import read_model
from tiecast.state.network import read_all_cells, read_declared
from tiecast.state.own import DOCUMENTS, Cell, column, own_interests
from tiecast.state.people import read_people
from tiecast.state.redis.store import Store
from tiecast.state.tallies import read_today
from tiecast.state.ties import scan_days


@dataclass(frozen=True)
class History:
    people: list[str]
    today: int
    topics: int
    ties: Indices  # four rows: sender, recipient, day, count
    cells: list[Cell]
    sums: sparse.csr_array  # a row for each cell
    declarations: tuple[sparse.csr_array, list[str], list[str | None]]

    @classmethod
    def read(cls, store: Store, topics: TopicModel | None) -> "History":
        """The store must have a half-life, or it keeps no days."""
        people = read_people(store)
        place = {person: index for index, person in enumerate(people)}
        ties = [np.empty((4, 0), np.int64)]
        for senders, recipients, counts in scan_days(store):
            ends = [[place[name] for name in names] for names in (senders, recipients)]
            dated = list(chain(*counts)), list(chain(*map(dict.values, counts)))
            ties.append(np.vstack((np.repeat(ends, list(map(len, counts)), axis=1), dated)))
        is_expressed = read_model(store).topics is not None
        cells = read_all_cells(store, people, None if is_expressed else topics)
        # Sorted, because the order of a sum shows in its last digit.
        table = np.hstack(ties)
        known = read_today(store), topics.size if topics else 0, table[:, np.lexsort(table)]
        return cls(people, *known, *cells, read_declared(store, people))

    def network(
        self, half_life: float | None, after: float = -math.inf, until: float = math.inf
    ) -> Network:
        """What happened after one day and up to another, faded as of the last."""
        today, size = int(min(until, self.today)), len(self.people)
        senders, recipients, days, counts = self.ties[
            :, (after < self.ties[2]) & (self.ties[2] <= until)
        ]
        distinct, places = np.unique(days, return_inverse=True)
        weights = np.array([fading(day, today, half_life) for day in distinct.tolist()])
        ends = senders.astype(np.int32), recipients.astype(np.int32)
        sent = sparse.csr_array((counts * weights[places], ends), (size, size))
        sent.eliminate_zeros()
        rows = [row for row, cell in enumerate(self.cells) if after < cell[2] <= until]
        cells = [self.cells[row] for row in rows]
        own = own_interests(self.people, cells, self.sums[rows], self.topics, today, half_life)
        return Network(self.people, sent, own, *self.declarations)

    def documents_by_day(self) -> Counter[int]:
        found: Counter[int] = Counter()
        for cell, count in zip(self.cells, column(self.sums, DOCUMENTS).tolist(), strict=True):
            found[cell[2]] += count
        return found
