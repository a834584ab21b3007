"""Runs events through the stages without Kafka."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import chain, islice

from tiecast.errors import DeposedError, InputError
from tiecast.state.changelog import logged_bytes
from tiecast.state.model_keys import read_model
from tiecast.state.progress import STAGES, is_running, read_progress, unsettled_stages
from tiecast.state.redis.embedded import purge_history
from tiecast.state.redis.store import Store
from tiecast.state.training import request_training
from tiecast.streams.follower import Follower, follower_class
from tiecast.streams.identity import Identities
from tiecast.streams.importers.event_files import Chunk
from tiecast.streams.ingest.pipeline import Pipeline
from tiecast.streams.ingest.stage import Outcome

__all__ = ["Outcome", "ingest_all", "replay", "settle"]

# Without topics every message's terms wait in Redis. Past this many, a first model takes them.
_LONGEST_BACKLOG = 1_000_000
_CHUNKS_WORTH_FORKING = 3


def ingest_all(
    store: Store, identities: Identities, chunks: Iterable[Chunk], *, fork: bool = False
) -> Outcome:
    """Commit the chunks in order. `fork` allows child processes, which a large input repays."""
    outcome, backlog_limit = Outcome(Counter(), []), _LONGEST_BACKLOG
    model = None
    chunks, first = iter(chunks), list[Chunk]()
    try:
        first.extend(islice(chunks, _CHUNKS_WORTH_FORKING))
    except InputError:
        ingest_all(store, identities, first)
        raise
    is_large = len(first) == _CHUNKS_WORTH_FORKING
    with closing(Pipeline(store, identities, fork=fork and is_large)) as pipeline:
        for chunk in chain(first, chunks):
            if done := pipeline.add(chunk):
                outcome.add(done)
            counts = outcome.counts
            backlog = min(counts["email"] + counts["chat"], counts["documents"])
            if backlog > backlog_limit and not (model := read_model(store, model)).topics:
                outcome.add(*pipeline.drain())
                settle(store, ["train"])
                backlog_limit *= 2
        outcome.add(*pipeline.drain())
    if backlog_limit > _LONGEST_BACKLOG:
        store.atomically(request_training)  # that early model has not seen the rest
    return outcome


def replay(
    store: Store,
    identities: Identities,
    chunks: Iterable[Chunk],
    on_progress: Callable[[str], None] | None = None,
    *,
    fork: bool = False,
) -> Outcome:
    """Ingest everything, then settle. `on_progress` hears of each step by its stage's name.

    If a file turns out to be unreadable, what came before is settled before InputError is raised.
    """
    try:
        outcome = ingest_all(store, identities, chunks, fork=fork)
    except InputError:
        settle(store, on_progress=on_progress)
        raise
    settle(store, on_progress=on_progress)
    return outcome


# A stage logs changes that earlier stages must then read, so settling takes several passes.
# Their number is bounded because a live stream never ends.
_PASSES = 3


def settle(
    store: Store,
    stages: Sequence[str] = STAGES,
    on_progress: Callable[[str], None] | None = None,
) -> None:
    # The catalogue adds nothing to the log, so the others can give up their memory before it.
    _settle_together(store, [name for name in stages if name != "catalogue"], on_progress)
    _settle_together(store, [name for name in stages if name == "catalogue"], on_progress)
    purge_history(store)


def _settle_together(
    store: Store, stages: Sequence[str], on_progress: Callable[[str], None] | None
) -> None:
    running: dict[str, Follower] = {}
    try:
        for _ in range(_PASSES):
            for name in stages:
                if name in unsettled_stages(store):
                    _catch_up(store, name, running, on_progress or (lambda _: None))
    finally:
        for follower in running.values():
            follower.close()


def _catch_up(
    store: Store, name: str, running: dict[str, Follower], on_progress: Callable[[str], None]
) -> None:
    target, started = logged_bytes(read_progress(store)[0]), time.time()
    while True:
        on_progress(name)
        if name in running:
            try:
                if not running[name].step():
                    return
            except DeposedError:
                running.pop(name).close()
        elif not is_running(store, name):
            running[name] = follower_class(name)(store, live=False)
            running[name].claim()
        elif _has_passed(store, name, target, started):
            return
        else:
            time.sleep(0.02)


def _has_passed(store: Store, name: str, target: int, started: float) -> bool:
    """Whether a running owner has finished with everything up to `target`."""
    progress = read_progress(store)[1].get(name)
    if progress is None or logged_bytes(progress.position) < target:
        return False
    return not progress.pending or (progress.since or 0) > started
