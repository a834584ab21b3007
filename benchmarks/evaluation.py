"""`tiecast evaluate` on Enron, from start to end."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, Stopwatch, event_file


def run(data: Path) -> Iterator[Figure]:
    files = event_file(data, "enron"), event_file(data, "enron-roles")
    command: list[str | Path] = [sys.executable, "-m", "tiecast", "evaluate", "--json", *files]
    with tempfile.TemporaryDirectory() as folder, Stopwatch() as watch:
        results = json.loads(subprocess.check_output(command, cwd=folder))
    yield Figure("evaluate, wall", watch.wall, "s")
    yield Figure("evaluate, CPU", watch.cpu, "s")
    for method, found in results["implicit"].items():
        yield Figure(f"mean C of {method}", found["mean"])
    for among, found in results["lift_ratio"].items():
        yield Figure(f"diffusion's lift over paper's, against {among}", found["ratio"], "times")
    yield Figure("gain of the best-predicted quarter", 100 * results["gating"]["gain_at_25"], "%")
    yield Figure("calibration error", results["gating"]["calibration_error"])
