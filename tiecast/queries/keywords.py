"""Searching the keyword index, and saying what it holds of someone."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

import numpy as np
from scipy import sparse

from tiecast.models.arrays import Array, Floats, Indices
from tiecast.models.keywords.weights import (
    NORM_FLOOR,
    TermIds,
    activity_factors,
    expert_factors,
    from_codes,
    question_weights,
    term_ids,
)
from tiecast.queries.ranked import DEEPENING
from tiecast.queries.results import Evidence, Topic
from tiecast.queries.texts import Reading
from tiecast.state.keywords import index
from tiecast.state.redis.store import Store

MOST_TERMS_ASKED = 64
_MOST_EVIDENCE = 5
_FIRST_DEPTH = 16
# Someone who asks for so few terms wants them all. Of a whole message, any part may match.
_FEW_TERMS = 6


class Question:
    """The most telling terms of a text, of those that anybody may be shown to have."""

    def __init__(self, store: Store, reading: Reading) -> None:
        self._store, self.totals = store, index.read_totals(store)
        weights = reading.uses.sum(axis=0) * term_weights(store, reading.ids, self.totals)[0]
        best = np.argsort(-weights, kind="stable")[:MOST_TERMS_ASKED]
        best = best[weights[best] > 0]
        self.ids, self.weights = reading.ids[best], weights[best]
        self.words = [reading.words[at] for at in best]
        self.is_short = len(reading.ids) <= _FEW_TERMS

    def evidence_of(self, person: str) -> list[Evidence]:
        return self.evidence(records_of(self._store, [person])[0])

    def evidence(self, record: index.Record | None, first_day: int = 0) -> list[Evidence]:
        """Strongest first."""
        if record is None:
            return []
        asked, entries = shared_terms(self.ids, record.entries)
        is_recent = entries["last"] >= first_day
        asked, entries = asked[is_recent], entries[is_recent]
        parts = self.weights[asked] * from_codes(entries["weight"])
        best = np.argsort(-parts, kind="stable")[:_MOST_EVIDENCE]
        shares = (parts[best] / parts.sum()).tolist()
        return [
            _evidence(self.words[term], share, *entry[2:])
            for term, share, entry in zip(asked[best], shares, entries[best].tolist(), strict=True)
        ]


class Scores:
    """A score for everyone in the index, by their number."""

    def __init__(self, store: Store, scores: Floats) -> None:
        self._store, self._scores = store, scores.round(6)

    def best_first(self) -> Iterator[tuple[str, float]]:
        """Those above 0. Draws fall by name, since numbers depend on who came first."""
        numbers, depth = np.flatnonzero(self._scores), _FIRST_DEPTH
        while len(numbers):
            scores = self._scores[numbers]
            is_next = scores >= -np.partition(-scores, min(depth, len(scores)) - 1)[:depth].max()
            names = index.read_names(self._store, numbers[is_next].tolist())
            found = sorted(zip((-scores[is_next]).tolist(), names, strict=True))
            yield from ((name, -score) for score, name in found if name)
            numbers, depth = numbers[~is_next], depth * DEEPENING

    def scores_of(self, people: Sequence[str]) -> dict[str, float]:
        numbers = index.read_numbers(self._store, people)
        scores = np.append(self._scores, 0)[np.minimum(numbers, len(self._scores))].tolist()
        return {person: score for person, score in zip(people, scores, strict=True) if score}


class KeywordMatches(Scores):
    """Everyone who has a term of the question. The best scores 1."""

    def __init__(self, store: Store, question: Question, first_day: int = 0) -> None:
        self._question, self._first_day = question, first_day
        totals = question.totals
        scores = np.zeros(totals.blocks * index.BLOCK)
        for people, products, terms, summaries in dot_products(
            store, question.ids, question.weights, totals, first_day
        ):
            idle_days = np.maximum(totals.today - summaries["latest"].astype(np.int64), 0)
            norms = from_codes(summaries["norm"])
            products *= activity_factors(from_codes(summaries["activity"]), idle_days)
            if question.is_short:
                scores[people] = products * terms * expert_factors(norms, idle_days)
            else:
                scores[people] = products * norms / (norms + NORM_FLOOR)
        found = scores > 0
        super().__init__(store, np.maximum(scores / (scores.max(initial=0) or 1), 1e-6) * found)
        self.count = int(np.count_nonzero(found))
        self.least_score = float(self._scores[found].min(initial=1))

    def evidence(self, people: Sequence[str]) -> list[list[Evidence]]:
        return [
            self._question.evidence(record, self._first_day)
            for record in records_of(self._store, people)
        ]


def question_of_topic(store: Store, topic: Topic) -> Question:
    uses = sparse.csr_array([topic.weights])
    return Question(store, Reading(term_ids(topic.keywords), topic.keywords, uses))


def term_weights(store: Store, ids: TermIds, totals: index.Totals) -> tuple[Floats, Array]:
    """How much each term tells, or 0 if nobody has it; and its frequencies."""
    counts = index.read_frequencies(store, ids)
    weights = question_weights(counts["documents"], counts["writers"], totals.documents)
    return weights * (counts["documents"] > 0), counts


def dot_products(
    store: Store, ids: TermIds, weights: Floats, totals: index.Totals, first_day: int = 0
) -> Iterator[tuple[Indices, Floats, Indices, Array]]:
    """By block: who has a term, `weights` times their unit vector, their hits and summaries."""
    for first, summaries, postings in index.read_blocks(store, ids, totals.blocks):
        if first_day:
            postings = postings.select(postings.values["last"] >= first_day)
        places = postings.values["person"].astype(np.intp)
        parts = np.repeat(weights, np.diff(postings.bounds)) * from_codes(postings.values["weight"])
        terms = np.bincount(places)
        people = np.flatnonzero(terms)
        theirs = summaries.view("u4")[people].view(summaries.dtype)
        products = np.bincount(places, parts)[people] / from_codes(theirs["norm"])
        yield first + people, products, terms[people], theirs


def records_of(store: Store, people: Sequence[str]) -> list[index.Record | None]:
    return index.read_records(store, index.read_numbers(store, people).tolist())


def shared_terms(ids: TermIds, entries: Array) -> tuple[Indices, Array]:
    """The places of those ids that a record has, and its entries for them."""
    if not len(entries):
        return np.zeros(0, np.int64), entries
    places = np.searchsorted(entries["term"], ids).clip(max=len(entries) - 1)
    found = np.flatnonzero(entries["term"][places] == ids)
    return found, entries[places[found]]


def _evidence(
    word: str, share: float, written: int, received: int, saved: int, confirmed: int, day: int
) -> Evidence:
    last = str(date(1970, 1, 1) + timedelta(day)) if written or received or saved else None
    return Evidence(word, round(share, 3), written, received, saved, last, bool(confirmed))
