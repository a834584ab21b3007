"""Writing what has changed of the keyword index."""

from collections.abc import Iterator

import numpy as np

from tiecast.models.arrays import Indices, grown
from tiecast.models.keywords.usage import RECEIVED, SENT, TERMS, WROTE
from tiecast.models.keywords.weights import SHOWN_KEYWORDS
from tiecast.state.keywords import index
from tiecast.state.keywords.shown import POPULAR, read_people_with_keywords, write_shown
from tiecast.state.profiles import Keyword
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.streams.keywords.mirror import Mirror

_FREQUENCIES_PER_COMMIT = 10_000


class Writer:
    """Remembers a hash of what it last wrote of each person, so that no change costs no read."""

    def __init__(self, store: Store, mirror: Mirror) -> None:
        self._mirror, self._keywords = mirror, mirror.keywords
        self._min_writers = store.settings.min_writers
        self._stored_frequencies = index.scan_frequencies(store)
        self._frequencies = np.zeros((0, 2), np.int32)
        self._totals = index.read_totals(store)
        self._hashes = np.zeros(0, np.int64)
        self._shown = np.zeros((0, SHOWN_KEYWORDS), np.int32)  # words, and -1 beyond the last
        # Names that may have shown keywords and yet no number: all at first, later the forgotten.
        self.unchecked = read_people_with_keywords(store)

    def batches(self, people: Indices, most_terms: int) -> list[Indices]:
        """Each within one block, and with about so many terms to look through."""
        sizes = self._keywords.usage.people[people, TERMS] + SHOWN_KEYWORDS
        groups = people // index.BLOCK + np.cumsum(sizes) // most_terms
        return np.split(people, np.flatnonzero(np.diff(groups)) + 1) if len(people) else []

    def changed_frequencies(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Terms and their new frequencies, a commit's worth at a time."""
        ids = self._keywords.terms.ids[: len(self._keywords.terms)]
        now = self._keywords.usage.visible()[: len(ids)]
        before = grown(self._frequencies, len(ids))
        if stored := self._stored_frequencies:
            packed = b"".join(stored.pop(term, bytes(8)) for term in ids.tolist())
            before = np.frombuffer(packed, "<u4").reshape(-1, 2)
        moved = (now != before).any(axis=1)
        terms = np.concatenate([ids[moved], np.fromiter(stored, np.uint64)])
        values = grown(now[moved], len(terms))
        self._frequencies, self._stored_frequencies = now, {}
        for start in range(0, len(terms), _FREQUENCIES_PER_COMMIT):
            some = slice(start, start + _FREQUENCIES_PER_COMMIT)
            yield terms[some], values[some]

    def write_totals(self, transaction: Transaction) -> None:
        keywords = self._keywords
        totals = index.Totals(
            documents=int(keywords.usage.people[:, WROTE].sum()),
            writers=keywords.writers,
            blocks=-(-len(keywords.people) // index.BLOCK),
            today=keywords.today,
        )
        if totals != self._totals:
            index.write_totals(transaction, totals)
            self._totals = totals

    def write_people(self, transaction: Transaction, people: Indices) -> None:
        mirror, numbers = self._mirror, people.tolist()
        names = mirror.people.named(people)
        choices = list(map(mirror.preferences, names))
        hidden = {
            number: mirror.hiding(one)
            for number, one in zip(numbers, choices, strict=True)
            if one and one.hidden
        }
        vectors = self._keywords.vectors(people, hidden)
        entries, shown, correspondents = (one.pack() for one in vectors[1:])
        summaries = vectors.summaries.view("V4").tolist()
        is_involved = self._keywords.is_involved(people).tolist()
        self._hashes = grown(self._hashes, len(mirror.people), spare=0.25)
        self._shown = grown(self._shown, len(mirror.people), -1, spare=0.25)
        records, others, keywords = {}, {}, {}
        for row, (number, name, choice) in enumerate(zip(numbers, names, choices, strict=True)):
            record = index.pack_record(not choice or choice.findable, summaries[row], entries[row])
            record = record if name and is_involved[row] else b""
            digest = hash((record, shown[row], correspondents[row]))
            if digest != self._hashes[number]:
                self._hashes[number] = digest
                records[number], others[number] = (name, record), correspondents[row]
                keywords[number] = self._note_shown(number, vectors.shown[row])
        if records:
            forgotten = index.write_records(transaction, records)
            index.write_correspondents(transaction, others)
            named = {
                records[one][0]: some for one, some in keywords.items() if one not in forgotten
            }
            write_shown(transaction, {name: some for name, some in named.items() if name})

    def write_popular(self, transaction: Transaction) -> None:
        """Also withdraws the shown keywords of names that the index no longer has."""
        known = self._mirror.people.index
        write_shown(transaction, {name: [] for name in self.unchecked if name not in known})
        self.unchecked = []
        write_shown(transaction, {POPULAR: self._popular()})

    def _note_shown(self, number: int, shown: np.ndarray) -> list[Keyword]:
        self._shown[number] = -1
        self._shown[number, : len(shown)] = shown["word"]
        words = self._keywords.terms.words.names
        return [Keyword(words[word], score) for word, score in shown.tolist()]

    def _popular(self) -> list[Keyword]:
        """The keywords that most profiles show, but for those of senders whom nobody answers."""
        keywords, words = self._keywords, self._keywords.terms.words.names
        shown = self._shown[: len(keywords.usage.people)]
        counts = keywords.usage.people[: len(shown)]
        shown = shown[(counts[:, RECEIVED] > 0) | (counts[:, SENT] == 0)]
        holders = np.bincount(shown[shown >= 0])
        least = max(self._min_writers, *np.sort(holders)[-SHOWN_KEYWORDS:][:1], 1)
        found = [(-int(holders[one]), words[one]) for one in np.flatnonzero(holders >= least)]
        best = sorted(found)[:SHOWN_KEYWORDS]
        total = sum(count for count, _ in best)
        return [Keyword(word, round(count / total, 3)) for count, word in best]
