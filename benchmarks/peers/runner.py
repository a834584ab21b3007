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
_PEERS = "quixstreams==3.28.1", "tomotopy==0.14.0"
_SHARED_PACKAGES = "gensim", "hiredis", "numpy", "pystemmer", "redis"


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
    topics = load_model(str(rig.model)).topics
    corpus, quix = rig.write("corpus", rig.events[::25]), _quix_python()
    gensim, tomotopy = rig.folder / "gensim", rig.folder / "tomotopy"
    for model in gensim, tomotopy:
        training = [quix, HERE / "topic_models.py", corpus, str(topics.size), model]
        subprocess.run(training, check=True)
    yield "plain stack", _time(rig, sys.executable, "plain_stack", rig.events[::20], gensim)
    yield "Quix with gensim", _time(rig, quix, "quix_streams", rig.events[::10], gensim)
    yield "Quix with tomotopy", _time(rig, quix, "quix_streams", rig.events[::4], tomotopy)


def _time(rig: Rig, python: Path | str, peer: str, events: list[bytes], model: Path) -> Speed:
    broker = Broker(rig.kafka.address, topic_prefix=f"{peer}.{model.name}")
    url = f"{rig.redis.url}/1"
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
    home = user_cache_path("tiecast") / "-".join(_PEERS).replace("==", "-")
    python, complete = home / "bin" / "python", home / "complete"
    if not complete.exists():
        alike = [f"{name}=={version(name)}" for name in _SHARED_PACKAGES]
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_PEERS, *alike], check=True)
        complete.touch()
    return python
