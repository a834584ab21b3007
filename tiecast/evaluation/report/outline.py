"""The parts of a report. All of their strings are plain text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

Cell = str | int | float | None


class Table(NamedTuple):
    """The terminal shows only the tables that are marked `summary`."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    summary: bool = False

    def prose_columns(self) -> list[bool]:
        """Which columns hold words, and so line up on the left."""
        return [
            any(isinstance(row[at], str) and shown(row[at])[:1].isalpha() for row in self.rows)
            for at in range(len(self.header))
        ]


class Plot(NamedTuple):
    """Named lines of (x, y) points, and a dashed one to compare them with."""

    caption: str
    x: str
    y: str
    lines: Mapping[str, Sequence[Sequence[float]]]
    log_x: bool = False
    log_y: bool = False
    reference: tuple[str, Sequence[Sequence[float]]] | None = None

    def visible_lines(self) -> dict[str, Sequence[Sequence[float]]]:
        """One point is no line, and of equal lines only the top one would show.

        >>> line = [(0, 1), (1, 2)]
        >>> list(Plot("", "", "", {"a": line, "b": line, "c": [(0, 1)]}).visible_lines())
        ['a = b']
        """
        names = defaultdict(list)
        for name, points in self.lines.items():
            if len(set(line := tuple(map(tuple, points)))) > 1:
                names[line].append(name)
        return {" = ".join(equal): line for line, equal in names.items()}


class Section(NamedTuple):
    title: str
    text: str
    parts: Sequence[Table | Plot]
    points: Sequence[str] = ()  # a list under the text; the terminal shows the first section's


def shown(cell: Cell) -> str:
    """A cell as text.

    >>> [shown(cell) for cell in (12345, 0.12345, 1234.5, None, "mail")]
    ['12,345', '0.123', '1,234', '-', 'mail']
    """
    if isinstance(cell, str):
        return cell
    if cell is None:
        return "-"
    return f"{cell:,.0f}" if isinstance(cell, int) or abs(cell) >= 100 else f"{cell:.3f}"


def percent(share: float | None, sign: str = "") -> str | None:
    """A share, or with the sign "+" a gain.

    >>> percent(0.428, "+"), percent(0.25)
    ('+42.8%', '25.0%')
    """
    return None if share is None else f"{share:{sign}.1%}"
