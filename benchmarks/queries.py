"""The apps' queries on Enron: through the client, over HTTP, and as commands.

BENCHMARK_MODEL may name a folder that `tiecast train` wrote, to save training one. Enron has no
bookmarks, so some are made from its topics' keywords for `recommend` to choose among.
"""

import contextlib
import http.client
import json
import os
import random
import secrets
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgspec

from benchmarks.measure import Figure, Stopwatch, event_file
from tiecast import Client
from tiecast.settings import Settings
from tiecast.state.keywords import index
from tiecast.state.people import read_people
from tiecast.state.redis.embedded import scratch_redis
from tiecast.streams.importers.event_files import Chunk, read_files
from tiecast.streams.replay import replay

ASKED = 500
FULL_SCALE = 400_000
BOOKMARKS = 20_000
TEXTS, WORDS_PER_TEXT = 50, 30
TIECAST = [sys.executable, "-m", "tiecast"]


def run(data: Path) -> Iterator[Figure]:
    with scratch_redis() as url, Client(url) as client:
        settings = Settings(redis=url, model=os.environ.get("BENCHMARK_MODEL"))
        store = settings.open_store(write=True)
        identities, draw = settings.identities(store), random.Random(0)
        replay(store, identities, read_files([event_file(data, "enron")]))
        writers = read_people(store, "mail")
        keywords = [topic.keywords for topic in client.topics(limit=2_000)]
        replay(store, identities, [bookmarks(draw, writers, keywords)])
        # Half are writers, whose neighbourhoods are the large ones.
        everyone = [one for one in read_people(store) if client.person(one)]
        people = draw.sample(writers, ASKED // 2) + draw.sample(everyone, ASKED // 2)
        yield from lookups(client, people)
        yield from queries(client, people, keywords, messages(data))
        yield from over_http(url, people)
        yield from commands(url, people[0], keywords[0][0])
        yield from at_full_scale(client, messages(data))


def bookmarks(draw: random.Random, users: list[str], keywords: list[list[str]]) -> Chunk:
    events = [
        {
            "type": "bookmark",
            "time": 1e9,
            "user": draw.choice(users),
            "url": f"https://x.org/{page}",
        }
        | {"title": " ".join(random.Random(page).choices(keywords[page % len(keywords)], k=8))}
        for page in draw.choices(range(BOOKMARKS), k=BOOKMARKS)
    ]
    return Chunk("bookmarks", range(BOOKMARKS), [json.dumps(event).encode() for event in events])


def lookups(client: Client, people: Sequence[str]) -> Iterator[Figure]:
    redis: Any = client.store.redis
    sides = {
        "bare GET and json.loads": lambda one: json.loads(redis.get(f"tiecast:person:{one}")),
        "Client.person": client.person,
    }
    rounds = [[durations(ask, people) for ask in sides.values()] for _ in range(10)]
    bare, ours = (statistics.median(t for one in rounds for t in one[side]) for side in (0, 1))
    for name, median in zip(sides, (bare, ours), strict=True):
        yield Figure(f"{name}: median", median * 1e6, "us")
    yield Figure("Client.person over a bare GET", ours / bare, "times")


def queries(
    client: Client, people: Sequence[str], keywords: list[list[str]], mails: list[str]
) -> Iterator[Figure]:
    draw = random.Random(0)
    texts = [" ".join(draw.choices(draw.choice(keywords), k=WORDS_PER_TEXT)) for _ in range(TEXTS)]
    words = {one: " ".join(draw.choice(keywords)[:2]) for one in people}
    asks: Mapping[str, Callable[[str], object]] = {
        "why": client.why,
        "who": lambda one: client.who(words[one]),
        "who, a whole message": lambda _: client.who(draw.choice(mails)),
        "who, near": lambda one: client.who(words[one], near=one),
        "similar": client.similar,
        "recommend": client.recommend,
        f"rank, {TEXTS} texts": lambda one: client.rank(one, texts),
        "ties": client.ties,
    }
    for name, ask in asks.items():
        yield Figure(f"{name}: first call", durations(ask, people[:1])[0] * 1e3, "ms")
        yield from spread(name, durations(ask, people))
        yield from spread(f"{name}, CPU in the client", durations(ask, people, time.process_time))


def messages(data: Path) -> list[str]:
    """Some real mails of ordinary length, as a caller would paste them."""
    chunks = read_files([event_file(data, "enron")])
    mails = (json.loads(payload) for chunk in chunks for payload in chunk.payloads[::300])
    return [
        f"{one.get('subject', '')}\n{one['text']}"
        for one in mails
        if len(one.get("text", "")) > 200
    ]


def at_full_scale(client: Client, mails: list[str]) -> Iterator[Figure]:
    """`who` on a synthetic index: Enron's people, copied until there are 400,000.

    The copies bring no new words, so each word's list is longer than a real company's would be.
    """
    store, before = client.store, client.store.redis.info("memory")["used_memory"]
    records = index.read_records(store, sorted(index.scan_names(store)))
    packed = [
        index.pack_record(True, one.summary.tobytes(), one.entries.tobytes())
        for one in records
        if one
    ]
    random.Random(0).shuffle(packed)
    totals = index.read_totals(store)
    blocks = totals.blocks + -(-(FULL_SCALE - len(packed)) // index.BLOCK)
    for first in range(totals.blocks * index.BLOCK, blocks * index.BLOCK, index.BLOCK):
        transaction, numbers = store.transaction(), range(first, first + index.BLOCK)
        index.write_records(
            transaction, {n: (f"copy{n}@example.org", packed[n % len(packed)]) for n in numbers}
        )
        transaction.commit()
    store.atomically(
        lambda one: index.write_totals(one, msgspec.structs.replace(totals, blocks=blocks))
    )
    added = store.redis.info("memory")["used_memory"] - before
    yield Figure("the copies' records and postings", added / 1e6, "MB")
    for name, texts in (
        ("two words", [" ".join(one.split()[:2]) for one in mails]),
        ("a whole message", mails),
    ):
        yield from spread(f"who at 400,000 people, {name}", durations(client.who, texts))


def over_http(url: str, people: Sequence[str]) -> Iterator[Figure]:
    command = [*TIECAST, "serve", "--redis", url, "--port", "0"]
    token = secrets.token_hex()
    variables, headers = os.environ | {"TIECAST_TOKEN": token}, {"Authorization": f"Bearer {token}"}
    server = subprocess.Popen(command, stdout=subprocess.PIPE, env=variables)
    with server, contextlib.ExitStack() as end:
        end.callback(server.terminate)
        address = urlsplit(server.stdout.readline().decode().split()[-1])
        connection = http.client.HTTPConnection(address.netloc)
        for route in "lookup", "why", "similar", "recommend":

            def ask(person: str, route: str = route) -> None:
                connection.request(
                    "GET", f"/v1/{route}?{urlencode({'person': person})}", headers=headers
                )
                response = connection.getresponse()
                if response.read() and response.status != 200:
                    raise SystemExit(f"/v1/{route} answered {response.status}")

            ask(people[0])
            yield from spread(f"HTTP {route}", durations(ask, people))


def commands(url: str, person: str, word: str) -> Iterator[Figure]:
    lines = {
        "python -c 'from tiecast import Client'": [
            sys.executable,
            "-c",
            "from tiecast import Client",
        ],
        "tiecast --help": [*TIECAST, "--help"],
        "tiecast who": [*TIECAST, "who", word],
    } | {f"tiecast {name}": [*TIECAST, name, person] for name in ("lookup", "ties", "why")}
    for name, line in lines.items():
        watches = [Stopwatch() for _ in range(3)]
        for watch in watches:
            with watch:
                subprocess.check_output(line, env=os.environ | {"TIECAST_REDIS": url})
        yield Figure(f"{name}: wall", statistics.median(one.wall for one in watches), "s")
        yield Figure(f"{name}: CPU", statistics.median(one.cpu for one in watches), "s")


def durations(
    ask: Callable[[str], object],
    people: Sequence[str],
    clock: Callable[[], float] = time.perf_counter,
) -> list[float]:
    times = []
    for person in people:
        started = clock()
        ask(person)
        times.append(clock() - started)
    return times


def spread(name: str, times: list[float]) -> Iterator[Figure]:
    yield Figure(f"{name}: median", statistics.median(times) * 1e3, "ms")
    yield Figure(f"{name}: p99", statistics.quantiles(times, n=100)[-1] * 1e3, "ms")
