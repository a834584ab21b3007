"""Event time in whole days, by a clock that neither arrival order nor a wrong date can move."""

from collections.abc import Mapping

SECONDS_PER_DAY = 86_400
_SUSPECT_SHARE = 0.001
_LONGEST_STRIDE = 3


def day_of(seconds: float) -> int:
    return int(seconds // SECONDS_PER_DAY)


def current_day(events_by_day: Mapping[int, int]) -> int:
    """Today, as far as the events' dates tell.

    The newest event, or the newest thousandth, may be wrongly dated. The clock starts at the
    event before those, and walks on while the next active day is at most three days ahead.

    >>> current_day({100: 40, 101: 35, 102: 1, 27_000: 1})
    102
    """
    days = sorted(day for day, count in events_by_day.items() if count > 0)
    if not days:
        return 0
    suspect = max(1, int(sum(events_by_day.values()) * _SUSPECT_SHARE))
    index = len(days) - 1
    while index > 0 and (suspect := suspect - events_by_day[days[index]]) >= 0:
        index -= 1
    while index + 1 < len(days) and days[index + 1] - days[index] <= _LONGEST_STRIDE:
        index += 1
    return days[index]


def fading(day: int, today: int, half_life: float | None) -> float:
    """What an event of `day` still counts for. One dated after the clock counts as today's.

    >>> fading(70, today=100, half_life=30), fading(27_000, today=100, half_life=30)
    (0.5, 1.0)
    """
    return 1.0 if half_life is None else float(0.5 ** (max(today - day, 0) / half_life))
