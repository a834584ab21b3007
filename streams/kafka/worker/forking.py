"""A worker's child processes: one for ingest, and one for each other stage that it owns.

They are heavy Python and numba. Apart from the worker they use other cores, give all their memory
back when they end, and cannot starve its heartbeats however long one step holds Python's lock.
"""

import gc
import multiprocessing
import multiprocessing.forkserver
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable
from multiprocessing.process import BaseProcess
from typing import Any

from tiecast.streams.process import collect_garbage_rarely, log_to_stderr

_processes = multiprocessing.get_context("forkserver")
_LONGEST_REST = 30
_HEALTHY_SECONDS = 60


def preload(stages: Iterable[str]) -> None:
    """Begin one import of the numerical libraries, which serves every stage and every restart."""
    modules = [f"tiecast.streams.{stage}.stage" for stage in stages]
    _processes.set_forkserver_preload([__name__, f"{__package__}.preloaded", *modules])
    multiprocessing.forkserver.ensure_running()


def fork(name: str, target: Callable[..., None], *arguments: Any) -> BaseProcess:
    process = _processes.Process(target=_run, args=(target, *arguments), name=name)
    process.start()
    return process


class Backoff:
    """The rest before a crashed process starts again. It doubles until one has lasted a minute."""

    def __init__(self) -> None:
        self.crashes = 0
        self._seconds = self._until = 0.0

    def note_crash(self) -> None:
        now = time.monotonic()
        has_lasted = now > self._until + _HEALTHY_SECONDS
        self._seconds = 1 if has_lasted else min(max(1, 2 * self._seconds), _LONGEST_REST)
        self._until = now + self._seconds
        self.crashes += 1

    def seconds_left(self) -> float:
        return max(0, self._until - time.monotonic())


def _run(target: Callable[..., None], *arguments: Any) -> None:
    # These may reach the whole group of processes, and are the worker's to handle.
    for ending in signal.SIGINT, signal.SIGTERM:
        signal.signal(ending, signal.SIG_IGN)
    threading.Thread(target=_end_with_worker, daemon=True).start()
    log_to_stderr()
    collect_garbage_rarely()
    gc.freeze()  # keeps the pages that the children share from being copied
    target(*arguments)


def _end_with_worker() -> None:
    worker = multiprocessing.parent_process()
    assert worker is not None
    worker.join()
    os._exit(1)
