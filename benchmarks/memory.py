"""The most memory that some processes held together."""

import contextlib
import threading
from typing import Self

import psutil


class PeakMemory:
    """Samples the proportional set size of this process's descendants, Redis among them."""

    gigabytes = 0.0

    def __enter__(self) -> Self:
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._done.wait(2):
            total = 0
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if process.name() != "java":  # the broker is not part of the budget
                        total += process.memory_full_info().pss
            self.gigabytes = max(self.gigabytes, total / 1e9)
