"""A producer: a calendar app that reports a meeting.

python examples/producer.py HOST:PORT ann@example.org bob@example.org cy@example.org
"""

import sys
import time
from collections.abc import Sequence
from itertools import combinations

from tiecast import Producer, TiecastError


def report_meeting(producer: Producer, attendees: Sequence[str], start: float) -> None:
    """Reporting one meeting twice is harmless: equal events count once."""
    for user, other in combinations(sorted(attendees), 2):
        producer.send({"type": "tie", "time": start, "user": user, "other": other})


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    try:
        # Leaving the block waits for Kafka, and raises if any event did not arrive.
        with Producer(sys.argv[1]) as producer:
            report_meeting(producer, sys.argv[2:], time.time())
    except TiecastError as error:
        sys.exit(str(error))
