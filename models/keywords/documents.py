"""The messages, bookmarks and files behind keywords, in arrays, reachable from each person."""

from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import NOBODY, Array, Indices, Mask, grown
from tiecast.models.compiled import kernel
from tiecast.models.keywords.terms import Uses

MESSAGE, REPLY, SAVED, CONFIRMATION = range(4)

FACTS = np.dtype([("time", "f8"), ("digest", "u8"), ("kind", "u1"), ("public", "?")], align=True)


class Table(NamedTuple):
    """Document d has the uses `use_bounds[d]:use_bounds[d + 1]`, and its people likewise.

    Its first person is its author, and the others received it. A place in `people` is a link:
    each person's links are chained, from `last_link` through `earlier_link` to -1.
    """

    facts: Array
    counted: Mask
    use_bounds: Indices
    words: Array
    weights: Array
    people_bounds: Indices
    people: Array
    document_of_link: Array
    earlier_link: Array
    last_link: Array


class Documents:
    """Only ever appended to. A document counts while `table.counted` says so."""

    def __init__(self) -> None:
        def empty(kind: type | np.dtype, size: int = 0) -> Array:
            return np.zeros(size, kind)

        self.size = 0
        self.table = Table(
            *(empty(FACTS), empty(np.bool_), empty(np.int64, 1), empty(np.int32), empty(np.uint16)),
            *(empty(np.int64, 1), *(empty(np.int32) for _ in range(4))),
        )

    def append(self, facts: Array, uses: Uses, people_bounds: Indices, people: Array) -> Indices:
        """Add documents that do not count yet, and return their numbers."""
        old, size = self.table, self.size
        used, linked = old.use_bounds[size], old.people_bounds[size]
        numbers = np.arange(size, size + len(facts))
        self.table = Table(
            _extended(old.facts, size, facts),
            _extended(old.counted, size, np.zeros(len(facts), np.bool_)),
            _extended(old.use_bounds, size + 1, uses.bounds[1:] + used),
            _extended(old.words, used, uses.words),
            _extended(old.weights, used, uses.weights),
            _extended(old.people_bounds, size + 1, people_bounds[1:] + linked),
            _extended(old.people, linked, people),
            _extended(old.document_of_link, linked, np.repeat(numbers, np.diff(people_bounds))),
            grown(old.earlier_link, linked + len(people), spare=0.25),
            old.last_link,
        )
        self.make_room(int(people.max(initial=-1)) + 1)
        self.size += len(facts)
        _chain(self.table, linked, linked + len(people))
        return numbers

    def make_room(self, people: int) -> None:
        links = grown(self.table.last_link, people, -1, spare=0.25)
        self.table = self.table._replace(last_link=links)

    def compacted(self) -> tuple["Documents", Indices]:
        """Only the documents that count, and each old number's new one."""
        table, smaller = self.table, Documents()
        kept = np.flatnonzero(table.counted[: self.size])
        use_bounds, uses = spans(table.use_bounds, kept)
        people_bounds, links = spans(table.people_bounds, kept)
        numbers = np.full(self.size, -1)
        numbers[kept] = smaller.append(
            table.facts[kept],
            Uses(use_bounds, table.words[uses], table.weights[uses]),
            people_bounds,
            table.people[links],
        )
        smaller.table.counted[: len(kept)] = True
        smaller.make_room(len(table.last_link))
        return smaller, numbers

    def authors(self, documents: Indices) -> Array:
        return np.asarray(self.table.people[self.table.people_bounds[documents]])

    def people_of(self, documents: Indices) -> Indices:
        """Everyone who wrote or received one of the documents."""
        involved = np.zeros(len(self.table.last_link), np.bool_)
        involved[self.table.people[spans(self.table.people_bounds, documents)[1]]] = True
        return np.flatnonzero(involved)

    def of_people(self, people: Indices) -> Indices:
        """The counted documents that some people wrote or received."""
        return np.flatnonzero(_mark_of_people(self.table, self.size, people))

    def holding(self, words: Mask) -> Indices:
        """The counted documents that use one of the marked words."""
        return (
            np.flatnonzero(_mark_holding(self.table, self.size, words)) if words.any() else NOBODY
        )

    def later_than(self, time: float) -> Indices:
        table, size = self.table, self.size
        return np.flatnonzero(table.counted[:size] & (table.facts["time"][:size] >= time))


def spans(bounds: Array, rows: Indices) -> tuple[Indices, Indices]:
    """The bounds that some rows would have on their own, and the places of their entries.

    >>> spans(np.array([0, 2, 3, 5]), np.array([2, 0]))
    (array([0, 2, 4]), array([3, 4, 0, 1]))
    """
    lengths = bounds[rows + 1] - bounds[rows]
    own = np.concatenate([[0], np.cumsum(lengths)])
    return own, np.repeat(bounds[rows] - own[:-1], lengths) + np.arange(own[-1])


def _extended(array: Array, size: int, values: Array) -> Array:
    array = grown(array, size + len(values), spare=0.25)
    array[size : size + len(values)] = values
    return array


@kernel()
def _chain(table: Table, start: int, end: int) -> None:
    for link in range(start, end):
        person = table.people[link]
        table.earlier_link[link], table.last_link[person] = table.last_link[person], link


@kernel()
def _mark_of_people(table: Table, size: int, people: Indices) -> Mask:
    marks = np.zeros(size, np.bool_)
    for person in people:
        link = table.last_link[person]
        while link >= 0:
            marks[table.document_of_link[link]] = table.counted[table.document_of_link[link]]
            link = table.earlier_link[link]
    return marks


@kernel()
def _mark_holding(table: Table, size: int, words: Mask) -> Mask:
    marks = np.zeros(size, np.bool_)
    for document in range(size):
        if table.counted[document]:
            for use in range(table.use_bounds[document], table.use_bounds[document + 1]):
                if words[table.words[use]]:
                    marks[document] = True
                    break
    return marks
