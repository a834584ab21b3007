"""The follower stages that a worker owns, each in a process of its own.

They are heavy Python and numba. Apart from ingest they use other cores, cannot starve the
heartbeats or each other, and give all their memory back when they move to another worker.
"""

import contextlib
import gc
import logging
import multiprocessing
import multiprocessing.forkserver
import os
import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Collection
from multiprocessing.process import BaseProcess

import redis

from tiecast.errors import DeposedError, TiecastError
from tiecast.state.redis.connection import is_transient
from tiecast.state.redis.store import Store
from tiecast.streams.follower import follower_class
from tiecast.streams.kafka.worker.pacing import Pacer
from tiecast.streams.process import collect_garbage_rarely, log_to_stderr

_log = logging.getLogger(__name__)
_processes = multiprocessing.get_context("forkserver")

_DRAIN_SECONDS = 5
_LONGEST_REST = 30


class StageProcesses:
    """Starts and stops them. A stage that has ended is started again only by `keep`.

    So a deposed stage cannot take itself back before Kafka has confirmed who owns it.
    """

    def __init__(self, stages: Collection[str]) -> None:
        self.running: dict[str, BaseProcess] = {}
        self.crashes: Counter[str] = Counter()
        self._rest_until: dict[str, float] = {}
        if stages:
            # One import of the numerical libraries serves every stage and every restart.
            modules = [f"tiecast.streams.{stage}.stage" for stage in stages]
            _processes.set_forkserver_preload([__name__, *modules])
            multiprocessing.forkserver.ensure_running()

    def due(self, owned: Collection[str]) -> list[str]:
        """The owned stages that are not running and may be started now."""
        for stage, process in list(self.running.items()):
            if not process.is_alive():
                self._reap(stage)
                if process.exitcode:
                    self.crashes[stage] += 1
                    rest = min(2 ** (self.crashes[stage] - 1), _LONGEST_REST)
                    self._rest_until[stage] = time.monotonic() + rest
                    _log.warning("%s ended with status %s; restarting", stage, process.exitcode)
        now = time.monotonic()
        return [s for s in owned if s not in self.running and self._rest_until.get(s, 0) <= now]

    def keep(self, owned: Collection[str], store: Store) -> None:
        """Run these stages and no others."""
        for stage in set(self.running) - set(owned):
            self._reap(stage)
            _log.info("%s has moved to another worker", stage)
        for stage in self.due(owned):
            process = _processes.Process(
                target=_follow, args=(stage, store.url, store.keys.namespace), name=stage
            )
            process.start()
            self.running[stage] = process

    def drain(self) -> None:
        """Let the stages settle, for a few seconds at most, and end them."""
        deadline = time.monotonic() + _DRAIN_SECONDS
        for process in self.running.values():
            process.terminate()
        for stage, process in list(self.running.items()):
            process.join(max(0, deadline - time.monotonic()))
            self._reap(stage)

    def _reap(self, stage: str) -> None:
        """A stage's writes are atomic, so it may be killed at any point."""
        process = self.running.pop(stage)
        process.kill()
        process.join()


def _follow(stage: str, url: str, namespace: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the worker's to handle
    threading.Thread(target=_end_with_worker, daemon=True).start()
    draining = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: draining.set())
    os.nice(1 if stage == "propagate" else 6)  # profiles are what readers wait for
    log_to_stderr()
    collect_garbage_rarely()
    gc.freeze()  # keeps the pages that the stages share from being copied
    try:
        store = Store.open(url, namespace)
        follower, pacer = follower_class(stage)(store, live=True), Pacer(store, draining.wait)
        with contextlib.closing(follower):
            follower.claim()
            _log.info("%s is running", stage)
            while not draining.is_set():
                if follower.step(wait=1):
                    pacer.give_way()
            while follower.step(wait=0):
                pass
    except DeposedError as error:
        _log.info("%s has stopped: %s", stage, error)
    except TiecastError as error:
        _log.error("%s has stopped: %s", stage, error)
        sys.exit(1)
    except redis.RedisError as error:
        if not is_transient(error):
            raise
        _log.warning("%s waits for Redis: %s", stage, error)
        time.sleep(1)


def _end_with_worker() -> None:
    worker = multiprocessing.parent_process()
    assert worker is not None
    worker.join()
    os._exit(1)
