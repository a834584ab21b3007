"""Fuzz one target with atheris: python -m fuzz TARGET FOLDER [libFuzzer's options]

FOLDER keeps the corpus, and any input that crashes or passes a limit.
"""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import atheris

from tiecast.errors import InputError

# Only what is imported here is instrumented. Numba could not compile kernels that were.
with atheris.instrument_imports(include=["tiecast", "dateutil"]):
    import dateutil.parser  # noqa: F401

    import tiecast.models.text.scripts
    import tiecast.streams.importers.event_files  # noqa: F401
    from tiecast.streams.importers import calendars

from fuzz.targets import TARGETS

_LIMITS = ["-max_total_time=600", "-timeout=60", "-rss_limit_mb=1024", "-max_len=8192"]


def _in_this_process(parse: Callable[..., Any], *arguments: Any, damaged: str) -> Any:
    """Stands in for the child process, whose paths the fuzzer could not see."""
    try:
        return parse(*arguments)
    except Exception:
        raise InputError(damaged) from None


def main(name: str, folder: str, *options: str) -> None:
    target, corpus = TARGETS[name], Path(folder) / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed{number}").write_bytes(seed)
    logging.disable()
    calendars.parse_confined = _in_this_process
    target.run(target.seeds()[0])  # compiling kernels is not to count against the time limit
    arguments = [*_LIMITS, f"-artifact_prefix={corpus}-", "-print_final_stats=1", *options]
    atheris.Setup(["fuzz", *arguments, str(corpus)], target.run)
    atheris.Fuzz()


if len(sys.argv) < 3 or sys.argv[1] not in TARGETS:
    sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
main(*sys.argv[1:])
