"""Events to sums, exactly once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from tiecast.errors import ConflictError
from tiecast.models.clock import day_of
from tiecast.models.model import Model
from tiecast.models.text.lexicon import Lexicon
from tiecast.state.model_keys import read_model
from tiecast.state.offsets import Offsets
from tiecast.state.rejections import Rejection, add_rejections
from tiecast.state.seen import mark_seen
from tiecast.state.store import Store
from tiecast.state.tallies import add_counts, add_days
from tiecast.state.transaction import Transaction
from tiecast.streams.batch import Batch, Fetch, batches
from tiecast.streams.erase import erase, is_forgotten
from tiecast.streams.events import Bookmark, Chat, Email, File, Forget, Message, Profile, Tie
from tiecast.streams.identity import Identities
from tiecast.streams.merging.bookmarks import merge_bookmarks
from tiecast.streams.merging.files import merge_files
from tiecast.streams.merging.ledger import Ledger
from tiecast.streams.merging.merge import Merge
from tiecast.streams.merging.messages import merge_messages
from tiecast.streams.merging.people import merge_profiles, merge_ties
from tiecast.streams.reexpress import reexpress, stale_among

__all__ = ["Fetch", "Ingest"]

# Small enough that a lookup waits only a few milliseconds behind a commit.
LIVE_BATCH = 1_000
_FIRST_REJECTIONS = 10
_MERGERS: list[tuple[tuple[type, ...], Callable[[Merge, Any], None]]] = [
    ((Email, Chat), merge_messages),
    ((Bookmark,), merge_bookmarks),
    ((File,), merge_files),
    ((Tie,), merge_ties),
    ((Profile,), merge_profiles),
]


class Ingest:
    """Any number may run, each on its own partitions. One is for one thread at a time."""

    def __init__(self, store: Store, identities: Identities, batch_size: int = LIVE_BATCH) -> None:
        self.store = store
        self.counts: Counter[str] = Counter()  # of what this one has committed
        self.first_rejections: list[Rejection] = []
        self.model = Model.untrained()
        self._identities = identities
        self._batch_size = batch_size
        self._offsets = Offsets(store)
        self._lexicon = Lexicon()
        self._generation = b""

    def claim(self, sources: Iterable[str]) -> dict[str, int | None]:
        """Take over partitions, and return the offsets from which to go on."""
        self.store.refresh()
        return self._offsets.claim(sources)

    def apply(self, fetches: Iterable[Fetch]) -> None:
        """Commit every event, or its rejection, with the offsets.

        After DeposedError or a Redis error, `claim` again and go on from the offsets it gives.
        """
        for batch in batches(fetches, self._batch_size):
            while not self._commit(batch):
                pass

    def forget(self, name: str) -> None:
        """Erase a person and block later events about them."""
        while not self._attempt(lambda transaction: self._erase(transaction, name)):
            pass

    def _commit(self, batch: Batch) -> bool:
        return self._attempt(lambda transaction: self._fill(transaction, batch))

    def _attempt(self, fill: Callable[[Transaction], None]) -> bool:
        transaction = self.store.transaction()
        [generation] = transaction.read([("HGET", self.store.keys.meta, "generation")])
        if generation != self._generation or not generation:
            self.store.refresh()
            self._identities.reload()
            self.model = read_model(self.store, self.model)
            self._generation = generation
        try:
            fill(transaction)
            transaction.commit()
        except ConflictError:
            return False
        return True

    def _fill(self, transaction: Transaction, batch: Batch) -> None:
        # 1. Commit only as the partitions' owner, from the offsets last committed.
        self._offsets.advance(transaction, batch.offsets)
        # 2. Keep the events that are new.
        new = mark_seen(transaction, batch.fingerprints)
        by_type = defaultdict(list)
        for at in new:
            event = batch.events[at]
            by_type[type(event)].append((event, batch.fingerprints[at]))
        # 3. Erase first: the block makes the order of a `forget` in its batch irrelevant.
        self._forget_first([one.user for one, _ in by_type[Forget] if isinstance(one, Forget)])
        # 4. Bring busy people up to a new model here, where nothing can conflict with it.
        self._reexpress_authors(batch)
        # 5. Merge the events into the sums that they touch.
        counts = Counter(
            applied=len(new), repeated=len(batch.events) - len(new), rejected=len(batch.rejections)
        )
        counts.update({str(kind.__struct_config__.tag): len(by_type[kind]) for kind in by_type})
        add_counts(transaction, counts)
        add_rejections(transaction, batch.rejections)
        if new:
            merge = self._merge(transaction)
            for kinds, merger in _MERGERS:
                if events := [pair for kind in kinds for pair in by_type[kind]]:
                    merger(merge, events)
            merge.finish()
            counts.update(merge.counts)
            add_days(transaction, Counter(day_of(batch.events[at].seconds) for at in new))
        transaction.after_commit(lambda: self._note(counts, batch.rejections))

    def _merge(self, transaction: Transaction) -> Merge:
        ledger = Ledger(self._lexicon, self.model.topics, self.store.shape.half_life)
        return Merge(transaction, self._identities, ledger)

    def _erase(self, transaction: Transaction, name: str) -> None:
        erase(self._merge(transaction), self._identities.person(name))

    def _forget_first(self, names: list[str]) -> None:
        if due := [name for name in names if not is_forgotten(self._identities, name)]:
            for name in due:
                self.forget(name)
            raise ConflictError("the batch was read before its `forget`")

    def _reexpress_authors(self, batch: Batch) -> None:
        names = (one.sender if isinstance(one, Message) else one.user for one in batch.events)
        if stale := stale_among(self.store, map(self._identities.__getitem__, names)):
            self._attempt(lambda one: reexpress(one, self.model, self._lexicon, stale))
            raise ConflictError("the batch was read before its authors were re-expressed")

    def _note(self, counts: Counter[str], rejections: list[Rejection]) -> None:
        self.counts.update(counts)
        self.first_rejections += rejections[: _FIRST_REJECTIONS - len(self.first_rejections)]
