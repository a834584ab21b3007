"""The meetings of an iCalendar file as ties."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime
from itertools import combinations
from typing import Any, NamedTuple

from tiecast.models.addresses import is_list_address
from tiecast.streams.importers.confined import parse_confined
from tiecast.streams.importers.source import Records, Source

SMALL_MEETING = 8  # all who meet are tied; above it, each only to the organiser
LARGEST_MEETING = 20

_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)
_DAILY_OR_RARER = ("DAILY", "WEEKLY", "MONTHLY", "YEARLY")


class _Meeting(NamedTuple):
    place: int
    uid: str
    seconds: int = 0
    pairs: tuple[tuple[str, str], ...] = ()
    reason_to_skip: str = ""


def read_calendar(source: Source) -> Records:
    """The same meeting gives the same events from the calendar of each who came."""
    content = "\n".join(line.rstrip() for line in source.text().split("\n")).encode()
    damaged = "the calendar is damaged"
    for meeting in parse_confined(_meetings, content, source.modified, damaged=damaged):
        if meeting.reason_to_skip:
            source.summary.skip(source.at(meeting.place), meeting.reason_to_skip)
        for user, other in meeting.pairs:
            tie = {"type": "tie", "time": meeting.seconds, "id": meeting.uid}
            yield meeting.place, {**tie, "user": user, "other": other}


def _meetings(content: bytes, until: int) -> list[_Meeting]:
    from icalendar import Calendar

    # A series is a repeating meeting with the changes to single days.
    series: defaultdict[str | int, list[Any]] = defaultdict(list)
    for calendar in Calendar.from_ical(content, multiple=True):
        for event in calendar.walk("VEVENT"):
            series[str(event.get("UID", "")) or len(series)].append(event)
    if not series:
        return [_Meeting(1, "", reason_to_skip="a calendar that is empty or cut short")]
    meetings: list[_Meeting] = []
    for place, events in enumerate(series.values(), 1):
        try:
            found = list(_occurrences(place, events, datetime.fromtimestamp(until, UTC)))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
            found = [_Meeting(place, "", reason_to_skip="a damaged meeting")]
        meetings += found or [_Meeting(place, "", reason_to_skip="a meeting that is yet to come")]
    return meetings


def _occurrences(place: int, events: list[Any], until: datetime) -> Iterator[_Meeting]:
    import recurring_ical_events
    from icalendar import Calendar

    if not any("ATTENDEE" in event for event in events):
        yield _Meeting(place, "", reason_to_skip="an appointment with nobody else")
        return
    calendar = Calendar()
    for event in events:
        if any(rule["FREQ"][0] not in _DAILY_OR_RARER for rule in _all(event, "RRULE")):
            raise ValueError("no meeting repeats within a day")
        calendar.add_component(event)
    for event in recurring_ical_events.of(calendar).between(_EARLIEST, until):
        pairs, reason = _pairs(event)
        uid = str(event.get("UID", ""))[:500]
        yield _Meeting(place, uid, _seconds(event["DTSTART"].dt), pairs, reason)


def _pairs(event: Any) -> tuple[tuple[tuple[str, str], ...], str]:
    """Who met whom, or else why nobody did."""
    if str(event.get("STATUS", "")).upper() == "CANCELLED":
        return (), "a cancelled meeting"
    if str(event.get("CLASS", "")).upper() in ("PRIVATE", "CONFIDENTIAL"):
        return (), "a meeting marked private"
    attendees = _all(event, "ATTENDEE")
    absent = {_address(one) for one in attendees if not _came(one)}
    organisers = set(map(_address, _all(event, "ORGANIZER")))
    people = sorted(filter(_is_person, {*organisers, *map(_address, attendees)} - absent))
    if len(people) > LARGEST_MEETING:
        return (), f"a meeting of more than {LARGEST_MEETING} people"
    pairs = tuple(
        pair
        for pair in combinations(people, 2)
        if len(people) <= SMALL_MEETING or not organisers.isdisjoint(pair)
    )
    return pairs, "" if pairs else "an appointment with nobody else"


def _all(event: Any, name: str) -> list[Any]:
    values = event.get(name, [])
    return values if isinstance(values, list) else [values]


def _address(attendee: Any) -> str:
    return str(attendee.params.get("EMAIL") or attendee).strip().lower().removeprefix("mailto:")


def _came(attendee: Any) -> bool:
    said = {name: str(value).upper() for name, value in attendee.params.items()}
    return (
        said.get("CUTYPE") not in ("ROOM", "RESOURCE", "GROUP")
        and said.get("PARTSTAT") not in ("DECLINED", "DELEGATED")
        and said.get("ROLE") != "NON-PARTICIPANT"
    )


def _is_person(address: str) -> bool:
    shared_calendar = address.endswith("calendar.google.com")
    return "@" in address and not shared_calendar and not is_list_address(address)


def _seconds(start: date) -> int:
    if not isinstance(start, datetime):
        start = datetime(start.year, start.month, start.day)
    return int(start.replace(tzinfo=start.tzinfo or UTC).timestamp())
