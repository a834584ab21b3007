"""What the benchmarks share: figures, a stopwatch, and finding the data."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = ""

    def __str__(self) -> str:
        number = f"{self.value:,.0f}" if abs(self.value) >= 1000 else f"{self.value:.4g}"
        return f"{self.name}: {number} {self.unit}".rstrip()


class Stopwatch:
    """Wall and CPU seconds of a block. CPU includes the child processes that ended within it."""

    wall = cpu = 0.0

    def __enter__(self) -> Self:
        self._started = time.perf_counter(), _cpu_seconds()
        return self

    def __exit__(self, *_: object) -> None:
        self.wall = time.perf_counter() - self._started[0]
        self.cpu = _cpu_seconds() - self._started[1]


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def option(name: str, default: str) -> str:
    """The environment variable BENCHMARK_<name>."""
    return os.environ.get(f"BENCHMARK_{name}", default)


def event_file(data: Path, name: str) -> Path:
    """`name`.jsonl in the data folder, or failing that its .xz."""
    for path in (data / f"{name}.jsonl", data / f"{name}.jsonl.xz"):
        if path.exists():
            return path
    raise SystemExit(f"{data} has no {name}.jsonl or {name}.jsonl.xz")
