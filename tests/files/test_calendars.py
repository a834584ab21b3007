import os

import pytest

from tiecast.errors import InputError

NINE = 1_767_603_600  # 2026-01-05 09:00 UTC
WEEK = 7 * 86_400


def meeting(*lines, guests=("bob",), start="20260105T100000"):
    people = ["ORGANIZER;CN=Ann:mailto:Ann@x.org", *(f"ATTENDEE:MAILTO:{g}@x.org" for g in guests)]
    lines = ["UID:1", f"DTSTART;TZID=Europe/Oslo:{start}", "SUMMARY:Salary", *people, *lines]
    return "\r\n".join(["BEGIN:VEVENT", *lines, "END:VEVENT\r\n"])


@pytest.fixture
def ties(write, read):
    def ties(*meetings):
        path = write("work.ics", f"BEGIN:VCALENDAR\r\n{''.join(meetings)}END:VCALENDAR\r\n")
        os.utime(path, (NINE + 4 * WEEK - 1,) * 2)
        events = read(path)
        assert {tuple(event) for event in events} == {("type", "time", "id", "user", "other")}
        return [(e["time"] - NINE, e["user"][:-6], e["other"][:-6]) for e in events]

    return ties


def test_those_who_came_are_tied_and_rooms_and_absentees_are_not(ties):
    absent = "ATTENDEE;PARTSTAT=DECLINED:mailto:dee@x.org", "ATTENDEE;CUTYPE=ROOM:mailto:r5@x.org"
    assert ties(meeting(*absent, guests=["cy", "bob", "ann"])) == [
        (0, "ann", "bob"),
        (0, "ann", "cy"),
        (0, "bob", "cy"),
    ]


def test_a_series_counts_each_time_that_it_was_held_until_the_file_was_saved(ties):
    series = meeting("RRULE:FREQ=WEEKLY", "EXDATE;TZID=Europe/Oslo:20260112T100000")
    moved = meeting(
        "RECURRENCE-ID;TZID=Europe/Oslo:20260119T100000", guests=["cy"], start="20260119T110000"
    )
    assert sorted(ties(series, moved)) == [
        (0, "ann", "bob"),
        (2 * WEEK + 3_600, "ann", "cy"),
        (3 * WEEK, "ann", "bob"),
    ]


def test_a_larger_meeting_ties_only_to_its_organiser(ties):
    guests = [f"guest{number}" for number in range(9)]
    assert ties(meeting(guests=guests)) == [(0, "ann", guest) for guest in guests]


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (meeting("STATUS:CANCELLED"), "cancelled"),
        (meeting("CLASS:PRIVATE"), "marked private"),
        (meeting(guests=[]), "nobody else"),
        (meeting(guests=range(20)), "more than 20 people"),
        (meeting(start="20990105T100000"), "yet to come"),
        (meeting(start="soon"), "damaged"),
        (meeting("RRULE:FREQ=SECONDLY"), "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_a_meeting_that_gives_no_tie_says_why(ties, event, cause):
    with pytest.raises(InputError, match=cause):
        ties(event)
