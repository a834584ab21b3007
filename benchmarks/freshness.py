"""How old changes get while Enron's last mails stream at a steady rate into a store of the rest.

Ten times a second a marker stands for all that has been sent, and is followed through the stages.
Its age when a stage is done with it bounds the age of every change, moved or not. Probes are mixed
in as well: a real mail from someone new, who heads a chain of three silent people. They must show,
and they are served first, so they tell the best case.

BENCHMARK_RATES lists events a second and seconds; BENCHMARK_OWNERS=2 divides `propagate`.
"""

import json
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.live_rig import Rig, enron_rig, milliseconds
from benchmarks.measure import Figure, option
from tests.live.deployment import Deployment
from tiecast.state.changelog import logged_bytes
from tiecast.state.offsets import read_offsets
from tiecast.state.profiles import read_documents
from tiecast.state.progress import STAGES, read_progress
from tiecast.state.redis.store import Store
from tiecast.state.store_settings import StoreSettings
from tiecast.streams.kafka.producer import Producer

_PROBES_PER_SECOND, _MARKERS_PER_SECOND, _POLLS_PER_SECOND = 5, 10, 30
_WARM_UP = 100
_DEGREES = ("sender", "direct contact", "second degree", "third degree")
# The stages that a change passes after ingest, on its way to each result.
_ROUTES = {
    "a profile": ("propagate",),
    "`who` by topic": ("propagate", "catalogue"),
    "`who` by words": ("keywords",),
    "a profile's keywords": ("keywords", "propagate"),
}


def run(data: Path) -> Iterator[Figure]:
    with enron_rig(data) as rig:
        for setting in option("RATES", "10:20 250:20 1000:20 3000:60").split():
            rate, seconds = map(int, setting.split(":"))
            with rig.deployment() as deployment:
                for figure in _at_rate(rig, deployment, rate, seconds):
                    yield Figure(f"at {rate:,} events/s, {figure.name}", figure.value, figure.unit)


def _at_rate(rig: Rig, deployment: Deployment, rate: int, seconds: int) -> Iterator[Figure]:
    streamed, store = rate * seconds + _WARM_UP, deployment.store
    chains = [json.dumps(tie).encode() for tie in _chains(seconds * _PROBES_PER_SECOND)]
    deployment.run("replay", rig.write("history", rig.events[:-streamed] + chains))
    owners = int(option("OWNERS", "1"))
    pids = [
        deployment.start_worker("--propagate-owners", owners, *stages)
        .wait_until_ready()
        .process.pid
        for stages in [(), *[("--stages", "propagate")] * (owners - 1)]
    ]
    events = iter(rig.events[-streamed:])
    mails = [one for one in map(json.loads, rig.events[-5_000:]) if _is_wordy(one)]
    with Producer(deployment.broker) as producer:
        producer.deliver(next(events) for _ in range(_WARM_UP))
        deployment.wait_until_settled()
        watcher, cpu, stage_cpu = _Watcher(store), rig.cpu(*pids), _cpu_of_stages(store)
        started = time.monotonic()
        for number in range(rate * seconds):
            time.sleep(max(0, started + number / rate - time.monotonic()))
            probe, remainder = divmod(number, rate // _PROBES_PER_SECOND)
            producer.send(next(events) if remainder else mails[probe] | watcher.probe(probe))
            watcher.sent += 1
        producer.flush()
    elapsed = time.monotonic() - started
    yield Figure("rate reached", rate * seconds / elapsed, "events/s")
    yield Figure("workers and Redis", (rig.cpu(*pids) - cpu) / elapsed, "cores")
    for stage, used in _cpu_of_stages(store).items():
        share = (used - stage_cpu[stage]) / elapsed / (owners if stage == "propagate" else 1)
        yield Figure(f"{stage}, without Redis", share, "cores an owner")
    deployment.wait_until_settled()
    yield from watcher.figures()


def _cpu_of_stages(store: Store) -> dict[str, float]:
    return {name: one.facts.get("cpu_seconds", 0) for name, one in read_progress(store)[1].items()}


def _name(probe: int, degree: int) -> str:
    return f"probe-{probe}-{degree}"


def _chains(probes: int) -> Iterator[dict[str, Any]]:
    """Each tie leads towards the sender, who thereby counts as answered."""
    for probe in range(probes):
        for degree in range(3):
            user, other = _name(probe, degree + 1), _name(probe, degree)
            yield {"type": "tie", "time": 0, "user": user, "other": other, "count": 50}


def _is_wordy(mail: dict[str, Any]) -> bool:
    text = mail.get("text") or ""
    counts = len(mail["recipients"]) <= StoreSettings().max_recipients and not mail.get("bulk")
    return counts and len(text) > 1_000 and "---" not in text and ">" not in text


@dataclass
class _Marker:
    result: str
    time: float
    goal: int  # events for ingest to read, and then bytes of the log for each stage to finish
    ahead: list[str] = field(default_factory=list)


class _Watcher:
    """Follows the markers, and polls the probes' profiles until each stops being a stranger's."""

    def __init__(self, store: Store) -> None:
        self._store, self.sent = store, sum(read_offsets(store).values())
        self._marked, self._marked_at = self.sent, 0.0
        self._markers: list[_Marker] = []
        self._probes: dict[str, tuple[int, float]] = {}
        self._delays: dict[str, list[float]] = defaultdict(list)
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def probe(self, number: int) -> dict[str, str]:
        for degree in range(len(_DEGREES)):
            self._probes[_name(number, degree)] = degree, time.monotonic()
        return {"sender": _name(number, 0)}

    def figures(self) -> Iterator[Figure]:
        time.sleep(0.3)
        self._finished.set()
        self._thread.join()
        assert not self._markers, "the stages settled without passing every marker"
        for result in "the store", *_ROUTES:
            if ages := self._delays[result]:
                yield Figure(f"oldest change not in {result}", max(ages), "s")
                third = len(ages) // 3
                for name, part in ("first", ages[:third]), ("last", ages[-third:]):
                    yield Figure(f"  median in the {name} third", milliseconds(part, 50) / 1e3, "s")
        for name in _DEGREES:
            if delays := self._delays[name]:
                yield Figure(f"probes, {name}, median", milliseconds(delays, 50), "ms")
                yield Figure(f"probes, {name}, p99", milliseconds(delays, 99), "ms")
        moved = sum(len(self._delays[name]) for name in _DEGREES)
        yield Figure(
            "probed profiles that never moved", len(self._probes), f"of {moved + len(self._probes)}"
        )

    def _poll(self) -> None:
        while not self._finished.wait(1 / _POLLS_PER_SECOND):
            self._mark()
            self._follow_markers()
            names = list(self._probes)
            for name, document in zip(names, read_documents(self._store, names), strict=True):
                if document and b'"basis":"popular"' not in document:
                    degree, sent = self._probes.pop(name)
                    self._delays[_DEGREES[degree]].append(time.monotonic() - sent)

    def _mark(self) -> None:
        now = time.monotonic()
        if self.sent > self._marked and now > self._marked_at + 1 / _MARKERS_PER_SECOND:
            # It is as old as the first event after the previous one.
            since, self._marked, self._marked_at = self._marked_at or now, self.sent, now
            routes = {"the store": (), **_ROUTES}.items()
            self._markers += [
                _Marker(result, since, self._marked, ["ingest", *route])
                for result, route in routes
                if set(route) <= set(STAGES)
            ]

    def _follow_markers(self) -> None:
        done = {"ingest": sum(read_offsets(self._store).values())}
        end, progress = read_progress(self._store)
        done |= {stage: logged_bytes(one.finished or "0") for stage, one in progress.items()}
        for marker in self._markers:
            while marker.ahead and done[marker.ahead[0]] >= marker.goal:
                marker.ahead, marker.goal = marker.ahead[1:], logged_bytes(end)
            if not marker.ahead:
                self._delays[marker.result].append(time.monotonic() - marker.time)
        self._markers = [marker for marker in self._markers if marker.ahead]
