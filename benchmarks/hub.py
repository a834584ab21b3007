"""The propagate stage around one person with 50,000 contacts, on generated events."""

import random
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.measure import Figure
from benchmarks.profile_rig import propagator, rig, until_settled
from tiecast.streams.generate.words import coined_word

_CONTACTS = [f"p{number}" for number in range(50_000)]
_WORDS = list(map(coined_word, range(200)))


def run(data: Path) -> Iterator[Figure]:
    for method in "diffusion", "paper":
        yield from _around_the_hub(method)


def _around_the_hub(method: str) -> Iterator[Figure]:
    draw = random.Random(0)

    def email(sender: str, recipient: str) -> dict[str, Any]:
        terms = dict.fromkeys(draw.sample(_WORDS, 3), 10)
        return {"type": "email", "sender": sender, "recipients": [recipient], "terms": terms}

    with rig(_WORDS, method=method) as bench, propagator(bench.store, live=True) as stage:
        bench.feed(email("hub", contact) for contact in _CONTACTS)
        bench.feed(email(contact, "hub") for contact in _CONTACTS[::5])
        bench.feed(
            {"type": "profile", "user": contact, "interests": [f"term {draw.randrange(1_000)}"]}
            for contact in _CONTACTS[::10]
        )
        start = until_settled(stage)
        yield Figure(f"{method}: start until settled, CPU with Redis", start.cpu, "s")
        yield Figure(f"{method}: start until settled, wall", start.wall, "s")
        for name, ends in ("from", slice(None)), ("to", slice(None, None, -1)):
            costs = []
            for contact in draw.sample(_CONTACTS, 9):
                bench.feed([email(*("hub", contact)[ends])])
                costs.append(1e3 * until_settled(stage).cpu)
            yield Figure(f"{method}: an email {name} the hub, median CPU", median(costs), "ms")
            yield Figure(f"{method}: an email {name} the hub, most CPU", max(costs), "ms")
