"""Runs events through the stages without Kafka."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tiecast.errors import InputError
from tiecast.state.rejections import Rejection
from tiecast.state.store import Store
from tiecast.streams.files import CHUNK_EVENTS, Chunk
from tiecast.streams.identity import Identities
from tiecast.streams.settle import settle
from tiecast.streams.stages.ingest import Fetch, Ingest

__all__ = ["Outcome", "ingest_all", "replay", "settle"]

# Without topics every message's terms wait in Redis. Past this many, a first model takes them.
_LONGEST_BACKLOG = 1_000_000


class Outcome(NamedTuple):
    counts: Counter[str]  # applied, repeated, rejected, ignored, bulk, documents, and by type
    first_rejections: list[Rejection]


def ingest_all(store: Store, identities: Identities, chunks: Iterable[Chunk]) -> Outcome:
    ingest = Ingest(store, identities, CHUNK_EVENTS)
    backlog_limit = _LONGEST_BACKLOG
    for chunk in chunks:
        ingest.apply([Fetch(*chunk)])
        backlog = min(ingest.counts["email"] + ingest.counts["chat"], ingest.counts["documents"])
        if ingest.model.topics is None and backlog > backlog_limit:
            settle(store, ["train"])
            backlog_limit *= 2
    return Outcome(ingest.counts, ingest.first_rejections)


def replay(
    store: Store,
    identities: Identities,
    chunks: Iterable[Chunk],
    on_progress: Callable[[str], None] | None = None,
) -> Outcome:
    """Ingest everything, then settle. `on_progress` hears of each step by its stage's name.

    If a file turns out to be unreadable, what came before is settled before InputError is raised.
    """
    try:
        outcome = ingest_all(store, identities, chunks)
    except InputError:
        settle(store, on_progress=on_progress)
        raise
    settle(store, on_progress=on_progress)
    return outcome
