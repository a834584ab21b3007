"""Everyone's keyword vectors, and who must be recomputed when documents come and go."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array, Index, Indices, Mask, grown
from tiecast.models.clock import SECONDS_PER_DAY
from tiecast.models.keywords import weights
from tiecast.models.keywords.documents import Documents, spans
from tiecast.models.keywords.evidence import SCALE, Context, EvidenceGatherer, gather_correspondents
from tiecast.models.keywords.records import CORRESPONDENT, ENTRY, SUMMARY, Ragged
from tiecast.models.keywords.terms import USE_SCALE, Terms
from tiecast.models.keywords.usage import RECEIVED, TERMS, WROTE, Usage
from tiecast.models.keywords.weights import from_codes, specificity, to_codes
from tiecast.models.privacy.circles import CORRESPONDENTS_TO_SHOW, MESSAGES_TO_SHOW, may_show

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
        self._gatherer = EvidenceGatherer(min_writers)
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
        others = documents.people_of(
            np.concatenate([self._by_moved_senders(), self._beyond(today)])
        )
        changed = np.union1d(touched, others)
        return np.union1d(changed, self._holders(self._moved_terms(), changed))

    def vectors(self, people: Indices, hidden: Mapping[int, Callable[[str], bool]]) -> Vectors:
        """`hidden` has a test of words for each person who hides some."""
        terms, table = self.terms, self.documents.table
        context = Context(
            *(terms.term_of, terms.word_hashes, terms.ids),
            *(self._is_wide, self._is_answered, self.today),
        )
        room = int(self.usage.people[people, TERMS].sum())
        found = self._gatherer.gather(table, context, people, room)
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

    def _moved_terms(self) -> Mask:
        is_wide = self.usage.is_wide()
        documents, writers = self.usage.visible().T
        now, was_wide = specificity(writers, self.writers), grown(self._is_wide, len(is_wide))
        # A term with no visible use is in no vector, whatever its specificity.
        moved = (is_wide != was_wide) | (now != grown(self._specificity, len(now))) & (
            documents > 0
        )
        self._is_wide, self._specificity = is_wide, now
        return np.asarray(moved)

    def _holders(self, terms: Mask, known: Indices) -> Indices:
        """Those, beside the `known`, with enough documents to have one of the marked terms."""
        table, term_of = self.documents.table, self.terms.term_of
        is_marked = np.append(terms, False)[term_of]
        holding = self.documents.holding(is_marked)
        bounds, links = spans(table.people_bounds, holding)
        is_other = np.ones(len(table.last_link), np.int32)
        is_other[known] = 0
        others = is_other[table.people[links]], table.people[links], bounds
        people = sparse.csr_array(others, (len(holding), len(is_other)))
        people.eliminate_zeros()
        rows = np.flatnonzero(np.diff(people.indptr))
        bounds, uses = spans(table.use_bounds, holding[rows])
        # One public document may be enough.
        worth = np.where(table.facts["public"][holding[rows]], MESSAGES_TO_SHOW, 1)
        words = table.words[uses]
        marked = is_marked[words] * np.repeat(worth, np.diff(bounds)), term_of[words], bounds
        counts = sparse.csr_array(marked, (len(rows), len(terms)))
        counts.eliminate_zeros()
        messages = sparse.coo_array(people[rows].T @ counts)
        may_have = may_show(messages.data, CORRESPONDENTS_TO_SHOW, self._min_writers)
        return np.unique(messages.row[may_have])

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


def _mark_largest(bounds: Indices, scores: Array, count: int) -> Mask:
    """The `count` largest of each row. Of equal ones, the first.

    >>> _mark_largest(np.array([0, 1, 4]), np.array([1, 5, 5, 7]), 2).tolist()
    [True, True, False, True]
    """
    marks = np.ones(len(scores), np.bool_)
    for start, end in pairwise(bounds.tolist()):
        if end - start > count:
            row = scores[start:end]
            least = np.partition(row, -count)[-count]
            marks[start:end] = is_above = row > least
            marks[start + np.flatnonzero(row == least)[: count - np.count_nonzero(is_above)]] = True
    return marks
