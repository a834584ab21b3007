"""What the demo sends, and what it says of the results."""

import shlex
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from click import echo

from tiecast.commands.output import share_line
from tiecast.demo.service import Service
from tiecast.queries.results import Lookup
from tiecast.state.profiles import profile_key
from tiecast.state.progress import unsettled_stages
from tiecast.state.redis.embedded import server_program
from tiecast.state.tallies import read_counts
from tiecast.streams.generate import Organisation

_EVENTS_PER_SECOND = 20


class Story:
    def __init__(self, service: Service, organisation: Organisation) -> None:
        self._service, self._organisation = service, organisation
        self._history = list(organisation.events())
        self._sent = 0

    def send_history(self) -> None:
        people, writers = self._organisation.people, self._organisation.contributors
        echo(
            f"\nSending {len(self._history):,} events of {len(people)} made-up people, of whom "
            f"{len(writers)} ever write.\nThe worker learns their topics, then profiles everyone. "
            "(A first run also compiles, for a minute or so.)"
        )
        self._send(self._history)
        senders = Counter(event["sender"] for event in self._history if "sender" in event)
        [(writer, messages)] = senders.most_common(1)
        _show(f"{writer} wrote {messages} messages", self._interests_of(writer))
        reader = next(person for person in people if person not in writers)
        _show(f"{reader} wrote nothing", self._interests_of(reader))

    def welcome_newcomer(self) -> None:
        newcomer, client = self._organisation.newcomer, self._service.client
        echo(f"\n{newcomer} joins, and has {'a' if client.person(newcomer) else 'no'} profile.")
        first, *others = self._organisation.welcome()
        started = time.monotonic()
        self._service.producer.deliver([first])
        self._sent += 1
        profile = self._interests_of(newcomer)
        delay = 1_000 * (time.monotonic() - started)
        _show(f"{delay:.0f} ms after {first['sender']} writes to them", profile)
        self._send(others)
        _show(f"After {len(others)} more mails from that team", self._interests_of(newcomer))
        why = client.why(newcomer, limit=3)
        echo(f"\nThey have written nothing. `{why.label}` comes from:")
        for source in why.sources:
            echo(share_line(source.share, source.person))

    def suggest(self, explorer: str) -> None:
        store, newcomer = self._service.store, self._organisation.newcomer
        beside_server = Path(server_program().replace("-server", "-cli"))
        place = (
            ["-s", unquote(store.url.removeprefix("unix://"))]
            if store.url.startswith("unix://")
            else ["-u", store.url]
        )
        redis_cli = [str(beside_server) if beside_server.exists() else "redis-cli", *place]
        options = shlex.join(["--redis", store.url, "--namespace", store.keys.namespace])
        echo(f"\nThe explorer is at {explorer}\nTry these in another terminal:")
        echo(f"  {shlex.join([*redis_cli, 'GET', profile_key(store.keys, newcomer)])}")
        echo(f"  tiecast why {newcomer} {options}")
        echo(f"  tiecast publish YOUR_FILE --kafka {self._service.kafka}")

    def keep_streaming(self, seconds: float) -> None:
        deadline, events = time.monotonic() + seconds, self._later_events()
        while time.monotonic() < deadline:
            self._service.check()
            self._service.producer.deliver([next(events)])
            time.sleep(1 / _EVENTS_PER_SECOND)

    def _later_events(self) -> Iterator[dict[str, Any]]:
        span = self._organisation.end - self._organisation.start
        for lap in count(1):
            for event in self._history:
                if event["type"] not in ("profile", "tie"):
                    yield event | {"time": event["time"] + lap * span}

    def _send(self, events: list[dict[str, Any]]) -> None:
        self._service.producer.deliver(events)
        self._sent += len(events)
        self._service.wait_for(self._has_settled)

    def _has_settled(self) -> bool:
        counts = read_counts(self._service.store)
        read = counts["applied"] + counts["repeated"]
        return read >= self._sent and not unsettled_stages(self._service.store)

    def _interests_of(self, person: str) -> Lookup:
        return self._service.wait_for(lambda: self._service.client.person(person))


def _show(heading: str, profile: Lookup) -> None:
    echo(f"\n{heading} (basis: {profile.basis}):")
    for interest in profile.interests[:3]:
        echo(share_line(interest.score, interest.label))
