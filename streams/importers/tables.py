"""Ties, mail, profiles or bookmarks from CSV files and workbooks."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, get_args

from xxhash import xxh3_128_hexdigest

from tiecast.errors import InvalidEventError
from tiecast.streams.events import Role
from tiecast.streams.importers.bookmarks import Link, folder_tags
from tiecast.streams.importers.confined import parse_confined
from tiecast.streams.importers.source import (
    Fields,
    Records,
    Source,
    UnusableFileError,
    composed,
    filled,
    tidy,
)

Row = dict[str, str]
Converter = Callable[[Source, int, Row], Iterator[Fields]]

_HEADER_REACH = 30
_NO_HEADER = (
    f"no header in its first {_HEADER_REACH} lines; ties need the columns user and other, mail "
    "from, to and subject, bookmarks url, and profiles user with name, role, interests or manager"
)
_SPELLINGS = {
    "user": "user, person, source, from, sender, from: (address), email, email address, e-mail",
    "other": "other, target, to, recipient, recipients, to: (address), contact",
    "cc": "cc, cc: (address)",
    "count": "count, weight",
    "time": "time, date, timestamp, created, time added, sent",
    "id": "id, message id, message-id",
    "name": "name, display name, full name",
    "role": "role",
    "interests": "interests",
    "manager": "manager, manager email, reports to",
    "url": "url, href, link",
    "tags": "tags",
    "folder": "folder",
    "title": "title",
    "subject": "subject",
    "body": "body, text",
    "text": "text, description, note, notes, selection, excerpt",
    "public": "public, shared",
    "private": "private",
}
# Where two columns could be one field, the earlier spelling wins.
_COLUMNS = [(name, field) for field, names in _SPELLINGS.items() for name in names.split(", ")]
_LIST_SEPARATOR = re.compile(r"[,;|\n]")
_DIGIT_GROUPS = re.compile(r"\d{1,3}(?:[\s'\u2019]\d{3})+")
# "1.000" and "1,000" are one in some countries and a thousand in others.
_WHOLE_NUMBER = re.compile(r"\d{1,9}(?:[.,]00?)?|\d(?:\.\d+)?[eE]\+?0?\d")
_ANSWERS = dict.fromkeys(("true", "yes", "y", "1"), True)
_ANSWERS |= dict.fromkeys(("false", "no", "n", "0"), False)


class _Header(NamedTuple):
    line: int
    delimiter: str
    width: int
    columns: dict[str, int]
    convert: Converter


def is_header(line: str) -> bool:
    """Whether the first line of a text file shows it to be a table, as Excel's .txt saves are."""
    return (header := _find_header(iter([line]))) is not None and len(header.columns) > 1


def read_table(source: Source) -> Records:
    """The columns say what the rows are. A fault of the header shows before any row is read."""
    return _read_sheets(source, [chain.from_iterable(map(io.StringIO, source.passages()))])


def read_workbook(source: Source) -> Records:
    damaged = "the workbook is damaged or needs a password"
    sheets = parse_confined(_sheets_as_csv, source.whole(), damaged=damaged)
    return _read_sheets(source, [io.StringIO(composed(sheet)) for sheet in sheets])


def _sheets_as_csv(content: bytes) -> list[str]:
    from python_calamine import CalamineWorkbook

    book, sheets = CalamineWorkbook.from_filelike(io.BytesIO(content)), []
    for name in book.sheet_names:
        if rows := book.get_sheet_by_name(name).to_python(skip_empty_area=False):
            csv.writer(sheet := io.StringIO()).writerows(map(_cell, row) for row in rows)
            sheets.append(sheet.getvalue())
    return sheets


def _cell(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _read_sheets(source: Source, sheets: list[Iterator[str]]) -> Records:
    tables = [(lines, header) for lines in sheets if (header := _find_header(lines))]
    if not tables:
        raise UnusableFileError(_NO_HEADER)
    for _ in range(len(sheets) - len(tables)):
        source.summary.skip(str(source.path), "a sheet with no known header")
    if any("user" not in header.columns for _, header in tables):
        source.owner()
    return chain.from_iterable(_rows(source, *table) for table in tables)


def _rows(source: Source, lines: Iterator[str], header: _Header) -> Records:
    header_line, delimiter, width, columns, convert = header
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        line = header_line + rows.line_num + 1
        try:
            cells = next(rows, None)
            if cells is None:
                return
            if "".join(cells[width:]).strip():
                raise InvalidEventError(
                    f"more cells than the header has; put quotes around a value with {delimiter!r}"
                )
            if "".join(cells).strip():
                cells += [""] * (width - len(cells))
                row = {
                    field: cells[index].replace("\0", "").strip()
                    for field, index in columns.items()
                }
                row |= {field: tidy(row[field]) for field in ("user", "manager") if field in row}
                for event in convert(source, line, row):
                    yield line, event
        except csv.Error as error:
            last = header_line + rows.line_num
            reach = f", which takes in every line to {last}" if last > line else ""
            source.summary.fault(
                source.at(line), f"a stray quote or overlong cell{reach} ({error})"
            )
        except InvalidEventError as error:
            source.summary.fault(source.at(line), str(error))


def _find_header(lines: Iterator[str]) -> _Header | None:
    for number, line in enumerate(islice(lines, _HEADER_REACH), 1):
        line = line[:100_000].replace("\r", "")
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [tidy(cell.lower().replace("_", " ")) for cell in cells]
            columns = {field: names.index(name) for name, field in _COLUMNS[::-1] if name in names}
            if convert := _converter(set(columns)):
                return _Header(number, delimiter, len(names), columns, convert)
    return None


def _converter(fields: set[str]) -> Converter | None:
    if {"user", "other"} <= fields:
        return _mail if fields & {"subject", "body"} and "count" not in fields else _tie
    if "user" in fields and fields & {"role", "interests", "manager"}:
        return _profile
    if "url" in fields:
        return _bookmark
    return _profile if {"user", "name"} <= fields else None


def _tie(source: Source, line: int, row: Row) -> Iterator[Fields]:
    count = row.get("count") or "1"
    if _DIGIT_GROUPS.fullmatch(count):
        count = re.sub(r"\D", "", count)
    if not _WHOLE_NUMBER.fullmatch(count) or not float(count.replace(",", ".")).is_integer():
        raise InvalidEventError(f"the count {count[:40]!r} is not a plain whole number, like 1200")
    if not row.get("time"):
        # Ties add up, so the file's own time would count every row again each time it is saved.
        remark = "without a date, dated 1970: a half-life drops them"
        source.summary.note(source.at(line), remark, "add a column `time`")
    time = source.time(line, row["time"]) if row.get("time") else 0
    tie = {"type": "tie", "time": time, **filled(id=row.get("id")), "user": row["user"]}
    for other in _people(row["other"]) or [""]:
        yield {**tie, "other": other, "count": int(float(count.replace(",", ".")))}


def _mail(source: Source, line: int, row: Row) -> Iterator[Fields]:
    time = source.time(line, row.get("time", ""))
    subject, text = row.get("subject", ""), source.shortened(line, row.get("body", ""))
    content = tidy(f"{time if row.get('time') else ''} {subject} {text}")
    yield {
        "type": "email",
        "time": time,
        # With an id, an undated mail is the same event whenever the file was saved.
        "id": row.get("id") or xxh3_128_hexdigest(content.encode()),
        "sender": row["user"],
        "recipients": _people(row["other"]) + _people(row.get("cc", "")),
        **filled(subject=subject, text=text),
    }


def _people(cell: str) -> list[str]:
    """Semicolons separate people. Commas do only between addresses, for "Ray, Bob" is one."""
    if cell.count("@") > 1:
        return [one.strip() for one in _LIST_SEPARATOR.split(cell) if "@" in one]
    return list(filter(None, map(tidy, cell.split(";"))))


def _profile(source: Source, line: int, row: Row) -> Iterator[Fields]:
    role = row.get("role", "").lower()
    if role not in ("", *get_args(Role)):
        remedy = f"a role is one of {', '.join(get_args(Role))}"
        source.summary.note(source.at(line), "with the role left out", remedy)
        role = ""
    facts = filled(
        name=tidy(row.get("name", "")),
        role=role,
        interests=_items(row, "interests"),
        manager=row.get("manager"),
    )
    if facts:
        time = source.time(line, row.get("time", ""))
        yield {"type": "profile", "time": time, "user": row["user"], **facts}
    else:
        source.summary.skip(source.at(line), "no name, role, interests or manager")


def _bookmark(source: Source, line: int, row: Row) -> Iterator[Fields]:
    if not row["url"]:
        raise InvalidEventError("`url` is empty")
    public, private = _answer(row, "public"), _answer(row, "private")
    folders = [tag for name in row.get("folder", "").split("/") for tag in folder_tags(name)]
    link = Link(
        line,
        row["user"] if "user" in row else source.owner(),
        row["url"],
        row.get("time", ""),
        shared=public if private is None else not private and public is not False,
        tags=_items(row, "tags") + folders,
        title=row.get("title", ""),
        text=row.get("text", ""),
    )
    if event := link.event(source):
        yield event


def _items(row: Row, field: str) -> list[str]:
    cell = row.get(field, "")
    if cell.startswith("[") and cell.endswith("]"):  # a list as JSON or Python writes it
        items = [item.strip(" \"'") for item in cell[1:-1].split(",")]
    else:
        items = _LIST_SEPARATOR.split(cell)
    return list(filter(None, map(tidy, items)))


def _answer(row: Row, field: str) -> bool | None:
    cell = row.get(field, "")
    if cell and cell.lower() not in _ANSWERS:
        raise InvalidEventError(f"{field} is {cell[:40]!r}; write yes or no")
    return _ANSWERS.get(cell.lower())
