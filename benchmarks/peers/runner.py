"""Runs the peers on an even sample of the events, and times them once they have warmed up."""

import subprocess
import sys
import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import redis
from platformdirs import user_cache_path

from benchmarks.live_rig import Rig
from tests.live.processes import wait_until
from tiecast.state.model_files import load_model
from tiecast.streams.kafka.broker import Broker
from tiecast.streams.kafka.producer import Producer

HERE = Path(__file__).parent
_QUIX = "quixstreams==3.28.1"


class Speed(NamedTuple):
    events: int
    wall: float
    cpu: float

    @property
    def rate(self) -> float:
        return self.events / self.wall

    @property
    def cost(self) -> float:
        return 1e6 * self.cpu / self.events


def run_peers(rig: Rig) -> Iterator[tuple[str, Speed]]:
    topics, model = load_model(str(rig.model)).topics, rig.folder / "gensim"
    corpus = rig.write("corpus", rig.events[::25])
    training = [sys.executable, HERE / "train_gensim.py", corpus, str(topics.size), model]
    subprocess.run(training, check=True)
    yield "plain stack", _time(rig, sys.executable, "plain_stack", rig.events[::20], model)
    yield "Quix Streams", _time(rig, _quix_python(), "quix_streams", rig.events[::10], model)


def _time(rig: Rig, python: Path | str, peer: str, events: list[bytes], model: Path) -> Speed:
    broker, url = Broker(rig.kafka.address, topic_prefix=peer), f"{rig.redis.url}/1"
    with Producer(broker) as producer:
        producer.deliver(events)
    store = redis.Redis.from_url(url)
    store.flushdb()
    command = [python, HERE / f"{peer}.py", broker.address, broker.topic("email"), url, model]
    process = subprocess.Popen(command, cwd=rig.folder)

    def reach(count: int) -> tuple[int, float, float]:
        def done() -> int:
            assert process.poll() is None, f"{peer} has ended"
            return n if (n := int(store.get("done") or 0)) >= count else 0

        return wait_until(done, seconds=900, every=0.02), time.monotonic(), rig.cpu(process.pid)

    try:
        # The last batch may wait for a timer, so it is left out with the first.
        first, last = reach(len(events) // 20), reach(len(events) * 8 // 10)
    finally:
        process.kill()
        process.wait()
    return Speed(last[0] - first[0], last[1] - first[1], last[2] - first[2])


def _quix_python() -> Path:
    """Quix Streams needs an older confluent-kafka than tiecast, so it has its own environment."""
    home = user_cache_path("tiecast") / _QUIX.replace("==", "-")
    python, complete = home / "bin" / "python", home / "complete"
    if not complete.exists():
        alike = [f"{name}=={version(name)}" for name in ("gensim", "hiredis", "numpy", "redis")]
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", _QUIX, *alike], check=True)
        complete.touch()
    return python
