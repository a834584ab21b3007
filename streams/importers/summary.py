"""What a reading of files found, left out and could not read."""

import logging
from collections import Counter

from tiecast.errors import InputError

_SHOWN_FAULTS = 20
_logger = logging.getLogger(__name__)


class ImportSummary:
    """A skip is expected, as a draft is. A fault is a record that the user has to mend."""

    def __init__(self) -> None:
        self.events: Counter[str] = Counter()
        self._faults = 0
        self._first_fault = ""
        self._remarks: Counter[str] = Counter()
        self._first_places: dict[str, str] = {}
        self._remedies: dict[str, str] = {}

    def note(self, place: str, remark: str, remedy: str = "") -> None:
        self._remarks[remark] += 1
        if remark not in self._first_places:
            self._first_places[remark] = place
            self._remedies[remark] = remedy and f"; {remedy}"

    def skip(self, place: str, reason: str, remedy: str = "") -> None:
        self.note(place, f"skipped, {reason}", remedy)

    def fault(self, place: str, cause: str) -> None:
        self._faults += 1
        self._first_fault = self._first_fault or f"{place}: {cause}"
        if self._faults <= _SHOWN_FAULTS:
            _logger.warning("%s: %s", place, cause)

    def raise_for_faults(self) -> None:
        if self._faults:
            count = (
                "1 invalid record,"
                if self._faults == 1
                else f"{self._faults:,} invalid records, first"
            )
            raise InputError(f"left out {count} at {self._first_fault}")

    def remarks(self) -> list[str]:
        """
        >>> summary = ImportSummary()
        >>> summary.skip("a.mbox:3", "a draft"); summary.skip("a.mbox:9", "a draft")
        >>> summary.remarks()
        ['2 skipped, a draft (first at a.mbox:3)']
        """
        return [
            f"{count:,} {remark} ({'first at ' if count > 1 else ''}{self._first_places[remark]})"
            + self._remedies[remark]
            for remark, count in self._remarks.most_common()
        ]

    def report(self) -> str:
        total = self.events.total()
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.events.most_common())
        found = f"{total:,} valid event{'s' * (total != 1)}" + (f": {kinds}" if kinds else "")
        return "\n  ".join([found, *self.remarks()])
