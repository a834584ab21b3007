"""Brings the stages to the log's end: by waiting for a running owner, or else by running them."""

import time
from collections.abc import Callable, Sequence

from tiecast.errors import DeposedError
from tiecast.state.changes import logged_bytes
from tiecast.state.progress import STAGES, is_running, read_progress, unsettled_stages
from tiecast.state.store import Store
from tiecast.streams.stages.follower import Follower
from tiecast.streams.stages.registry import follower_class

# A stage's own changes leave the earlier ones a step behind. More could only chase a live stream.
_PASSES = 3


def settle(
    store: Store,
    stages: Sequence[str] = STAGES,
    on_progress: Callable[[str], None] | None = None,
) -> None:
    # The catalogue adds nothing to the log, so the others can give up their memory before it.
    _settle_together(store, [name for name in stages if name != "catalogue"], on_progress)
    _settle_together(store, [name for name in stages if name == "catalogue"], on_progress)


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
