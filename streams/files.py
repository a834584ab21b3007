"""Event files, and everything that can be imported, as chunks of payloads for the stages."""

import codecs
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from tiecast.errors import InputError
from tiecast.streams.events import MAX_EVENT_BYTES
from tiecast.streams.importers.blocks import STANDARD_INPUT, read_blocks, split_blocks

CHUNK_EVENTS = 8_000
CHUNK_BYTES = 16 << 20


class Chunk(NamedTuple):
    """Consecutive events of one file. A place is a line, or the number of a message or bookmark."""

    source: str
    places: Sequence[int]
    payloads: list[bytes]


def read_files(
    paths: Iterable[str | Path],
    *,
    user: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Iterator[Chunk]:
    """Read the files in order. Payloads are not validated: that is the decoder's job."""
    files = [Path(path) for path in paths]
    for path in files:
        if path != STANDARD_INPUT and not path.exists():
            raise InputError(f"cannot read {path}: no such file")
    total = sum(path.stat().st_size for path in files if path != STANDARD_INPUT)
    done = 0

    def on_read(size: int) -> None:
        nonlocal done
        done += size

    for path in files:
        for chunk in _chunks(str(path), _lines(read_blocks(path, on_read))):
            yield chunk
            if on_progress:
                on_progress(done, max(total, done))


def _lines(blocks: Iterable[bytes]) -> Iterator[tuple[Sequence[int], list[bytes]]]:
    first = 1
    for lines in split_blocks(blocks, b"\n", MAX_EVENT_BYTES):
        if first == 1:
            lines[0] = lines[0].removeprefix(codecs.BOM_UTF8)
        places = [place for place, line in enumerate(lines, first) if line and not line.isspace()]
        yield places, [lines[place - first] for place in places]
        first += len(lines)


def _chunks(source: str, runs: Iterable[tuple[Sequence[int], list[bytes]]]) -> Iterator[Chunk]:
    places: list[int] = []
    payloads: list[bytes] = []
    size = 0
    try:
        for more_places, more_payloads in runs:
            places += more_places
            payloads += more_payloads
            size += sum(map(len, more_payloads))
            while len(payloads) >= CHUNK_EVENTS or size >= CHUNK_BYTES:
                sizes = list(accumulate(map(len, payloads[:CHUNK_EVENTS])))
                cut = min(bisect_left(sizes, CHUNK_BYTES) + 1, len(sizes))
                yield Chunk(source, places[:cut], payloads[:cut])
                del places[:cut], payloads[:cut]
                size -= sizes[cut - 1]
    except InputError:
        if payloads:
            yield Chunk(source, places, payloads)
        raise
    if payloads:
        yield Chunk(source, places, payloads)
