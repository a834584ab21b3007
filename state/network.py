"""The one loader from the store to matrices, for the stages, training, evaluation and export."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Index, Indices
from tiecast.models.clock import fading
from tiecast.models.network import Network
from tiecast.models.text.lexicon import Lexicon
from tiecast.models.topics.topic_model import TopicModel
from tiecast.state.declarations import read_declarations
from tiecast.state.model_keys import read_model
from tiecast.state.own import COLUMNS, DOCUMENTS, Cell, column, own_interests, read_cells
from tiecast.state.people import WRITERS, read_people, slices
from tiecast.state.redis.store import Store
from tiecast.state.reexpression import reexpressed_cells
from tiecast.state.tallies import read_today
from tiecast.state.ties import scan_days, scan_sent

Cells = tuple[list[Cell], sparse.csr_array]  # and a row of sums for each

_PEOPLE_AT_ONCE = 250


def read_network(store: Store, topics: TopicModel | None = None) -> Network:
    """The state as it stands, or with `topics` as it would be under that model.

    It has everyone whom the store has met, also someone whose only post is deleted.
    """
    people, today = read_people(store), read_today(store)
    cells = read_all_cells(store, people, topics)
    topics = topics or read_model(store).topics
    size = topics.size if topics else 0
    own = own_interests(people, *cells, size, today, store.settings.half_life)
    sent = read_sent_matrix(store, people, today)
    return Network(people, sent, own, *read_declared(store, people))


def read_sent_matrix(store: Store, people: Sequence[str], today: int) -> sparse.csr_array:
    """The faded counts from each of `people` to each. Ties with anyone else are left out."""
    index = Index(people)
    parts = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))]
    for senders, recipients, faded in scan_sent(store, today):
        rows, columns, counts = index.find(senders), index.find(recipients), np.array(faded, float)
        kept = (rows >= 0) & (columns >= 0) & (counts > 0)
        parts.append((rows[kept].astype(np.int32), columns[kept].astype(np.int32), counts[kept]))
    rows, columns, counts = map(np.concatenate, zip(*parts, strict=True))
    return sparse.csr_array((counts, (rows, columns)), shape=(len(people), len(people)))


def read_all_cells(store: Store, people: Sequence[str], topics: TopicModel | None) -> Cells:
    lexicon, known = Lexicon(), set(people)
    writers = [person for person in read_people(store, *WRITERS) if person in known]
    parts = [
        reexpressed_cells(store, topics, lexicon, some) if topics else read_cells(store, some)
        for some in slices(writers, _PEOPLE_AT_ONCE)
    ]
    rows = [sparse.csr_array((0, COLUMNS), dtype=np.int64), *(sums for _, sums in parts)]
    return [cell for cells, _ in parts for cell in cells], sparse.vstack(rows, "csr")


def read_declared(
    store: Store, people: Sequence[str]
) -> tuple[sparse.csr_array, list[str], list[str | None]]:
    """People x terms, the sorted terms, and each person's role."""
    declarations = read_declarations(store, people)
    terms = Index(sorted({term for said in declarations for term in said.interests}))
    declared = terms.rows([said.interests for said in declarations])
    return declared, terms.names, [said.role for said in declarations]


@dataclass(frozen=True)
class History:
    """Ties and content by day, from which the network of any period can be cut."""

    people: list[str]
    today: int
    topics: int
    ties: Indices  # four rows: sender, recipient, day, count
    cells: list[Cell]
    sums: sparse.csr_array  # a row for each cell
    declarations: tuple[sparse.csr_array, list[str], list[str | None]]

    def network(
        self, half_life: float | None, after: float = -math.inf, until: float = math.inf
    ) -> Network:
        """What happened after one day and up to another, faded as of the last."""
        today, size = int(min(until, self.today)), len(self.people)
        in_period = (after < self.ties[2]) & (self.ties[2] <= until)
        senders, recipients, days, counts = self.ties[:, in_period]
        days, places = np.unique(days, return_inverse=True)
        weights = np.array([fading(day, today, half_life) for day in days.tolist()])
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


def read_history(store: Store, topics: TopicModel | None) -> History:
    """Of a store that nothing is writing to. It must have a half-life, or it keeps no days."""
    people = Index(read_people(store))
    ties = [np.empty((4, 0), np.int64)]
    for senders, recipients, counts in scan_days(store):
        ends = np.repeat([people.find(senders), people.find(recipients)], [*map(len, counts)], 1)
        ties.append(np.vstack((ends, [*chain(*counts)], [*chain(*map(dict.values, counts))])))
    is_expressed = read_model(store).topics is not None
    cells = read_all_cells(store, people.names, None if is_expressed else topics)
    # Sorted, because the order of a sum shows in its last digit.
    table = np.hstack(ties)
    known = read_today(store), topics.size if topics else 0, table[:, np.lexsort(table)]
    return History(people.names, *known, *cells, read_declared(store, people.names))
