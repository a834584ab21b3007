"""Ingests a replay's chunks several at a time, and commits them in order."""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import (
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from copy import copy

from tiecast.state.redis.store import Store
from tiecast.streams.identity import Identities
from tiecast.streams.importers.event_files import CHUNK_EVENTS, Chunk
from tiecast.streams.ingest.stage import Fetch, Ingest, Outcome

# A third of a chunk's time must wait for its turn, so more would only queue.
_PROCESSES = 3
_THREADS = 2  # one runs Python while the other waits for Redis or a compiled loop
_FAILED = -1
_worker = threading.local()


class _Turns:
    """Lets chunk n read and write once chunk n - 1 has committed, and none after a failure."""

    def __init__(self, *, across_processes: bool) -> None:
        context = multiprocessing.get_context("fork" if across_processes else None)
        self._changed = context.Condition() if across_processes else threading.Condition()
        self._next = context.RawValue("q", 0) if across_processes else ctypes.c_int64(0)

    def wait(self, number: int) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._next.value in (number, _FAILED))
            if self._next.value == _FAILED:
                raise CancelledError("an earlier chunk failed")

    def pass_on(self, number: int) -> None:
        with self._changed:
            self._next.value = number
            self._changed.notify_all()


class Pipeline:
    """With `fork`, on Linux, the chunks go to child processes, which Python's lock cannot slow."""

    def __init__(self, store: Store, identities: Identities, *, fork: bool) -> None:
        fork = fork and sys.platform == "linux"
        start = store, identities, _Turns(across_processes=fork)
        self._size = _PROCESSES if fork else _THREADS
        self._pool: Executor
        if fork:
            Ingest(store, identities).rehearse()  # loads the compiled loops once, for all
            context = multiprocessing.get_context("fork")
            self._pool = ProcessPoolExecutor(self._size, context, _start_process, start)
        else:
            self._pool = ThreadPoolExecutor(self._size, "ingest", _start_thread, start)
        self._running: deque[Future[Outcome]] = deque()
        self._count = 0

    def add(self, chunk: Chunk) -> Outcome | None:
        """Start on a chunk. If enough are under way, wait for the oldest and return its outcome."""
        self._running.append(self._pool.submit(_apply, self._count, chunk))
        self._count += 1
        return self._running.popleft().result() if len(self._running) > self._size else None

    def drain(self) -> Iterator[Outcome]:
        while self._running:
            yield self._running.popleft().result()

    def close(self) -> None:
        """Wait for the chunks that were added."""
        self._pool.shutdown()


def _start_thread(store: Store, identities: Identities, turns: _Turns) -> None:
    _worker.ingest, _worker.turns = Ingest(store, copy(identities), CHUNK_EVENTS), turns


def _start_process(store: Store, identities: Identities, turns: _Turns) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _start_thread(store, identities, turns)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _apply(number: int, chunk: Chunk) -> Outcome:
    ingest: Ingest = _worker.ingest
    turns: _Turns = _worker.turns
    following = _FAILED
    try:
        outcome = ingest.apply([Fetch(*chunk)], lambda: turns.wait(number))
        following = number + 1
        return outcome
    finally:
        turns.wait(number)
        turns.pass_on(following)
