"""From `send` to a reader's GET, while the end of Enron streams into a store that has the rest.

Most mail moves nobody by more than the tolerance, and so shows in no profile. Probes are mixed
in that must show: a real mail, but from someone new, who heads a chain of three silent people.
"""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.live_rig import enron_rig, milliseconds
from benchmarks.measure import Figure
from tests.live.deployment import Deployment
from tiecast.state.profiles import profile_key
from tiecast.state.progress import read_progress
from tiecast.state.store_settings import StoreSettings
from tiecast.streams.kafka.producer import Producer

_SECONDS = 20
_PROBES_PER_SECOND = 5
_PROBES = _SECONDS * _PROBES_PER_SECOND
_RATES = (1_000, 10)
_DEGREES = ("sender", "direct contact", "second degree", "third degree")


def run(data: Path) -> Iterator[Figure]:
    with enron_rig(data) as rig, rig.deployment() as deployment:
        streamed = sum(_RATES) * _SECONDS + 100
        chains = [json.dumps(tie).encode() for rate in _RATES for tie in _chains(rate)]
        deployment.run("replay", rig.write("history", rig.events[:-streamed] + chains))
        pid = deployment.start_worker().wait_until_ready().process.pid
        rest = iter(rig.events[-streamed:])
        long_mails = [one for one in map(json.loads, rig.events[-5_000:]) if _is_wordy(one)]
        with Producer(deployment.broker) as producer:
            producer.deliver(next(rest) for _ in range(100))
            for rate in _RATES:
                deployment.wait_until_settled()
                reader, cpu = _Reader(deployment), rig.cpu(pid)
                _stream(producer, reader, rest, long_mails, rate)
                cores = (rig.cpu(pid) - cpu) / _SECONDS
                yield Figure(f"at {rate:,} events/s, worker and Redis", cores, "cores")
                deployment.wait_until_settled()
                yield from reader.figures(f"at {rate:,} events/s")


def _name(rate: int, probe: int, degree: int) -> str:
    return f"probe-{rate}-{probe}-{degree}"


def _chains(rate: int) -> Iterator[dict[str, Any]]:
    for probe in range(_PROBES):
        for degree in range(3):
            user, other = _name(rate, probe, degree), _name(rate, probe, degree + 1)
            yield {"type": "tie", "time": 0, "user": user, "other": other, "count": 50}


def _is_wordy(mail: dict[str, Any]) -> bool:
    text = mail.get("text") or ""
    counts = len(mail["recipients"]) <= StoreSettings().max_recipients and not mail.get("bulk")
    return counts and len(text) > 1_000 and "---" not in text and ">" not in text


def _stream(
    producer: Producer,
    reader: "_Reader",
    events: Iterator[bytes],
    mails: list[dict[str, Any]],
    rate: int,
) -> None:
    started = time.monotonic()
    for number in range(rate * _SECONDS):
        time.sleep(max(0, started + number / rate - time.monotonic()))
        probe, remainder = divmod(number, rate // _PROBES_PER_SECOND)
        if remainder:
            producer.send(next(events))
        else:
            names = [_name(rate, probe, degree) for degree in range(4)]
            reader.watch(names)
            producer.send(mails[probe] | {"sender": names[0]})
    producer.flush()


class _Reader:
    """Polls the probes' documents until each stops being a stranger's."""

    def __init__(self, deployment: Deployment) -> None:
        self._store = deployment.store
        self._watched: dict[str, tuple[int, float]] = {}
        self._delays: dict[int, list[float]] = defaultdict(list)
        self._stalest = 0.0
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def watch(self, names: list[str]) -> None:
        for degree, name in enumerate(names):
            self._watched[profile_key(self._store.keys, name)] = degree, time.monotonic()

    def figures(self, label: str) -> Iterator[Figure]:
        time.sleep(0.1)
        self._finished.set()
        self._thread.join()
        for degree, name in enumerate(_DEGREES):
            if delays := self._delays[degree]:
                yield Figure(f"{label}, {name}, median", milliseconds(delays, 50), "ms")
                yield Figure(f"{label}, {name}, p99", milliseconds(delays, 99), "ms")
        yield Figure(
            f"{label}, profiles that no probe moved", len(self._watched), f"of {4 * _PROBES}"
        )
        yield Figure(f"{label}, oldest change not yet within tolerance", self._stalest, "s")

    def _poll(self) -> None:
        checked = 0.0
        while not self._finished.wait(0.008):
            keys = list(self._watched)
            for key, document in zip(
                keys, self._store.redis.mget(keys) if keys else (), strict=True
            ):
                if b'"basis":"popular"' not in document:
                    degree, sent = self._watched.pop(key)
                    self._delays[degree].append(time.monotonic() - sent)
            if time.monotonic() > checked + 0.1:
                checked, since = time.monotonic(), read_progress(self._store)[1]["propagate"].since
                self._stalest = max(self._stalest, time.time() - since if since else 0)
