"""Events to sums, exactly once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, get_args

from tiecast.errors import ConflictError
from tiecast.models.clock import day_of
from tiecast.models.model import Model
from tiecast.models.text.lexicon import Lexicon
from tiecast.state.dedup import Deduplicator
from tiecast.state.model_keys import read_model
from tiecast.state.offsets import Offsets
from tiecast.state.redis.store import Store
from tiecast.state.redis.transaction import Transaction
from tiecast.state.rejections import Rejection, add_rejections
from tiecast.state.tallies import add_days
from tiecast.state.topic_sums import TopicSums
from tiecast.streams.events import Event, Message
from tiecast.streams.identity import Identities
from tiecast.streams.ingest.batch import Batch, Fetch, batches
from tiecast.streams.ingest.bookmarks import merge_bookmarks
from tiecast.streams.ingest.erase import erase, is_forgotten
from tiecast.streams.ingest.files import merge_files
from tiecast.streams.ingest.merge import Merge
from tiecast.streams.ingest.messages import merge_messages
from tiecast.streams.ingest.people import merge_profiles, merge_ties
from tiecast.streams.ingest.reexpress import reexpress, stale_among

__all__ = ["Fetch", "Ingest", "Outcome"]

# Small enough that a lookup waits only a few milliseconds behind a commit.
LIVE_BATCH = 400
_FIRST_REJECTIONS = 10
_KINDS = {kind: kind.__struct_config__.tag for kind in get_args(Event)}


class Outcome(NamedTuple):
    counts: Counter[str]  # applied, repeated, rejected, ignored, bulk, documents, and by type
    first_rejections: list[Rejection]

    def add(self, other: "Outcome") -> None:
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
        self._generation = b""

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
            counts = self.store.atomically(partial(self._fill, batch, turn))
            outcome.add(Outcome(counts, batch.rejections))
        return outcome

    def forget(self, name: str) -> None:
        """Erase a person and block later events about them."""
        self.store.atomically(lambda one: erase(self._begin(one), self._identities.person(name)))

    def _fill(
        self, batch: Batch, turn: Callable[[], object], transaction: Transaction
    ) -> Counter[str]:
        merge = self._begin(transaction)
        # 1. Commit only as the partitions' owner, from the offsets last committed.
        self._offsets.advance(transaction, batch.offsets)
        # 2. Keep the events that are new.
        new = self._deduplicator.record(transaction, batch.fingerprints)
        events: dict[str, list[Any]] = defaultdict(list)
        for at in new:
            event = batch.events[at]
            events[_KINDS[type(event)]].append((event, batch.fingerprints[at]))
        # 3. Do the heavy part, which needs nothing from the store.
        merge_messages(merge, events["email"] + events["chat"])
        merge_ties(merge, events["tie"])
        turn()
        # 4. Erase first: the block makes the place of a `forget` in its batch irrelevant.
        self._forget_first([event.user for event, _ in events["forget"]])
        # 5. Bring busy people up to a new model here, where nothing can conflict with it.
        self._reexpress_authors(batch)
        # 6. Weigh the other events against what is stored, and add everything to the sums.
        merge_bookmarks(merge, events["bookmark"])
        merge_files(merge, events["file"])
        merge_profiles(merge, events["profile"])
        merge.counts.update({kind: len(some) for kind, some in events.items()})
        merge.counts.update(
            applied=len(new), repeated=len(batch.events) - len(new), rejected=len(batch.rejections)
        )
        merge.finish(announce=bool(new))
        add_rejections(transaction, batch.rejections)
        add_days(transaction, Counter(day_of(batch.events[at].seconds) for at in new))
        return merge.counts

    def _begin(self, transaction: Transaction) -> Merge:
        """A merge under the current model and identity rules. It commits only while they hold."""
        generation = transaction.read_generation()
        if generation != self._generation or not generation:
            self.store.refresh()
            self._identities.reload()
            self.model = read_model(self.store, self.model)
            self._generation = generation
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
                yield self._identities[one.sender if isinstance(one, Message) else one.user]

        while stale := stale_among(self.store, authors()):
            self.store.atomically(partial(self._reexpress, stale))

    def _reexpress(self, people: list[str], transaction: Transaction) -> None:
        self._begin(transaction)
        reexpress(transaction, self.model, self._lexicon, people)
