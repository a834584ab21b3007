"""`tiecast forget` of ordinary people, as a whole command: with a worker running, and without.

BENCHMARK_SETS names the data sets, and BENCHMARK_MODEL a trained model of Enron.
"""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measure import Figure, Stopwatch, event_file, option
from tests.live.apache_kafka import ApacheKafka
from tests.live.deployment import Deployment
from tests.live.processes import RedisServer
from tiecast.state.people import WRITERS, read_people
from tiecast.state.progress import STAGES

_WITH_A_WORKER, _WITHOUT = 7, 3


def run(data: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ApacheKafka(folder / "kafka") as kafka, RedisServer(folder / "redis") as redis:
            for name in option("SETS", "enron math").split():
                model = option("MODEL", "") if name == "enron" else ""
                pinned = {"model": str(Path(model).resolve())} if model else {}
                with Deployment(folder, kafka.address, redis.url, **pinned) as deployment:
                    deployment.run("replay", event_file(data, name))
                    yield from _forget(deployment, name)


def _forget(deployment: Deployment, name: str) -> Iterator[Figure]:
    writers = read_people(deployment.store, *WRITERS)
    people = random.Random(0).sample(writers, _WITHOUT + _WITH_A_WORKER)

    def timed(label: str, count: int) -> Iterator[Figure]:
        seconds = []
        for _ in range(count):
            with Stopwatch() as watch:
                deployment.run("forget", people.pop())
            seconds.append(watch.wall)
        yield Figure(f"{name}, {label}, median", median(seconds), "s")
        yield Figure(f"{name}, {label}, longest of {count}", max(seconds), "s")

    yield from timed("no worker", _WITHOUT)
    deployment.start_worker().wait_until_ready()
    deployment.wait_until(lambda: deployment.logs().count(" is running") >= len(STAGES))
    deployment.run("forget", "a stranger")  # returns once every stage has loaded
    yield from timed("a worker running", _WITH_A_WORKER)
