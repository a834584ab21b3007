"""`topic_quality` at the paper's number of topics. tomotopy's side takes minutes."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure
from benchmarks.topic_quality import compare


def run(data: Path) -> Iterator[Figure]:
    yield from compare(data, 1_200, sweeps=100)
