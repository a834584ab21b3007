"""Event files, and everything that can be imported, as chunks of payloads for the stages."""

import logging
import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from tiecast.errors import InputError
from tiecast.streams.events import MAX_EVENT_BYTES, encode, ignored_fields
from tiecast.streams.importers.blocks import STANDARD_INPUT, read_blocks, split_blocks
from tiecast.streams.importers.folder_history import FolderHistory
from tiecast.streams.importers.formats import Readers, files_under, mail_splitter, opening_of
from tiecast.streams.importers.mailboxes import RawMessage
from tiecast.streams.importers.source import ImportOptions, Records, Source, UnusableFileError
from tiecast.streams.importers.summary import ImportSummary
from tiecast.streams.importers.times import DateOrder

CHUNK_EVENTS = 8_000
CHUNK_BYTES = 16 << 20

_MAX_REMARKS = 50
_MIXED_ENCODINGS = "it is not in one encoding throughout; save it as UTF-8"
_logger = logging.getLogger(__name__)


class Chunk(NamedTuple):
    """Consecutive events of one file or folder. A place is a line, or the number of a record."""

    source: str
    places: Sequence[int]
    payloads: list[bytes]


def read_files(
    paths: Iterable[str | Path],
    *,
    user: str | None = None,
    public: bool = False,
    date_order: DateOrder | None = None,
    remember: bool = False,
    on_progress: Callable[[int, int], None] | None = None,
    summary: ImportSummary | None = None,
    output: os.stat_result | None = None,
) -> Iterator[Chunk]:
    """Read files and folders in order. `user` owns the bookmarks and documents among them.

    With `remember`, a folder's documents are noted on disk, and those that an earlier reading
    noted and that are gone now are withdrawn.

    Lines of event files pass unchecked, for the stages to reject, unless there is a `summary` to
    fill. InputError comes before any event for a missing file or an unusable opening, where it is
    met for later damage, and at the end for single records, which are logged with their places.
    The file that the caller writes to, `output`, is never read: that would not end.
    """
    options = ImportOptions(user, public, date_order)
    reading = _Reading(options, summary or ImportSummary(), check_lines=summary is not None)
    listed = [(path, reading.files(path, output)) for path in map(Path, paths)]
    total = sum(f.stat().st_size for _, files in listed for f in files if f != STANDARD_INPUT)
    for path, _ in listed[1:]:
        reading.check(path)
    for path, files in listed:
        pieces = reading.pieces(path, files, remember=remember)
        # A pipe of lines may pause, and only the stages need chunks that never vary.
        prompt = path == STANDARD_INPUT and summary is not None
        for chunk in (one for one in pieces if one.payloads) if prompt else _regrouped(pieces):
            yield chunk
            if on_progress:
                on_progress(reading.done, max(total, reading.done))
    if summary is None:
        for remark in reading.summary.remarks():
            _logger.warning("%s", remark)
    reading.summary.raise_for_faults()


class _Reading:
    def __init__(
        self, options: ImportOptions, summary: ImportSummary, *, check_lines: bool
    ) -> None:
        self.summary, self.done = summary, 0
        self._options, self._check_lines = options, check_lines
        self._all_files: list[Path] = []
        self._readers = Readers(self._all_mail)
        self._ignored: set[str] = set()

    def files(self, path: Path, output: os.stat_result | None) -> list[Path]:
        def is_output(file: Path) -> bool:
            return output is not None and os.path.samestat(file.stat(), output)

        if path == STANDARD_INPUT:
            return [path]
        if not path.exists():
            raise InputError(f"cannot read {path}: no such file")
        if is_output(path):
            raise InputError(f"{path} is both input and output; write to another file")
        files = [path]
        if path.is_dir():
            files = [file for file in files_under(path, self.summary) if not is_output(file)]
        self._all_files += files
        return files

    def check(self, path: Path) -> None:
        """Refuse a file by its opening, before the files ahead of it take their time."""
        if path != STANDARD_INPUT and path.is_file():
            try:
                Readers().records(self._unreported(path))
            except (UnusableFileError, UnicodeDecodeError) as error:
                raise InputError(f"cannot read {path}: {_reason(error)}") from None

    def pieces(self, path: Path, files: list[Path], *, remember: bool) -> Iterator[Chunk]:
        """Chunks of any size. In a folder, a file that is of no use is skipped."""
        folder, found = path if files != [path] else None, False
        user = self._options.user
        history = FolderHistory(folder, user, files) if remember and folder and user else None
        for file in files:
            blocks, begun = read_blocks(file, self._advance), False
            source = Source(file, blocks, self._options, self.summary, folder, history)
            try:
                if (records := self._readers.records(source)) is not None:
                    pieces = _regrouped(self._imported(str(path), source, records))
                else:
                    pieces, found = self._lines(source), True
                for piece in pieces:
                    found = begun = True
                    yield piece
            except (UnusableFileError, UnicodeDecodeError) as error:
                if not folder:
                    raise InputError(f"cannot read {file}: {_reason(error)}") from None
                (self.summary.fault if begun else self.summary.skip)(str(file), _reason(error))
            except InputError as error:
                if not folder:
                    raise
                self.summary.fault(str(path), str(error))
        for event in history.withdrawals() if history else ():
            self.summary.events["file"] += 1
            self.summary.note(event["file"], "withdrawn, since they have left the folder")
            found = True
            yield Chunk(str(path), [1], [encode(event)])
        if not found:
            self.summary.raise_for_faults()
            remarks = self.summary.remarks()[:3]
            raise InputError("; ".join([f"found no events in {path}", *remarks]))

    def _unreported(self, file: Path) -> Source:
        return Source(file, read_blocks(file), self._options, ImportSummary())

    def _all_mail(self) -> Iterator[RawMessage]:
        """Of the files that can be read twice. The second reading reports any damage."""
        for source in map(self._unreported, filter(Path.is_file, self._all_files)):
            with suppress(InputError):
                if split := mail_splitter(source.path, opening_of(source)):
                    yield from split(source)

    def _advance(self, size: int) -> None:
        self.done += size

    def _imported(self, name: str, source: Source, records: Records) -> Iterator[Chunk]:
        for place, event in records:
            if source.is_valid(place, payload := encode(event)):
                yield Chunk(name, [place], [payload])

    def _lines(self, source: Source) -> Iterator[Chunk]:
        first = 1
        for lines in split_blocks(source.blocks, b"\n", MAX_EVENT_BYTES):
            places = [n for n, line in enumerate(lines, first) if line and not line.isspace()]
            if self._check_lines:
                places = [n for n in places if source.is_valid(n, lines[n - first])]
                self._note_ignored_fields(source, ((n, lines[n - first]) for n in places))
            yield Chunk(str(source.path), places, [lines[n - first] for n in places])
            first += len(lines)

    def _note_ignored_fields(self, source: Source, lines: Iterable[tuple[int, bytes]]) -> None:
        for place, line in lines:
            for field in ignored_fields(line):
                if field in self._ignored or len(self._ignored) < _MAX_REMARKS:
                    self._ignored.add(field)
                    self.summary.note(source.at(place), f"with the unknown field {field[:40]!r}")


def _reason(error: UnusableFileError | UnicodeDecodeError) -> str:
    return _MIXED_ENCODINGS if isinstance(error, UnicodeDecodeError) else str(error)


def _regrouped(pieces: Iterable[Chunk]) -> Iterator[Chunk]:
    """Cut by count and size alone, so that compression and pipes do not change the batches."""
    source, size = "", 0
    places: list[int] = []
    payloads: list[bytes] = []
    try:
        for piece in pieces:
            if piece.source != source and payloads:
                yield Chunk(source, places, payloads)
                places, payloads, size = [], [], 0
            source = piece.source
            places += piece.places
            payloads += piece.payloads
            size += sum(map(len, piece.payloads))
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
