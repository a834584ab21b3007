"""A made-up company of sixteen, whose ordinary work is in wide enough use to be published."""

import json
import random

from tiecast.streams.export import export

_READS = {
    b"string": ["GET"],
    b"hash": ["HGETALL"],
    b"set": ["SMEMBERS"],
    b"zset": ["ZRANGE", 0, -1],
    b"list": ["LRANGE", 0, -1],
}
START = 1_767_225_600
_NAMES = """
ann.zubiri bob.quill cyd.marsh dee.okafor eve.lindt fay.novak gus.reyes hal.brandt
ida.costa jon.petrov kim.sato lou.varga max.oduya ned.falk ola.berg pia.rossi
"""
STAFF = [f"{name}@corp.example" for name in _NAMES.split()]
ANN, BOB, CYD, DEE, EVE = STAFF[:5]
SUBJECTS = [
    ["pipeline", "valve", "compressor", "turbine", "gasket", "nozzle", "manifold", "flange"],
    ["invoice", "ledger", "audit", "budget", "forecast", "payroll", "accrual", "depreciation"],
    ["database", "server", "latency", "cluster", "replica", "backup", "firewall", "router"],
]
WORK = [subject[0] for subject in SUBJECTS]


def mail(sender, recipients, text, number=0, **more):
    time = START + 600 * number
    return dict(type="email", time=time, sender=sender, recipients=recipients, text=text, **more)


def work(seed=0, each=14):
    """Person i writes mostly on subject i % 3, to others of that team and to one colleague."""
    draw, events = random.Random(seed), []
    for _ in range(each):
        for at, sender in enumerate(STAFF):
            team = [one for one in STAFF[at % 3 :: 3] if one != sender]
            recipients = [*draw.sample(team, 2), draw.choice(STAFF)]
            text = ", ".join(draw.choices(SUBJECTS[at % 3], k=10))
            events.append(mail(sender, recipients, text, len(events)))
    return events


def conversation(circle, text, rounds=4):
    """Everyone in the circle writes the text to all the others, several times."""
    return [
        mail(sender, [one for one in circle if one != sender], text, 300 + 20 * turn + at)
        for turn in range(rounds)
        for at, sender in enumerate(circle)
    ]


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def published(store, model=True):
    """All that an app's Redis user can read, and the exports of profiles and topics, as text."""
    keys = {key.decode() for key in store.redis.scan_iter(store.keys.public("*"), count=10_000)}
    found = [list(export(store, what)) for what in ("people", "topics", "tag-topics")]
    for key in sorted(key for key in keys if not key.startswith(store.keys.private(""))):
        command, *arguments = _READS[store.redis.type(key)]
        found.append([key, store.redis.execute_command(command, key, *arguments)])
    return repr([found, model and store.redis.hgetall(store.keys.private("model"))]).lower()
