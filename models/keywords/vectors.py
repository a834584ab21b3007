"""Everyone's keyword vectors, and who must be recomputed when documents come and go."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from tiecast.models.arrays import Array, Index, Indices, Mask, grown
from tiecast.models.clock import SECONDS_PER_DAY
from tiecast.models.compiled import kernel
from tiecast.models.keywords import weights
from tiecast.models.keywords.documents import Documents
from tiecast.models.keywords.evidence import SCALE, Context, gather_correspondents, gather_evidence
from tiecast.models.keywords.records import CORRESPONDENT, ENTRY, SUMMARY, Ragged
from tiecast.models.keywords.terms import USE_SCALE, Terms
from tiecast.models.keywords.usage import RECEIVED, TERMS, WROTE, Usage
from tiecast.models.keywords.weights import from_codes, specificity, to_codes

SHOWN = np.dtype([("word", "i4"), ("score", "f8")])
_LAST_DAY = (1 << 16) - 1


class Vectors(NamedTuple):
    """Of some people, in their order."""

    summaries: Array
    entries: Ragged
    shown: Ragged
    correspondents: Ragged


class KeywordVectors:
    """A settled result depends only on the documents that count, never on how they came."""

    def __init__(self, terms: Terms, people: Index[str], min_writers: int) -> None:
        self.terms, self.people, self.documents = terms, people, Documents()
        self.usage = Usage(min_writers)
        self._min_writers = min_writers
        self.today = 0
        self._is_wide, self._is_answered = np.zeros(0, np.bool_), np.zeros(0, np.bool_)
        self._specificity, self._name_hashes = np.zeros(0), np.zeros(0, np.uint64)

    @property
    def writers(self) -> int:
        return int(np.count_nonzero(self.usage.people[:, WROTE]))

    def is_involved(self, people: Indices) -> Mask:
        """Whether each wrote or received a document that counts."""
        return np.asarray(self.usage.people[people][:, [WROTE, RECEIVED]].any(axis=1))

    def replace(self, removed: Indices, added: Indices, today: int) -> Indices:
        """Change which documents count, and return everyone whose vector may have changed."""
        documents, usage, term_of = self.documents, self.usage, self.terms.term_of
        documents.make_room(len(self.people))
        usage.make_room(len(self.terms.ids), len(self.people))
        new_names = [name.encode() for name in self.people.names[len(self._name_hashes) :]]
        self._name_hashes = np.concatenate([self._name_hashes, weights.ids_of(new_names)])
        touched = documents.people_of(np.concatenate([removed, added]))
        usage.remove(documents.table, term_of, touched)
        documents.table.counted[removed], documents.table.counted[added] = False, True
        usage.add(documents.table, term_of, touched)
        affected = self._with_moved_terms(), self._by_moved_senders(), self._beyond(today)
        return np.union1d(touched, documents.people_of(np.concatenate(affected)))

    def vectors(self, people: Indices, hidden: Mapping[int, Callable[[str], bool]]) -> Vectors:
        """`hidden` has a test of words for each person who hides some."""
        terms, table = self.terms, self.documents.table
        context = Context(
            *(terms.term_of, terms.word_hashes, terms.ids),
            *(self._is_wide, self._is_answered, self.today),
        )
        room = int(self.usage.people[people, TERMS].sum())
        found = gather_evidence(table, context, people, room, self._min_writers)
        evidence = Ragged(found.bounds, found.rows)
        if hiding := [row for row, person in enumerate(people.tolist()) if person in hidden]:
            is_hidden = np.zeros(len(evidence.values), np.bool_)
            for row in hiding:
                words = terms.words.named(evidence[row]["word"])
                is_hidden[evidence.span(row)] = list(map(hidden[people[row]], words))
            evidence = evidence.select(~is_hidden)
        evidence = self._strongest(evidence, "sum", weights.MOST_TERMS)
        entries = self._entries(evidence.values)
        squares = from_codes(entries["weight"]) ** 2 * self._specificity[evidence.values["term"]]
        summaries = np.zeros(len(people), SUMMARY)
        summaries["norm"] = to_codes(np.bincount(evidence.rows, squares, len(people)) ** 0.5)
        summaries["activity"] = to_codes(found.activity / SCALE)
        summaries["latest"] = found.latest.clip(0, _LAST_DAY)
        shown, correspondents = self._shown(evidence), self._correspondents(people)
        return Vectors(summaries, Ragged(evidence.bounds, entries), shown, correspondents)

    def _with_moved_terms(self) -> Indices:
        is_wide = self.usage.is_wide()
        now = specificity(self.usage.visible()[:, 1], self.writers)
        moved = (is_wide != grown(self._is_wide, len(now))) | (
            now != grown(self._specificity, len(now))
        )
        # A term that is not wide, and that nobody used in public, is in no vector.
        moved &= is_wide | grown(self._is_wide, len(now)) | (self.usage.visible()[:, 0] > 0)
        self._is_wide, self._specificity = is_wide, now
        return self.documents.holding(np.append(moved, False)[self.terms.term_of])

    def _by_moved_senders(self) -> Indices:
        is_answered = self.usage.people[:, RECEIVED] > 0
        moved = np.flatnonzero(is_answered != grown(self._is_answered, len(is_answered)))
        self._is_answered = is_answered
        return self.documents.of_people(moved[self.usage.people[moved, WROTE] > 0])

    def _beyond(self, today: int) -> Indices:
        """A document dated after the clock counts as today's, so it moves with the clock."""
        before, self.today = self.today, today
        start = (min(before, today) + 1) * SECONDS_PER_DAY if before != today else np.inf
        return self.documents.later_than(start)

    def _scores(self, rows: Array, field: str) -> Array:
        strengths = from_codes(_weight_codes(rows[field]))
        return np.asarray(strengths * self._specificity[rows["term"]])

    def _strongest(self, evidence: Ragged, field: str, count: int) -> Ragged:
        scores = self._scores(evidence.values, field)
        scores[evidence.values["confirmed"] > 0] = np.inf
        return evidence.select(_mark_largest(evidence.bounds, scores, count))

    def _entries(self, rows: Array) -> Array:
        entries = np.empty(len(rows), ENTRY)
        entries["term"], entries["weight"] = (
            self.terms.ids[rows["term"]],
            _weight_codes(rows["sum"]),
        )
        for count in "written", "received", "saved", "confirmed":
            entries[count] = np.minimum(rows[count], 255)
        entries["last"] = np.minimum(rows["last"], _LAST_DAY)
        return entries

    def _shown(self, evidence: Ragged) -> Ragged:
        """What only strangers whom nobody answers wrote to someone is no interest of theirs."""
        trusted = evidence.select(evidence.values["trusted"] > 0)
        best = self._strongest(trusted, "trusted", weights.SHOWN_KEYWORDS)
        scores = self._scores(best.values, "trusted")
        shown = np.empty(len(scores), SHOWN)
        shown["word"] = best.values["word"]
        shown["score"] = (scores / np.bincount(best.rows, scores)[best.rows]).round(3)
        return Ragged(best.bounds, shown[np.lexsort((-scores, best.rows))])

    def _correspondents(self, people: Indices) -> Ragged:
        bounds, others, shared = gather_correspondents(self.documents.table, people)
        found = np.empty(len(others), CORRESPONDENT)
        found["person"], found["weight"] = others, to_codes((shared / SCALE) ** 0.5)
        ranks = found["weight"] + self._name_hashes[others] / 2.0**64
        everyone = Ragged(bounds, found)
        kept = _mark_largest(bounds, ranks, weights.MOST_CORRESPONDENTS)
        best = everyone.select(kept)
        return Ragged(best.bounds, best.values[np.lexsort((-ranks[kept], best.rows))])


def _weight_codes(sums: Array) -> Array:
    return to_codes((sums / (SCALE * USE_SCALE)) ** weights.SATURATION)


@kernel()
def _mark_largest(bounds: Indices, scores: Array, count: int) -> Mask:
    """The `count` largest of each row. Of equal ones, the first."""
    marks = np.ones(len(scores), np.bool_)
    for row in range(len(bounds) - 1):
        start, end = bounds[row], bounds[row + 1]
        if end - start > count:
            least = np.partition(scores[start:end], end - start - count)[end - start - count]
            draws = count - np.count_nonzero(scores[start:end] > least)
            for at in range(start, end):
                marks[at] = scores[at] > least or (scores[at] == least and draws > 0)
                draws -= scores[at] == least
    return marks
