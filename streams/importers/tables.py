"""Ties, profiles or bookmarks from CSV, as spreadsheets save it."""

import csv
import re
from collections.abc import Callable, Iterator
from io import StringIO
from itertools import chain, islice
from typing import NamedTuple, get_args

from tiecast.errors import InvalidEventError
from tiecast.streams.events import Role
from tiecast.streams.importers.bookmarks import Link
from tiecast.streams.importers.source import (
    Fields,
    Records,
    Source,
    UnusableFileError,
    filled,
    tidy,
)
from tiecast.streams.importers.times import written_time

Row = dict[str, str]
Converter = Callable[[Source, int, Row], Fields]

_HEADER_REACH = 30
_SPELLINGS = {
    "user": "user, person, source, from, sender, email, email address",
    "other": "other, target, to, recipient, contact",
    "count": "count, weight",
    "time": "time, date, timestamp, created, time added",
    "id": "id",
    "role": "role",
    "interests": "interests",
    "manager": "manager, manager email, reports to",
    "url": "url, href, link",
    "tags": "tags",
    "title": "title",
    "text": "text, description, note, notes",
    "public": "public, shared",
    "private": "private",
}
# Where two columns could be one field, the earlier spelling wins.
_COLUMNS = [(name, field) for field, names in _SPELLINGS.items() for name in names.split(", ")]
_LIST_SEPARATOR = re.compile(r"[,;|\n]")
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


def read_table(source: Source) -> Records:
    """The columns say what the rows are. A fault of the header shows before any row is read."""
    lines = chain.from_iterable(map(StringIO, source.passages()))
    header = _find_header(lines)
    if "user" not in header.columns:
        source.owner()
    return _rows(source, lines, header)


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
                if event := convert(source, line, row):
                    yield line, event
        except csv.Error as error:
            last = header_line + rows.line_num
            reach = f", which takes in every line to {last}" if last > line else ""
            source.summary.fault(
                source.at(line), f"a stray quote or overlong cell{reach} ({error})"
            )
        except InvalidEventError as error:
            source.summary.fault(source.at(line), str(error))


def _find_header(lines: Iterator[str]) -> _Header:
    for number, line in enumerate(islice(lines, _HEADER_REACH), 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
            names = [tidy(cell.lower().replace("_", " ")) for cell in cells]
            columns = {field: names.index(name) for name, field in _COLUMNS[::-1] if name in names}
            if convert := _converter(columns):
                return _Header(number, delimiter, len(names), columns, convert)
    raise UnusableFileError(
        f"no header in its first {_HEADER_REACH} lines; ties need the columns user and other, "
        "bookmarks url, and profiles user with role, interests or manager"
    )


def _converter(columns: dict[str, int]) -> Converter | None:
    if "url" in columns:
        return _bookmark
    if "user" not in columns:
        return None
    if not {"role", "interests", "manager"}.isdisjoint(columns) and "other" not in columns:
        return _profile
    return _tie if "other" in columns else None


def _tie(source: Source, line: int, row: Row) -> Fields:
    count = row.get("count") or "1"
    if not _WHOLE_NUMBER.fullmatch(count) or not float(count.replace(",", ".")).is_integer():
        raise InvalidEventError(f"the count {count[:40]!r} is not a plain whole number, like 1200")
    if not row.get("time"):
        # Ties add up, so the file's own time would count every row again each time it is saved.
        source.summary.note(source.at(line), "without a date, dated 1970: a half-life drops them")
    return {
        "type": "tie",
        "time": written_time(row["time"]) if row.get("time") else 0,
        **filled(id=row.get("id")),
        "user": row["user"],
        "other": row["other"],
        "count": int(float(count.replace(",", "."))),
    }


def _profile(source: Source, line: int, row: Row) -> Fields:
    role = row.get("role", "").lower()
    if role not in ("", *get_args(Role)):
        raise InvalidEventError(f"the role {role[:40]!r} is none of {', '.join(get_args(Role))}")
    facts = filled(role=role, interests=_items(row, "interests"), manager=row.get("manager"))
    if not facts:
        source.summary.skip(source.at(line), "no role, interests or manager")
        return {}
    time = written_time(row["time"]) if row.get("time") else source.undated(line)
    return {"type": "profile", "time": time, "user": row["user"], **facts}


def _bookmark(source: Source, line: int, row: Row) -> Fields:
    if not row["url"]:
        raise InvalidEventError("`url` is empty")
    return Link(
        line,
        row["user"] if "user" in row else source.owner(),
        row["url"],
        row.get("time", ""),
        public=_answer(row, "public", "yes") and not _answer(row, "private", "no"),
        tags=_items(row, "tags"),
        title=row.get("title", ""),
        text=row.get("text", ""),
    ).event(source)


def _items(row: Row, field: str) -> list[str]:
    return list(filter(None, map(tidy, _LIST_SEPARATOR.split(row.get(field, "")))))


def _answer(row: Row, field: str, default: str) -> bool:
    cell = row.get(field) or default
    if (answer := _ANSWERS.get(cell.lower())) is None:
        raise InvalidEventError(f"{field} is {cell[:40]!r}; write yes or no")
    return answer
