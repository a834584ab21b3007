"""Ingest in a child process, and the worker's end of the pipe to it."""

import multiprocessing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING, Any

import redis

from tiecast.errors import TiecastError
from tiecast.streams.kafka.worker.forking import Backoff, fork

if TYPE_CHECKING:
    from tiecast.settings import Settings

# The fields of ingest's Fetch. Importing that would load the numerical libraries in the worker.
Fetched = tuple[str, Sequence[int], Sequence[bytes], int]


class IngestEndedError(Exception):
    """The process crashed or was killed. Each batch is in Redis whole or not at all."""


class IngestProcess:
    """Each call raises what the child raised: a TiecastError or a Redis error."""

    def __init__(self, settings: "Settings") -> None:
        self.backoff = Backoff()
        self._settings = settings
        self._process: BaseProcess | None = None
        self._is_busy = False

    def open(self) -> None:
        """Open the store, making it if need be. Starts the process if it is not running."""
        with suppress(TiecastError, redis.RedisError):
            self.wait()  # a batch from before the fault, which is fetched again if it failed
        if self._process is None:
            self._pipe, theirs = multiprocessing.Pipe()
            with theirs:
                self._process = fork("ingest", _serve, theirs)
        self._call("open", self._settings)

    def adopt_blocks(self, blocks: Mapping[bytes, bytes]) -> None:
        self._call("adopt_blocks", blocks)

    def claim(self, sources: list[str]) -> dict[str, int | None]:
        offsets: dict[str, int | None] = self._call("claim", sources)
        return offsets

    def begin_applying(self, fetches: list[Fetched]) -> None:
        """Returns at once, so that the next fetch can be decoded meanwhile. Then `wait`."""
        self._send("apply", fetches)

    def wait(self) -> Any:
        """For the call in hand, if there is one."""
        if not self._is_busy:
            return None
        self._is_busy = False
        try:
            answer = self._pipe.recv()
        except (EOFError, OSError):
            raise self._ended() from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        if self._process is not None:
            self._pipe.close()
            self._process.kill()
            self._process.join()
        self._process, self._is_busy = None, False

    def _call(self, method: str, argument: object) -> Any:
        self._send(method, argument)
        return self.wait()

    def _send(self, method: str, argument: object) -> None:
        self.wait()
        try:
            self._pipe.send((method, argument))
        except OSError:
            raise self._ended() from None
        self._is_busy = True

    def _ended(self) -> IngestEndedError:
        assert self._process is not None
        self._process.join(5)
        status = self._process.exitcode
        self.close()
        self.backoff.note_crash()
        return IngestEndedError(f"ingest ended with status {status}; restarting")


class _Served:
    """The child's side of each call."""

    def open(self, settings: "Settings") -> None:
        from tiecast.streams.ingest.stage import Ingest

        self._store = settings.open_store(write=True)
        self._identities = settings.identities(self._store)
        self._ingest = Ingest(self._store, self._identities)

    def adopt_blocks(self, blocks: Mapping[bytes, bytes]) -> None:
        from tiecast.streams.ingest.erase import adopt_blocks

        adopt_blocks(self._store, self._identities, blocks)

    def claim(self, sources: list[str]) -> dict[str, int | None]:
        return self._ingest.claim(sources)

    def apply(self, fetches: list[Fetched]) -> None:
        from tiecast.streams.ingest.stage import Fetch

        self._ingest.apply(map(Fetch._make, fetches))


def _serve(pipe: Connection) -> None:
    served = _Served()
    while True:
        try:
            method, argument = pipe.recv()
        except EOFError:
            return
        try:
            answer = getattr(served, method)(argument)
        except (TiecastError, redis.RedisError) as error:
            answer = error
        pipe.send(answer)
