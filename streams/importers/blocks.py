"""A file or standard input as large blocks of bytes, decompressed ahead of the reader."""

import lzma
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from tiecast.errors import InputError

STANDARD_INPUT = Path("-")
BLOCK_BYTES = 4 << 20

_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    ".gz": partial(zlib.decompressobj, wbits=31),
    ".xz": lzma.LZMADecompressor,
}


def format_suffix(path: Path) -> str:
    """The suffix that names a file's format.

    >>> format_suffix(Path("2026-May.MBOX.gz"))
    '.mbox'
    """
    return (path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path).suffix.lower()


def read_blocks(path: Path, on_read: Callable[[int], None] = lambda size: None) -> Iterator[bytes]:
    """Yield a file's content, and tell `on_read` the bytes that each step took from the disk.

    An archive that is cut short raises InputError after everything that it does hold.
    """
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
            stored = _counted(iter(partial(file.read1, BLOCK_BYTES), b""), on_read)  # type: ignore[union-attr]
            decompressor = _DECOMPRESSORS.get(path.suffix.lower())
            yield from _ahead(_decompress(stored, decompressor)) if decompressor else stored
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except EOFError:
        raise InputError(f"{path} is cut short: the archive ends early; copy it again") from None
    except (lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} is damaged or is not a {path.suffix} file ({error})") from None


def split_blocks(blocks: Iterable[bytes], separator: bytes, limit: int) -> Iterator[list[bytes]]:
    """Yield the records that each block completes, without their separators.

    Of a record longer than `limit`, only one byte more than that is kept.

    >>> list(split_blocks([b"a--b-", b"-toolong", b"still--c"], b"--", limit=3))
    [[b'a'], [b'b'], [b'tool'], [b'c']]
    """
    overlap = len(separator) - 1
    started, tail = bytearray(), b""
    for block in blocks:
        *records, rest = (tail + block).split(separator)
        if records:
            records[0] = (bytes(started) + records[0])[: limit + 1]
            started.clear()
            if len(block) > limit:
                records = [record[: limit + 1] for record in records]
            yield records
        # The last few bytes may be the start of a separator.
        cut = max(len(rest) - overlap, 0)
        started += rest[: min(cut, limit + 1 - len(started))]
        tail = rest[cut:]
    if started or tail:
        yield [(bytes(started) + tail)[: limit + 1]]


def _counted(blocks: Iterator[bytes], on_read: Callable[[int], None]) -> Iterator[bytes]:
    for block in blocks:
        on_read(len(block))
        yield block


def _decompress(stored: Iterator[bytes], start: Callable[[], Any]) -> Iterator[bytes]:
    # gzip.open and lzma.open take 8 kB a call, and wait for the GIL after each one.
    decompressor = None
    for data in stored:
        more = False
        while more or (data := data if decompressor else data.lstrip(b"\0")):
            decompressor = decompressor or start()
            block = decompressor.decompress(data, BLOCK_BYTES)
            if block:
                yield block
            if decompressor.eof:
                data, decompressor, more = decompressor.unused_data, None, False
            else:
                data = getattr(decompressor, "unconsumed_tail", b"")
                more = len(block) == BLOCK_BYTES
    if decompressor:
        raise EOFError


def _ahead(blocks: Iterator[bytes], depth: int = 6) -> Iterator[bytes]:
    pool = ThreadPoolExecutor(1, "decompress")
    try:
        pending = [pool.submit(next, blocks, b"") for _ in range(depth)]
        while block := pending.pop(0).result():
            pending.append(pool.submit(next, blocks, b""))
            yield block
    finally:
        pool.shutdown(cancel_futures=True)
