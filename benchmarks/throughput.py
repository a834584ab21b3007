"""Enron through Apache Kafka and by `replay`, beside three peers that do not propagate.

Workers are warmed up and then held while `publish` fills Kafka, so that they drain a backlog at
full speed, while the stages after ingest give way. `freshness` measures a steady stream.
`replay` is timed as a whole command, start-up included.
"""

import json
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.live_rig import Rig, enron_rig, milliseconds
from benchmarks.measure import Figure, Stopwatch
from benchmarks.peers.runner import Speed, run_peers
from tests.live.deployment import Deployment
from tiecast.client import Client
from tiecast.streams.kafka.producer import Producer

_WARM_UP = 200
_LAYOUTS = {
    "all stages": [()],
    "one ingest worker": [("--stages", "ingest")],
    "two ingest workers": [("--stages", "ingest")] * 2,
}


def run(data: Path) -> Iterator[Figure]:
    with enron_rig(data) as rig, ExitStack() as stack:
        speeds = dict(run_peers(rig))
        peers = list(speeds)
        held = {
            name: stack.enter_context(rig.deployment(topic_prefix="enron")) for name in _LAYOUTS
        }
        _warm_up_and_hold(rig, held)
        rest = rig.write("rest", rig.events[_WARM_UP:])
        with Stopwatch() as watch:
            held["all stages"].run("publish", rest)
        speeds["publish"] = Speed(len(rig.events) - _WARM_UP, watch.wall, watch.cpu)
        for name, deployment in held.items():
            speeds[name], lookups = _release(rig, deployment, settle=name == "all stages")
            if lookups:
                yield Figure("lookups during ingest, median", milliseconds(lookups, 50), "ms")
                yield Figure("lookups during ingest, p99", milliseconds(lookups, 99), "ms")
        speeds["replay"] = _replay(rig)
    for name, speed in speeds.items():
        yield Figure(f"{name}, rate", speed.rate, "events/s")
        yield Figure(f"{name}, CPU", speed.cost, "us/event")
    best = max(peers, key=lambda name: speeds[name].rate)
    for ours, theirs in (
        ("all stages", "plain stack"),
        ("all stages", best),
        ("one ingest worker", best),
        ("replay", "plain stack"),
        ("two ingest workers", "one ingest worker"),
    ):
        a, b = speeds[ours], speeds[theirs]
        yield Figure(f"{ours} against {theirs}, by wall time", a.rate / b.rate, "times")
        yield Figure(f"{ours} against {theirs}, by CPU", b.cost / a.cost, "times")


def _warm_up_and_hold(rig: Rig, deployments: dict[str, Deployment]) -> None:
    for name, deployment in deployments.items():
        for options in _LAYOUTS[name]:
            deployment.start_worker("--session-timeout", 1_800, *options)
    with Producer(deployments["all stages"].broker) as producer:
        producer.deliver(rig.events[:_WARM_UP])
    deployments["all stages"].wait_until_settled()
    for deployment in deployments.values():
        deployment.wait_until_shared()
        deployment.wait_until_read()
        for worker in deployment.workers:
            worker.signal_all(signal.SIGSTOP)


def _release(rig: Rig, deployment: Deployment, *, settle: bool) -> tuple[Speed, list[float]]:
    """Let the workers go, and with all stages look someone up a hundred times a second."""
    ends, pids = deployment.ends(), [worker.process.pid for worker in deployment.workers]
    client = Client(rig.redis.url, deployment.settings["namespace"])
    person, lookups = json.loads(rig.events[0])["sender"], []
    finished = deployment.has_settled if settle else deployment.has_read

    def look_up_and_check() -> bool:
        for _ in range(5 * settle):
            asked = time.perf_counter()
            client.person(person)
            lookups.append(time.perf_counter() - asked)
            time.sleep(0.005)
        return finished(ends)

    cpu, started = rig.cpu(*pids), time.monotonic()
    for worker in deployment.workers:
        worker.signal_all(signal.SIGCONT)
    deployment.wait_until(look_up_and_check, seconds=1_800)
    speed = Speed(len(rig.events) - _WARM_UP, time.monotonic() - started, rig.cpu(*pids) - cpu)
    for worker in deployment.workers:
        worker.stop()
    deployment.store.clear()
    return speed, lookups


def _replay(rig: Rig) -> Speed:
    everything, redis_cpu = rig.write("everything", rig.events), rig.cpu()
    with Stopwatch() as watch:
        rig.deployment().run("replay", everything)
    return Speed(len(rig.events), watch.wall, watch.cpu + rig.cpu() - redis_cpu)
