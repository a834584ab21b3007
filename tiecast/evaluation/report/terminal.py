"""The summary that `evaluate` prints."""

import textwrap
from collections.abc import Sequence

from tiecast.evaluation.report.outline import Section, Table, shown

_WIDTH = 100


def as_text(sections: Sequence[Section]) -> str:
    """The first section's points, then the tables that are marked `summary`.

    >>> table = Table("C", ["Method", "Mean"], [["paper", 0.25]], summary=True)
    >>> print(as_text([Section("Topics", "", [table])]))
    Topics: C
      Method   Mean
      paper   0.250
    """
    points = [textwrap.fill(point, _WIDTH, subsequent_indent="  ") for point in sections[0].points]
    tables = [
        "\n".join([*textwrap.wrap(f"{section.title}: {part.caption}", _WIDTH), *_lines(part)])
        for section in sections
        for part in section.parts
        if isinstance(part, Table) and part.summary
    ]
    return "\n\n".join(filter(None, ["\n".join(points), *tables]))


def _lines(table: Table) -> list[str]:
    rows = [list(map(shown, row)) for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = ["<" if is_prose else ">" for is_prose in table.prose_columns()]
    return [
        "".join(f"  {cell:{sides[at]}{widths[at]}}" for at, cell in enumerate(row)).rstrip()
        for row in rows
    ]
