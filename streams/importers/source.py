"""One file on its way to becoming events."""

import re
import time
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import chardetng_py
import msgspec
import webencodings

from tiecast.errors import InputError, InvalidEventError
from tiecast.streams.events import decode
from tiecast.streams.importers.blocks import STANDARD_INPUT, split_blocks
from tiecast.streams.importers.folder_history import FolderHistory
from tiecast.streams.importers.summary import ImportSummary
from tiecast.streams.importers.times import DateOrder, written_time

Shape = TypeVar("Shape")
Fields = dict[str, Any]
Records = Iterator[tuple[int, Fields]]  # each event with its line, or its number in the file

MAX_TEXT_LENGTH = 500_000
MAX_LINE_BYTES = 16 << 20
MAX_WHOLE_FILE_BYTES = 256 << 20

FOLDER_NAMES = {
    kind: frozenset(names)
    for kind, names in tomllib.loads(
        files(__package__).joinpath("folder_names.toml").read_text("utf-8")
    ).items()
}

ENCODING_SAMPLE_BYTES = 4 << 20
_PIECE = re.compile(r".{1,300}\S{0,100}", re.DOTALL)
# "us-ascii" is only the default: scripts and list archives send anything under it.
_CHARSET = re.compile(rb"""charset ?= ?["']?(?!us-ascii)([\w:.-]{1,40})""", re.IGNORECASE)


class UnusableFileError(InputError):
    """Why a whole file gives no events. The caller adds the file's name."""


@dataclass(frozen=True)
class ImportOptions:
    """What the files cannot say."""

    user: str | None = None  # the owner of bookmarks and documents
    public: bool = False
    date_order: DateOrder | None = None


@dataclass
class Source:
    path: Path
    blocks: Iterator[bytes]
    options: ImportOptions
    summary: ImportSummary
    folder: Path | None = None  # the one that was named, if the file was found in it
    history: FolderHistory | None = None

    def at(self, place: int) -> str:
        return f"{self.path}:{place}"

    def is_valid(self, place: int, payload: bytes) -> bool:
        """Count an event, or its fault."""
        try:
            self.summary.events[str(decode(payload).__struct_config__.tag)] += 1
        except InvalidEventError as error:
            self.summary.fault(self.at(place), str(error))
            return False
        return True

    def owner(self) -> str:
        if not self.options.user:
            raise UnusableFileError("it does not say whose it is; name the owner with --user")
        return self.options.user

    @cached_property
    def modified(self) -> int:
        now = time.time()
        return int(now if self.path == STANDARD_INPUT else min(self.path.stat().st_mtime, now))

    def time(self, place: int, text: str) -> float:
        """Raises InvalidEventError for a date with no meaning, or with two."""
        return written_time(text, self.options.date_order) if text else self.undated(place)

    def visibility(self, place: int) -> Fields:
        """Of a bookmark or document that is marked neither shared nor private."""
        if self.options.public:
            return {"public": True}
        remark = "personal: they shape their owner's interests, and are listed to nobody"
        self.summary.note(self.at(place), remark, "to share them, add --public")
        return {"public": False, "personal": True}

    def undated(self, place: int) -> int:
        self.summary.note(self.at(place), "without a date, given the file's modification time")
        return self.modified

    def shortened(self, place: int, text: str) -> str:
        if len(text) > MAX_TEXT_LENGTH:
            self.summary.note(self.at(place), f"with text cut at {MAX_TEXT_LENGTH:,} characters")
        return text[:MAX_TEXT_LENGTH].strip()

    def head(self, limit: int) -> bytes:
        """The first `limit` bytes."""
        content = bytearray()
        for block in self.blocks:
            content += block
            if len(content) >= limit:
                break
        return bytes(content[:limit])

    def whole(self) -> bytes:
        content = self.head(MAX_WHOLE_FILE_BYTES + 1)
        if len(content) > MAX_WHOLE_FILE_BYTES:
            raise UnusableFileError(f"it is larger than {MAX_WHOLE_FILE_BYTES >> 20} MB")
        return content

    def text(self) -> str:
        self.blocks = iter([self.whole()])
        return "".join(self.passages(MAX_WHOLE_FILE_BYTES))

    def json(self, shape: type[Shape], what: str) -> Shape:
        try:
            return msgspec.json.decode(self.text(), type=shape)
        except (msgspec.DecodeError, RecursionError) as error:
            raise UnusableFileError(f"it is not {what} ({error})") from None

    def peek(self, size: int) -> bytes:
        """At least the first `size` bytes, if there are so many. They stay to be read."""
        first = b""
        for block in self.blocks:
            first += block
            if len(first) >= size:
                break
        self.blocks = chain([first], self.blocks)
        return first

    def passages(self, longest_line: int = MAX_LINE_BYTES) -> Iterator[str]:
        """The text, many whole lines at a time, each ending in one line feed."""
        sample = self.peek(ENCODING_SAMPLE_BYTES)
        if len(sample) >= ENCODING_SAMPLE_BYTES:
            # The sample must not end within a character.
            sample = sample[:ENCODING_SAMPLE_BYTES].rstrip(bytes(range(128, 256)))
        texts, encoding = webencodings.iter_decode(self.blocks, encoding_of(sample), "strict")
        if not encoding.name.startswith("utf-"):
            self.summary.note(
                str(self.path), f"read as {encoding.name}", "if letters are wrong, save as UTF-8"
            )
        for lines in split_blocks(map(str.encode, texts), b"\n", longest_line):
            if max(map(len, lines)) > longest_line:
                raise UnusableFileError(f"a line is longer than {longest_line >> 20} MB")
            text = b"\n".join(lines).decode() + "\n"
            yield composed(text).replace("\r\n", "\n").replace("\r", "\n")


def composed(text: str) -> str:
    """NFC, a short piece at a time: its cost grows with the square of a run of accents."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize("NFC", piece) for piece in _PIECE.findall(text))


def encoding_of(content: bytes, label: bytes = b"") -> webencodings.Encoding:
    """Firefox's guess. A `charset=` in the label decides among encodings other than UTF-8."""
    guess = chardetng_py.detect(content, allow_utf8=True).replace("cp874", "windows-874")
    declared = _CHARSET.search(label) if guess != "UTF-8" else None
    return (declared and webencodings.lookup(declared[1].decode())) or webencodings.lookup(guess)


def decoded(content: bytes, label: bytes = b"") -> str:
    """
    >>> decoded("Prüfung läuft".encode("cp1252")), decoded(b"\\xe7\\xc1\\xda", b"charset=koi8-r")
    ('Prüfung läuft', 'Газ')
    """
    if content.isascii() and b"\x1b" not in content:  # for speed; ISO 2022 is ASCII with escapes
        return content.decode()
    text: str = webencodings.decode(content, encoding_of(content, label))[0]
    return text


def filled(**fields: Any) -> Fields:
    """
    >>> filled(title="", tags=[], text=None, public=False)
    {'public': False}
    """
    return {name: value for name, value in fields.items() if value or value is False}


def tidy(text: str) -> str:
    """One plain space for each run of any kind."""
    return " ".join(text.split())
