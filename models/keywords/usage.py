"""How widely each term is used, kept exact as documents come and go."""

import numpy as np

from tiecast.models.arrays import Array, Indices, Mask, grown
from tiecast.models.compiled import kernel
from tiecast.models.keywords.documents import MESSAGE, REPLY, Table
from tiecast.models.privacy.circles import is_widely_used

# Counts for each term. The last is of people who wrote or received it in private.
_PUBLIC_DOCUMENTS, _DOCUMENTS, _PUBLIC_WRITERS, _WRITERS, _PRIVATE_WRITERS, _PRIVATE_PEOPLE = range(
    6
)
# Counts for each person: documents written, messages sent and received, and distinct terms.
WROTE, SENT, RECEIVED, TERMS = range(4)


class Usage:
    """To change documents, `remove` their people, make the change, and `add` those people again."""

    def __init__(self, min_writers: int) -> None:
        self._min_writers = min_writers
        self._terms = np.zeros((0, 6), np.int32)
        self.people = np.zeros((0, 4), np.int32)

    def make_room(self, terms: int, people: int) -> None:
        self._terms = grown(self._terms, terms, spare=0.25)
        self.people = grown(self.people, people, spare=0.25)

    def add(self, table: Table, term_of: Array, people: Indices) -> None:
        _count(table, term_of, people, 1, self._terms, self.people)

    def remove(self, table: Table, term_of: Array, people: Indices) -> None:
        _count(table, term_of, people, -1, self._terms, self.people)

    def is_wide(self) -> Mask:
        """The terms whose private uses may count. A public use unlocks nothing."""
        writers, people = self._terms[:, _PRIVATE_WRITERS], self._terms[:, _PRIVATE_PEOPLE]
        return is_widely_used(writers, people, self._min_writers)

    def visible(self) -> Array:
        """Each term's documents and writers, leaving out the private uses that may not count."""
        everything = self._terms[:, [_DOCUMENTS, _WRITERS]]
        public = self._terms[:, [_PUBLIC_DOCUMENTS, _PUBLIC_WRITERS]]
        return np.where(self.is_wide()[:, None], everything, public)


@kernel()
def _count(
    table: Table, term_of: Array, people: Indices, sign: int, terms: Array, totals: Array
) -> None:
    # The last person who was counted, for each term and column; column 0 is for their own terms.
    seen = np.full(terms.shape, -1, np.int32)
    for person in people:
        link = table.last_link[person]
        while link >= 0:
            document = table.document_of_link[link]
            wrote, public = link == table.people_bounds[document], table.facts[document].public
            link = table.earlier_link[link]
            if not table.counted[document]:
                continue
            totals[person, WROTE if wrote else RECEIVED] += sign
            totals[person, SENT] += sign * (
                wrote and table.facts[document].kind in (MESSAGE, REPLY)
            )
            for use in range(table.use_bounds[document], table.use_bounds[document + 1]):
                term = term_of[table.words[use]]
                if seen[term, 0] != person:
                    seen[term, 0] = person
                    totals[person, TERMS] += sign
                if not public and seen[term, _PRIVATE_PEOPLE] != person:
                    seen[term, _PRIVATE_PEOPLE] = person
                    terms[term, _PRIVATE_PEOPLE] += sign
                if wrote:
                    terms[term, _DOCUMENTS] += sign
                    terms[term, _PUBLIC_DOCUMENTS] += sign * public
                    for column in _WRITERS, _PUBLIC_WRITERS if public else _PRIVATE_WRITERS:
                        if seen[term, column] != person:
                            seen[term, column] = person
                            terms[term, column] += sign
