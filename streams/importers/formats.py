"""Which files a folder holds, and which reader each one needs."""

import codecs
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from tiecast.streams.events import MAX_EVENT_BYTES
from tiecast.streams.importers import bookmarks, documents, slack, tables
from tiecast.streams.importers.blocks import STANDARD_INPUT, format_suffix
from tiecast.streams.importers.calendars import read_calendar
from tiecast.streams.importers.mail import MailReader
from tiecast.streams.importers.mailboxes import ENVELOPE, RawMessage, mbox_messages, one_message
from tiecast.streams.importers.source import Records, Source, UnusableFileError, decoded
from tiecast.streams.importers.summary import ImportSummary

Reader = Callable[[Source], Records]
Splitter = Callable[[Source], Iterator[RawMessage]]

_OPENING_BYTES = 16 << 10
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_EVENT_SUFFIXES = (".jsonl", ".ndjson")
_EVENT_TYPE = r'"type"\s*:\s*"(?:email|chat|bookmark|file|tie|profile|preference|forget)"'
_EVENT_LINE = re.compile(rf"^\{{.*{_EVENT_TYPE}".encode(), re.MULTILINE)
_MAILDIR_NAME = re.compile(r"\d{9,}[._]|.*[:;!]2,")
_MAIL_HEADER = re.compile(
    rb"(?:Received|Return-Path|Delivered-To|Message-ID|MIME-Version|From): ", re.I
)
_BOOKMARK_EXPORT = re.compile(
    r"netscape-bookmark-file|<dl>\s*<p>\s*<dt>|<title>(?:pocket|instapaper):? export"
    r"|<(?:a|h3)\s[^<>]*\s(?:add_date|time_added)=",
    re.IGNORECASE,
)
_UNKNOWN = (
    "it is not JSON Lines, mail, a Slack or bookmark export, a calendar, a table, "
    "or a text, HTML, PDF or Word document"
)
_BY_SUFFIX: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv"), tables.read_table),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), tables.read_workbook),
    **dict.fromkeys((".pdf", ".docx"), documents.read_document),
}
_ADVICE = {
    (".json",): "its JSON does not open as events of a known `type`, or as a Pinboard export",
    (".numbers",): "it is Numbers' own format; export it as CSV or Excel",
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


class Readers:
    """The readers of one import. Mail and Slack carry what they learn from file to file."""

    def __init__(self, all_mail: Callable[[], Iterable[RawMessage]] = tuple) -> None:
        self._mail = MailReader(all_mail)
        self._slack: dict[Path, slack.SlackExport] = {}

    def records(self, source: Source) -> Records | None:
        """None for JSON Lines, which need no reader. What its opening shows is raised at once."""
        first = opening_of(source)
        if folder := slack.export_folder(source.path):
            return self._slack.setdefault(folder, slack.SlackExport(folder, source)).read(source)
        if split := mail_splitter(source.path, first):
            _require_plain_lines(first)
            return self._mail.read(source, split(source))
        if reader := _reader_of(source.path, first):
            if reader is documents.read_document:
                source.owner()
            return reader(source)
        _require_plain_lines(first)
        return None


def opening_of(source: Source) -> bytes:
    """The first block or so, which stays to be read. Drops UTF-8's byte-order mark."""
    first = b""
    for block in source.blocks:
        first += block
        if len(first) >= _OPENING_BYTES or first.endswith((b"}\n", b"}\r\n")):
            break  # a pipe may have no more for now
    first = first.removeprefix(codecs.BOM_UTF8)
    source.blocks = chain([first], source.blocks)
    return first


def mail_splitter(path: Path, first: bytes) -> Splitter | None:
    suffix, opening = format_suffix(path), first[:_OPENING_BYTES].lstrip()
    if suffix in _BY_SUFFIX:
        return None
    in_maildir = path.parent.name in ("cur", "new") and _MAILDIR_NAME.match(path.name)
    if suffix in (".eml", ".emlx") or in_maildir:
        return one_message
    if suffix in (".mbox", ".mbx") or (opening[:5] == b"From " and ENVELOPE.match(opening, 5)):
        return mbox_messages
    is_other = suffix in documents.READERS or suffix in _EVENT_SUFFIXES
    return one_message if _MAIL_HEADER.match(opening) and not is_other else None


def _reader_of(path: Path, first: bytes) -> Reader | None:
    if (suffix := format_suffix(path)) in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    opening = decoded(first[:_OPENING_BYTES]).lstrip()
    if opening.startswith("<") and _BOOKMARK_EXPORT.search(opening):
        return bookmarks.read_bookmark_html
    if opening[:15].upper() == "BEGIN:VCALENDAR":
        return read_calendar
    if opening.startswith("[") and suffix not in documents.READERS:
        if re.search(_EVENT_TYPE, opening):
            return _read_event_array
        if '"href"' in opening:
            return bookmarks.read_pinboard
        if '"ts"' in opening:
            raise UnusableFileError("it is a day of Slack; import it with the export's users.json")
    if _EVENT_LINE.match(opening.encode()) or suffix in _EVENT_SUFFIXES:
        return None
    if suffix == ".txt" and (reader := _reader_of_text(opening.splitlines())):
        return reader
    if suffix in documents.READERS:
        return documents.read_document
    if re.match(r'\{(?s:.*)"(?:roots|root________|bookmarks)"\s*[:,]', opening):
        raise UnusableFileError(
            "it is a program's own bookmark store; export the bookmarks as HTML"
        )
    if path == STANDARD_INPUT or not opening or _EVENT_LINE.search(first, 0, MAX_EVENT_BYTES):
        return None
    raise UnusableFileError(
        next((advice for suffixes, advice in _ADVICE.items() if suffix in suffixes), _UNKNOWN)
    )


def _reader_of_text(lines: list[str]) -> Reader | None:
    if lines and tables.is_header(lines[0]):
        return tables.read_table
    whole_lines = [line.split() for line in lines[:-1] or lines if line.strip()]
    if whole_lines and all(len(w) == 1 and bookmarks.WEB_PAGE.match(w[0]) for w in whole_lines):
        return bookmarks.read_url_list
    return None


def _read_event_array(source: Source) -> Records:
    return enumerate(source.json(list[dict[str, Any]], "an array of events"), 1)


def _require_plain_lines(first: bytes) -> None:
    """Events and mail are split as bytes."""
    if first.startswith(_UTF16_MARKS):
        raise UnusableFileError("it is UTF-16; save it as UTF-8")
    if b"\n" not in first and b"\r" in first.strip():
        raise UnusableFileError("its lines end in CR alone; save it with LF or CRLF line ends")
