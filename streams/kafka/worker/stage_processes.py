"""The follower stages that a worker owns, each in a process of its own."""

import contextlib
import logging
import os
import signal
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from multiprocessing.process import BaseProcess

import redis

from tiecast.errors import DeposedError, StoreError, TiecastError
from tiecast.state.progress import PARTS
from tiecast.state.redis.connection import is_transient
from tiecast.state.redis.store import Store
from tiecast.streams.follower import follower_class
from tiecast.streams.kafka.worker.forking import Backoff, fork
from tiecast.streams.kafka.worker.pacing import Pacer

_log = logging.getLogger(__name__)

_DRAIN_SECONDS = 5
# The parts of each stage.
Owned = Mapping[str, list[int]]


class StageProcesses:
    """Starts and stops them. A stage that has ended is started again only by `keep`.

    So a deposed stage cannot take itself back before Kafka has confirmed who owns it.
    """

    def __init__(self) -> None:
        self.running: dict[str, BaseProcess] = {}
        self.backoffs: dict[str, Backoff] = defaultdict(Backoff)
        self._parts: dict[str, list[int]] = {}

    def due(self, owned: Owned) -> list[str]:
        """The owned stages that are not running and may be started now."""
        for stage, process in list(self.running.items()):
            if not process.is_alive():
                self._reap(stage)
                if process.exitcode:
                    self.backoffs[stage].note_crash()
                    _log.warning("%s ended with status %s; restarting", stage, process.exitcode)
        stopped = [stage for stage in owned if stage not in self.running]
        return [stage for stage in stopped if not self.backoffs[stage].seconds_left()]

    def keep(self, owned: Owned, store: Store) -> None:
        """Run these and no others."""
        for stage in list(self.running):
            if self._parts[stage] != owned.get(stage):
                self._reap(stage)
                _log.info("%s has moved, in whole or in part", stage)
        for stage in self.due(owned):
            self._parts[stage], place = owned[stage], (store.url, store.keys.namespace)
            self.running[stage] = fork(stage, _follow, stage, owned[stage], *place)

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


def _follow(stage: str, parts: list[int], url: str, namespace: str) -> None:
    draining = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: draining.set())
    os.nice(1 if stage == "propagate" else 6)  # profiles are what readers wait for
    try:
        store = Store.open(url, namespace)
        share = {"parts": parts} if stage in PARTS else {}
        follower = follower_class(stage)(store, live=True, **share)
        pacer = Pacer(store, draining.wait)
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
    except StoreError as error:
        _log.warning("%s waits for the store: %s", stage, error)
        time.sleep(1)
    except TiecastError as error:
        _log.error("%s has stopped: %s", stage, error)
        sys.exit(1)
    except redis.RedisError as error:
        if not is_transient(error):
            raise
        _log.warning("%s waits for Redis: %s", stage, error)
        time.sleep(1)
