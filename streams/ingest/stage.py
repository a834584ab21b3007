"""Events to sums, exactly once."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, get_args

from tiecast.errors import ConflictError
from tiecast.models.clock import SECONDS_PER_DAY, day_of, is_ahead
from tiecast.models.model import Model
from tiecast.models.own import MAIL
from tiecast.models.text.lexicon import Document, Lexicon
from tiecast.state.dedup import Deduplicator
from tiecast.state.identities import read_rules_version
from tiecast.state.model_keys import read_model
from tiecast.state.offsets import Offsets
from tiecast.state.own import fold_mail, only_foldable
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.rejections import Rejection, add_rejections
from tiecast.state.tallies import add_days
from tiecast.state.topic_sums import TopicSums
from tiecast.streams.events import Event, Message, encode
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.batch import (
    HARMLESS,
    NOT_AN_EVENTS_FAULT,
    Batch,
    Fetch,
    batches,
    report_failure,
)
from tiecast.streams.ingest.bookmarks import merge_bookmarks
from tiecast.streams.ingest.erase import erase, is_forgotten
from tiecast.streams.ingest.files import merge_files
from tiecast.streams.ingest.lists import merge_lists
from tiecast.streams.ingest.merge import Merge
from tiecast.streams.ingest.messages import merge_messages, store_threads
from tiecast.streams.ingest.people import merge_profiles, merge_ties
from tiecast.streams.ingest.preferences import merge_preferences
from tiecast.streams.ingest.reexpress import reexpress, stale_among

__all__ = ["Fetch", "Ingest", "Outcome"]

# Small enough that a lookup waits only a few milliseconds behind a commit.
LIVE_BATCH = 400
_FIRST_REJECTIONS = 10
_KINDS = {kind: kind.__struct_config__.tag for kind in get_args(Event)}


class Outcome(NamedTuple):
    counts: Counter[str]  # applied, repeated, rejected, documents, by type, and omissions.py's
    first_rejections: list[Rejection]

    def add(self, *others: "Outcome") -> None:
        for other in others:
            self.counts.update(other.counts)
            room = _FIRST_REJECTIONS - len(self.first_rejections)
            self.first_rejections.extend(other.first_rejections[:room])


class Ingest:
    """Any number may run, each on its own partitions. One is for one thread at a time."""

    def __init__(self, store: Store, identities: Identities, batch_size: int = LIVE_BATCH) -> None:
        self.store = store
        self.model = Model.untrained()
        self._identities = identities
        self._batch_size = batch_size
        self._offsets = Offsets(store)
        self._deduplicator = Deduplicator()
        self._lexicon = Lexicon()
        self._rules_version = b""

    def claim(self, sources: Iterable[str]) -> dict[str, int | None]:
        """Take over partitions, and return the offsets from which to go on."""
        self.store.refresh()
        return self._offsets.claim(sources)

    def apply(self, fetches: Iterable[Fetch], turn: Callable[[], object] = lambda: None) -> Outcome:
        """Commit every event, or its rejection, with the offsets.

        `turn` may block: no sum is read and nothing is written until it has returned.
        After DeposedError or a Redis error, `claim` again and go on from the offsets it gives.
        """
        outcome = Outcome(Counter(), [])
        for batch in batches(fetches, self._batch_size):
            self._commit(batch, turn, outcome)
        return outcome

    def forget(self, name: str) -> None:
        """Erase a person and block later events about them."""
        self.change(lambda merge: erase(merge, self._identities.person(name), name))

    def change(self, fill: Callable[[Merge], None]) -> None:
        """Commit something other than a batch, such as an erasure."""
        self.store.atomically(lambda transaction: fill(self.begin(transaction)))

    def _commit(self, batch: Batch, turn: Callable[[], object], outcome: Outcome) -> None:
        """An unexpected exception is narrowed, by halves, to the event that is then rejected."""
        try:
            merge = self.store.atomically(partial(self._fill, batch, turn))
        except NOT_AN_EVENTS_FAULT:
            raise
        except Exception as error:
            turn()  # if the batch before failed, that was no fault of this one's
            if not batch.events:
                raise
            self._lexicon, self._rules_version = Lexicon(), b""  # they may be half updated
            if len(batch) > 1:
                parts = list(batches(batch.fetches, (len(batch) + 1) // 2))
            else:
                self.rehearse()
                parts = [Batch(batch.fetches, report_failure(error))]
        else:
            outcome.add(Outcome(merge.counts, batch.rejections))
            self._fold(merge.changes.own)
            return
        for part in parts:
            self._commit(part, turn, outcome)

    def _fold(self, people: list[str]) -> None:
        """Folding only saves room, so someone's damaged sums need not stop ingest."""
        with contextlib.suppress(ValueError):
            if due := only_foldable(self.store, people):
                self.store.atomically(lambda transaction: fold_mail(transaction, due))

    def rehearse(self) -> None:
        """Merge some harmless events without committing. If that raises, no event is to blame."""
        payloads = [encode(event) for event in HARMLESS]
        batch = Batch([Fetch("", range(len(payloads)), payloads)])
        try:
            merge = self._fill(batch, lambda: None, self.store.transaction())  # never committed
            # In an opt-in store that has read no text.
            [bag] = merge.read([Document("valve")], private=[True])
            merge.sums.enter(("", MAIL, 0), bag, private=True)
            merge.sums.close()
        except ConflictError:
            pass
        except Exception as error:
            raise error from None  # the first exception's message may quote its event

    def _fill(self, batch: Batch, turn: Callable[[], object], transaction: Transaction) -> Merge:
        merge = self.begin(transaction)
        # 1. Commit only as the partitions' owner, from the offsets last committed.
        self._offsets.advance(transaction, batch.offsets)
        # 2. Keep the events that are new.
        new = self._deduplicator.record(transaction, batch.fingerprints)
        events: dict[str, list[Any]] = defaultdict(list)
        for at in new:
            event = batch.events[at]
            events[_KINDS[type(event)]].append((event, batch.fingerprints[at]))
        # 3. Do the heavy part, which needs nothing from the store.
        messages = merge_messages(merge, events["email"] + events["chat"])
        merge_ties(merge, events["tie"])
        turn()
        # 4. Commit erasures and consent first, so that their place in the batch is irrelevant.
        self._forget_first([event.user for event, _ in events["forget"]])
        merge_preferences(merge, events["preference"], self.begin)
        # 5. Bring busy people up to a new model here, where nothing can conflict with it.
        self._reexpress_authors(batch)
        # 6. Weigh the other events against what is stored, and add everything to the sums.
        if messages:
            store_threads(merge, *messages)
        merge_bookmarks(merge, events["bookmark"])
        merge_files(merge, events["file"])
        merge_profiles(merge, events["profile"])
        merge.add_sums()
        # 7. Keep lists out of the people, and count.
        applied = [batch.events[at] for at in new]
        merge_lists(merge, applied)
        merge.counts.update({kind: len(some) for kind, some in events.items()})
        merge.counts.update(
            applied=len(new), repeated=len(batch.events) - len(new), rejected=len(batch.rejections)
        )
        merge.finish(announce=bool(new))
        add_rejections(transaction, batch.rejections)
        add_days(transaction, _days_of(applied))
        return merge

    def begin(self, transaction: Transaction) -> Merge:
        """A merge under the current model and identity rules. It commits only while they hold."""
        version = read_rules_version(transaction)
        if version != self._rules_version or not version:
            self.store.refresh()
            self._identities.reload()
            self.model = read_model(self.store, self.model)
            self._rules_version = version
        sums = TopicSums(self._lexicon, self.model.topics, self.store.settings.half_life)
        return Merge(transaction, self._identities, sums)

    def _forget_first(self, names: list[str]) -> None:
        if due := [name for name in names if not is_forgotten(self._identities, name)]:
            for name in due:
                self.forget(name)
            raise ConflictError("the batch was read before its `forget`")

    def _reexpress_authors(self, batch: Batch) -> None:
        def authors() -> Iterator[str | None]:
            for one in batch.events:
                yield self._identities[one.author]

        while stale := stale_among(self.store, authors()):
            self.store.atomically(partial(self._reexpress, stale))

    def _reexpress(self, people: list[str], transaction: Transaction) -> None:
        self.begin(transaction)
        reexpress(transaction, self.model, self._lexicon, people)


def _days_of(events: Iterable[Event]) -> dict[int, int]:
    """What sets the clock. Spam is often wrongly dated, and a date in the future always is."""
    days = Counter(
        day_of(one.seconds) for one in events if not (isinstance(one, Message) and one.bulk)
    )
    return {day: count for day, count in days.items() if not is_ahead(day * SECONDS_PER_DAY)}
