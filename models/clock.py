"""Event time in whole days, by a clock that neither their order nor a few wrong dates move."""

import math
import time
from collections.abc import Iterable, Mapping
from itertools import pairwise

SECONDS_PER_DAY = 86_400
_SUSPECT_SHARE = 0.001
_DAYS_PER_EVENT = 3
_DAYS_KEPT_APART = 7
DAYS_PER_FOLD = 16
KEEPS_DAYS = 1e6  # a half-life under which nothing is folded, so that any period can be cut out


def day_of(seconds: float) -> int:
    return int(seconds // SECONDS_PER_DAY)


def is_ahead(seconds: float) -> bool:
    """Whether a time is more than a day in the future, which no time zone explains."""
    return seconds > time.time() + SECONDS_PER_DAY


def current_day(events_by_day: Mapping[int, int]) -> int:
    """Today, as far as the events' dates tell.

    The clock starts at the median event and moves on from one active day to the next. It crosses
    a gap of more than three days only if enough events lie beyond: one for each three days of
    the gap, and a thousandth of all. A clock that lags fades too little, which later events
    mend; one that ran ahead would fade everything for good.

    >>> current_day({100: 40, 101: 35, 102: 1, 27_000: 50}), current_day({100: 40, 130: 10})
    (102, 130)
    """
    days = sorted(day for day, count in events_by_day.items() if count > 0)
    if not days:
        return 0
    total = beyond = sum(events_by_day[day] for day in days)
    for day, following in pairwise(days):
        beyond -= events_by_day[day]
        gap = following - day
        needed = max(gap / _DAYS_PER_EVENT, total * _SUSPECT_SHARE)
        if gap > _DAYS_PER_EVENT and beyond <= total / 2 and beyond < needed:
            return day
    return days[-1]


def fading(day: int, today: int, half_life: float | None) -> float:
    """What an event of `day` still counts for. One dated after the clock counts as today's.

    >>> fading(70, today=100, half_life=30), fading(27_000, today=100, half_life=30)
    (0.5, 1.0)
    """
    return 1.0 if half_life is None else float(0.5 ** (max(today - day, 0) / half_life))


def fold_day(counts: Mapping[int, int], half_life: float, precision: int) -> int:
    """The one day under which the counts of several can stand, as an integer near `precision`.

    A count c on day d fades exactly as c 2^((d - f) / half_life) on an earlier day f. The earlier
    f is, the larger that number, and the less it loses when it is rounded.

    >>> fold_day({90: 2, 100: 1}, half_life=10, precision=1024)
    10
    """
    last = max(counts)
    total = sum(abs(count) * fading(day, last, half_life) for day, count in sorted(counts.items()))
    return last - max(0, round(half_life * math.log2(precision / max(total, 1))))


def foldable_days(days: Iterable[int], today: int, half_life: float) -> list[int]:
    """The days that are too old for the clock ever to return to, if enough have gathered."""
    old = [day for day in days if day < today - _DAYS_KEPT_APART]
    return sorted(old) if len(old) >= DAYS_PER_FOLD and half_life < KEEPS_DAYS else []
