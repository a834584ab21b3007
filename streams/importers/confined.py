"""Runs a parser in a child process, under limits on memory and time.

A PDF, a zip archive or a calendar of a few kilobytes can unfold into gigabytes, inside native code
that no check of ours could stop.
"""

import atexit
import os
import pickle
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from tiecast.streams.importers.source import UnusableFileError

Result = TypeVar("Result")

BASE_BYTES, BYTES_PER_BYTE = 400 << 20, 40
BASE_SECONDS, SECONDS_PER_MB = 20, 5
_TOO_COSTLY = "it unfolds into far more than a file of its size should, in memory or time"


def parse_confined(
    parse: Callable[..., Result], content: bytes, *arguments: Any, damaged: str
) -> Result:
    """Call a module's function. UnusableFileError says `damaged` for whatever it raises."""
    memory = BASE_BYTES + BYTES_PER_BYTE * len(content)
    seconds = BASE_SECONDS + SECONDS_PER_MB * (len(content) >> 20)
    child = _child()
    assert child.stdin and child.stdout  # noqa: PT018
    try:
        pickle.dump((parse, content, arguments, damaged, memory, seconds), child.stdin)
        child.stdin.flush()
        result: Result
        cause, result = pickle.load(child.stdout)
    except (EOFError, OSError, pickle.UnpicklingError):
        cause = _TOO_COSTLY
    if cause == _TOO_COSTLY:
        _stop(child)
    if cause:
        raise UnusableFileError(cause)
    return result


@cache
def _child() -> "subprocess.Popen[bytes]":
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread would reserve memory
    )
    atexit.register(_stop, child)
    return child


def _stop(child: "subprocess.Popen[bytes]") -> None:
    _child.cache_clear()
    with suppress(OSError), child:
        child.kill()


def _serve() -> None:
    _limit(resource.RLIMIT_CORE, 0)
    while True:
        _limit(resource.RLIMIT_DATA, None)
        parse, content, arguments, damaged, memory, seconds = pickle.load(sys.stdin.buffer)
        _limit(resource.RLIMIT_DATA, memory)
        _limit(resource.RLIMIT_CPU, int(time.process_time()) + seconds)
        answer: tuple[str, Any]
        try:
            answer = "", parse(content, *arguments)
        except MemoryError:
            answer = _TOO_COSTLY, None
        except (
            BaseException
        ):  # parsers raise anything at damage, and Rust's panics are no Exception
            answer = damaged, None
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.flush()


def _limit(kind: int, value: int | None) -> None:
    hard = resource.getrlimit(kind)[1]
    with suppress(ValueError, OSError):  # the system's own limit is lower
        resource.setrlimit(kind, (hard if value is None else value, hard))


if __name__ == "__main__":
    _serve()
