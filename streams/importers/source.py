"""One file on its way to becoming events."""

import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tiecast.errors import InputError
from tiecast.streams.importers.blocks import STANDARD_INPUT, split_blocks
from tiecast.streams.importers.summary import ImportSummary

Fields = dict[str, Any]
Records = Iterator[tuple[int, Fields]]  # each event with its line, or its number in the file

MAX_TEXT_LENGTH = 500_000
MAX_LINE_BYTES = 16 << 20
MAX_WHOLE_FILE_BYTES = 256 << 20


class UnusableFileError(InputError):
    """Why a whole file gives no events. The caller adds the file's name."""


@dataclass
class Source:
    path: Path
    blocks: Iterator[bytes]
    user: str | None
    summary: ImportSummary

    def at(self, place: int) -> str:
        return f"{self.path}:{place}"

    def owner(self) -> str:
        if not self.user:
            raise UnusableFileError("it does not say whose it is; name the owner with --user")
        return self.user

    @cached_property
    def modified(self) -> int:
        return int(time.time() if self.path == STANDARD_INPUT else self.path.stat().st_mtime)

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

    def passages(self) -> Iterator[str]:
        """UTF-8 text, many whole lines at a time, each ending in one line feed."""
        for lines in split_blocks(self.blocks, b"\n", MAX_LINE_BYTES):
            if max(map(len, lines)) > MAX_LINE_BYTES:
                raise UnusableFileError(f"a line is longer than {MAX_LINE_BYTES >> 20} MB")
            text = unicodedata.normalize("NFC", b"\n".join(lines).decode()) + "\n"
            yield text.replace("\r\n", "\n").replace("\r", "\n")


def filled(**fields: Any) -> Fields:
    """
    >>> filled(title="", tags=[], text=None, public=False)
    {'public': False}
    """
    return {name: value for name, value in fields.items() if value or value is False}


def tidy(text: str) -> str:
    """One plain space for each run of any kind."""
    return " ".join(text.split())
