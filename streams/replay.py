"""Runs events through the stages without Kafka."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from itertools import cycle

from tiecast.errors import InputError
from tiecast.state.store import Store
from tiecast.state.training import request_training
from tiecast.streams.files import CHUNK_EVENTS, Chunk
from tiecast.streams.identity import Identities
from tiecast.streams.settle import settle
from tiecast.streams.stages.ingest import Fetch, Ingest, Outcome

__all__ = ["Outcome", "ingest_all", "replay", "settle"]

# Without topics every message's terms wait in Redis. Past this many, a first model takes them.
_LONGEST_BACKLOG = 1_000_000
_LANES = 2


def ingest_all(store: Store, identities: Identities, chunks: Iterable[Chunk]) -> Outcome:
    """Commit the chunks in order. While one is in Redis, the next is being decoded and inferred."""
    lanes = [Ingest(store, copy(identities), CHUNK_EVENTS) for _ in range(_LANES)]
    outcome, backlog_limit = Outcome(Counter(), []), _LONGEST_BACKLOG

    def apply(lane: Ingest, chunk: Chunk, turn: Callable[[], object]) -> None:
        nonlocal backlog_limit
        outcome.add(lane.apply([Fetch(*chunk)], turn))
        counts = outcome.counts
        backlog = min(counts["email"] + counts["chat"], counts["documents"])
        if lane.model.topics is None and backlog > backlog_limit:
            settle(store, ["train"])
            backlog_limit *= 2

    running: deque[Future[None]] = deque()
    with ThreadPoolExecutor(_LANES) as pool:
        try:
            for chunk, lane in zip(chunks, cycle(lanes)):
                if len(running) == _LANES:
                    running.popleft().result()
                turn = running[-1].result if running else lambda: None
                running.append(pool.submit(apply, lane, chunk, turn))
        finally:
            for future in running:
                future.result()
    if backlog_limit > _LONGEST_BACKLOG:
        store.atomically(request_training)  # that early model has not seen the rest
    return outcome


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
