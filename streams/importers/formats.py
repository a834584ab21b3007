"""Which files a folder holds, and which reader each one needs."""

import codecs
import os
import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from tiecast.streams.events import MAX_EVENT_BYTES
from tiecast.streams.importers import documents
from tiecast.streams.importers.blocks import STANDARD_INPUT, format_suffix
from tiecast.streams.importers.bookmarks import read_bookmark_html, read_pinboard
from tiecast.streams.importers.mail import ENVELOPE, MailReader
from tiecast.streams.importers.source import Records, Source, UnusableFileError
from tiecast.streams.importers.summary import ImportSummary
from tiecast.streams.importers.tables import read_table

Reader = Callable[[Source], Records]

_OPENING_BYTES = 2_048
_EVENT_SUFFIXES = (".jsonl", ".ndjson")
_EVENT = re.compile(rb'^\{.*"type" ?: ?"(?:email|chat|bookmark|file|tie|profile|forget)"', re.M)
_MAILDIR_NAME = re.compile(r"\d{9,}[._]|.*[:;!]2,")
_MAIL_HEADER = re.compile(
    rb"(?:Received|Return-Path|Delivered-To|Message-ID|MIME-Version|From): ", re.I
)
_UNKNOWN = (
    "it is not JSON Lines, mail, a bookmark export, CSV, or a text, HTML, PDF or Word document"
)
_ADVICE = {
    (".xlsx", ".xls", ".ods", ".numbers"): "it is a workbook; save the sheet as CSV UTF-8",
    (".zip", ".tar", ".tgz", ".7z", ".bz2", ".zst"): "it is an archive; unpack it first",
    (".pst", ".ost", ".olm", ".msg"): "it is Outlook's own format; convert it to mbox or .eml",
    (".doc", ".odt", ".rtf"): "it is an unsupported document; save it as .docx or PDF",
}


def files_under(folder: Path, summary: ImportSummary) -> Iterator[Path]:
    """Every file in name order, but for hidden ones and a Maildir's unfinished deliveries."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        summary.fault(str(folder), error.strerror or "cannot be listed")
        return
    maildir = (folder / "cur").is_dir()
    for entry in entries:
        path = Path(entry.path)
        if entry.is_symlink():
            summary.skip(entry.path, "a symbolic link")
        elif entry.name.startswith(".") and not (path / "cur").is_dir():  # as .Sent is in a Maildir
            summary.skip(entry.path, "hidden")
        elif entry.is_file():
            yield path
        elif entry.is_dir() and not (maildir and entry.name == "tmp"):
            yield from files_under(path, summary)


def choose_reader(source: Source, mail: MailReader) -> Reader | None:
    """None for JSON Lines, which need no reader. Also drops a byte-order mark from the source."""
    first = b""
    for block in source.blocks:
        first += block
        if len(first) >= _OPENING_BYTES or first.endswith(
            (b"}\n", b"}\r\n")
        ):  # a pipe may have no more for now
            break
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UnusableFileError("it is UTF-16; save it as UTF-8")
    first = first.removeprefix(codecs.BOM_UTF8)
    source.blocks = chain([first], source.blocks)
    reader = _reader_of(source.path, first, mail)
    if reader in (None, mail.mbox, mail.message) and b"\n" not in first and b"\r" in first.strip():
        raise UnusableFileError("its lines end in CR alone; save it with LF or CRLF line ends")
    if reader in (read_bookmark_html, read_pinboard, documents.read_document):
        source.owner()
    return reader


def _reader_of(path: Path, first: bytes, mail: MailReader) -> Reader | None:
    suffix, opening = format_suffix(path), first[:_OPENING_BYTES].lstrip()
    if suffix in (".csv", ".tsv"):
        return read_table
    if suffix == ".eml" or (path.parent.name in ("cur", "new") and _MAILDIR_NAME.match(path.name)):
        return mail.message
    if suffix in (".mbox", ".mbx") or (opening[:5] == b"From " and ENVELOPE.match(opening, 5)):
        return mail.mbox
    if opening.startswith(b"<") and b"netscape-bookmark-file" in opening.lower():
        return read_bookmark_html
    if _EVENT.match(opening) or (
        suffix in _EVENT_SUFFIXES and opening.split(None, 1)[:1] != [b"["]
    ):
        return None
    if suffix in documents.READERS:
        return documents.read_document
    if opening.startswith(b"["):
        return read_pinboard
    if b'"roots"' in opening or b'"root________"' in opening:
        raise UnusableFileError(
            "it is a browser's own bookmark store; export the bookmarks as HTML"
        )
    if _MAIL_HEADER.match(opening):
        return mail.message
    if path == STANDARD_INPUT or not opening or _EVENT.search(first, 0, MAX_EVENT_BYTES):
        return None
    raise UnusableFileError(
        next((advice for suffixes, advice in _ADVICE.items() if suffix in suffixes), _UNKNOWN)
    )
