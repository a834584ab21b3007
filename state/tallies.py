"""Counts of events: by what became of them, and by day, which is the store's clock."""

from collections.abc import Mapping

from tiecast.models.clock import current_day
from tiecast.state.redis.store import Reader
from tiecast.state.redis.transaction import Transaction


def add_counts(transaction: Transaction, counts: Mapping[str, int]) -> None:
    key = transaction.keys.private("counts")
    transaction.writes += [("HINCRBY", key, name, n) for name, n in counts.items() if n]


def add_days(transaction: Transaction, days: Mapping[int, int]) -> None:
    key = transaction.keys.private("days")
    transaction.writes += [("HINCRBY", key, day, count) for day, count in days.items()]


def read_counts(reader: Reader) -> dict[str, int]:
    """`applied`, `repeated`, `rejected`, `ignored`, `bulk`, `documents`, and applied by type."""
    [flat] = reader.read([("HGETALL", reader.keys.private("counts"))])
    counts = dict.fromkeys(("applied", "repeated", "rejected", "ignored", "bulk", "documents"), 0)
    return counts | {
        name.decode(): int(n) for name, n in sorted(zip(*[iter(flat)] * 2, strict=True))
    }


def read_today(reader: Reader) -> int:
    keys = reader.keys
    flat, folded = reader.read(
        [("HGETALL", keys.private("days")), ("ZSCORE", keys.private("folded"), "day")]
    )
    today = current_day(dict(zip(map(int, flat[::2]), map(int, flat[1::2]), strict=True)))
    return max(today, int(folded)) if folded else today


def note_folded(transaction: Transaction, day: int) -> None:
    """Keep the clock from going back past a day whose counts now stand under an earlier one."""
    transaction.write("ZADD", transaction.keys.private("folded"), "GT", day, "day")


def read_fading_day(reader: Reader) -> int:
    """The day to which counts fade: the clock's, or without a half-life always 0."""
    return read_today(reader) if reader.settings.half_life else 0
