"""Dates as exports and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Literal

from tiecast.errors import InvalidEventError
from tiecast.streams.events import epoch_seconds

DateOrder = Literal["day-first", "month-first"]

_EPOCH = re.compile(r"\d{9,19}(?:\.\d+)?")
_LARGEST_SECONDS = 1e11
_WINDOWS_EPOCH = 11_644_473_600  # Chrome counts microseconds from 1601
_LONGEST_DATE = 80
# dateutil would reverse the offset in "GMT+0100", and stop at the colon of "2026:09:00:00".
_MISLEADING = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|(?<=/\d{4}):|(?<=[+-]\d{4}) [A-Z]+|\(.*\)")
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d")  # no country that writes dots puts the month first
_YEAR_FIRST = re.compile(r"\d{4}")


def mail_time(text: str) -> int | None:
    """
    >>> mail_time("Thu, 1 Jan 1970 02:00:00 +0100"), mail_time("1970-01-02"), mail_time("soon")
    (3600, 86400, None)
    """
    with suppress(ValueError, OverflowError, IndexError, InvalidEventError):
        moment = parsedate_to_datetime(text)
        return int(epoch_seconds(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()))
    with suppress(InvalidEventError):
        return int(written_time(text.strip())) if text else None
    return None


def written_time(text: str, order: DateOrder | None = None) -> float:
    """Read a date that has one meaning, or an epoch time in any unit from seconds down.

    >>> {written_time(t) for t in ("2026/1/2", "2 Jan 2026", "1767312000000", "13411785600000000")}
    {1767312000}
    >>> written_time("01/02/2026", "month-first")
    1767312000
    """
    if _EPOCH.fullmatch(text):
        seconds = float(text)
        while seconds >= _LARGEST_SECONDS:
            seconds /= 1000
        seconds -= _WINDOWS_EPOCH * (seconds > _WINDOWS_EPOCH)
    else:
        try:
            seconds = epoch_seconds(text)
        except InvalidEventError:
            seconds = _calendar_time(text[:_LONGEST_DATE], order)
    return int(seconds) if seconds.is_integer() else seconds


@lru_cache(1 << 12)
def _calendar_time(text: str, order: DateOrder | None) -> float:
    if _YEAR_FIRST.match(text):
        order = "month-first"
    elif _DOTTED.match(text):
        order = order or "day-first"
    try:
        # Two readings agree only if the text itself settles the year, the month and the day.
        one = _parse(text, order != "month-first", default_year=2000)
        if one != _parse(text, order != "month-first", default_year=2004):
            raise ValueError
        if order or one == _parse(text, False, default_year=2000):
            return epoch_seconds(one)
    except (ValueError, ArithmeticError):
        raise InvalidEventError(
            f"the date {text[:40]!r} is unclear; write it as 2026-01-31"
        ) from None
    raise InvalidEventError(
        f"the date {text[:40]!r} has two meanings; add --dates day-first or --dates month-first"
    )


def _parse(text: str, day_first: bool, default_year: int) -> float:
    from dateutil import parser

    default = datetime(default_year, 1 + default_year % 10, 1 + default_year % 10)
    moment: datetime = parser.parse(
        _MISLEADING.sub(" ", text), dayfirst=day_first, default=default, tzinfos=_zone
    )
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _zone(name: str | None, offset: int | None) -> int | None:
    """A name alone is refused: IST is in India, Ireland and Israel."""
    if name and offset is None:
        raise ValueError(name)
    return offset
