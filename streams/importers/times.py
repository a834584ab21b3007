"""Dates as exports and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from tiecast.errors import InvalidEventError
from tiecast.streams.events import epoch_seconds

_EPOCH = re.compile(r"\d{9,19}(?:\.\d+)?")
_YEAR_FIRST = re.compile(r"^(\d{4})[/.-](\d\d?)[/.-](\d\d?)")
_LAYOUTS = [day + hour for day in ("%d %b %Y", "%d.%m.%Y") for hour in ("", " %H:%M", " %H:%M:%S")]
_LARGEST_SECONDS = 1e11
_WINDOWS_EPOCH = 11_644_473_600  # Chrome counts microseconds from 1601


def mail_time(text: str) -> int | None:
    """
    >>> mail_time("Thu, 1 Jan 1970 02:00:00 +0100"), mail_time("1970-01-02"), mail_time("soon")
    (3600, 86400, None)
    """
    with suppress(ValueError, OverflowError, InvalidEventError):
        moment = parsedate_to_datetime(text)
        return int(epoch_seconds(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()))
    with suppress(InvalidEventError):
        return int(written_time(text.strip())) if text else None
    return None


def written_time(text: str) -> float:
    """Read a date that has one meaning, or an epoch time in any unit from seconds down.

    >>> {written_time(t) for t in ("2026/1/2", "2 Jan 2026", "1767312000000", "13411785600000000")}
    {1767312000}
    >>> written_time("01/02/2026")
    Traceback (most recent call last):
    tiecast.errors.InvalidEventError: the date '01/02/2026' is unclear; write it as 2026-01-31
    """
    if _EPOCH.fullmatch(text):
        seconds = float(text)
        while seconds >= _LARGEST_SECONDS:
            seconds /= 1000
        seconds -= _WINDOWS_EPOCH * (seconds > _WINDOWS_EPOCH)
    else:
        seconds = _calendar_time(text)
    return int(seconds) if seconds.is_integer() else seconds


def _calendar_time(text: str) -> float:
    try:
        return epoch_seconds(_YEAR_FIRST.sub(lambda m: f"{m[1]}-{m[2]:0>2}-{m[3]:0>2}", text))
    except InvalidEventError:
        pass
    for layout in _LAYOUTS:
        try:
            return datetime.strptime(text.replace("-", " "), layout).replace(tzinfo=UTC).timestamp()
        except ValueError:
            continue
    raise InvalidEventError(f"the date {text[:40]!r} is unclear; write it as 2026-01-31")
