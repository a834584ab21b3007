"""Breaks workers, Redis and Kafka at random during a stream, then compares with a clean replay.

`python -m tests.live.fault_run` makes 100 faults on Apache Kafka.
"""

import itertools
import json
import random
import signal
import tempfile
import time
from pathlib import Path

import click

from tests.core import poison
from tests.live.agreement import assert_agreement
from tests.live.apache_kafka import ApacheKafka
from tests.live.deployment import Deployment
from tests.live.processes import RedisServer, Sentinel, run_tiecast
from tests.live.samples import write_raw
from tiecast.state.redis.store import Store
from tiecast.state.rejections import read_rejections
from tiecast.state.tallies import read_counts
from tiecast.streams.events import encode
from tiecast.streams.generate import Organisation
from tiecast.streams.kafka.producer import Producer

SESSION_TIMEOUT = 4


class Faults:
    """Each public method but `stream` is a fault, and ends with its cause lifted."""

    def __init__(self, deployment, sentinel, kafka, seed):
        self._deployment, self._sentinel, self._kafka = deployment, sentinel, kafka
        self._random = random.Random(seed)
        self._workers = [self._start_worker(), self._start_worker()]
        self._sent = []
        self._poison = itertools.cycle(poison.payloads())
        self.poison_sent = set()

    @property
    def _redis(self):
        return self._sentinel.primary

    def stream(self, events, faults):
        """Send a share of the events just before each fault, so that it finds work in hand."""
        with Producer(self._deployment.broker, timeout=300) as self._producer:
            for worker in self._workers:
                worker.wait_until_ready()
            for number, fault in enumerate(faults):
                first, last = (len(events) * n // len(faults) for n in (number, number + 1))
                self._producer.deliver(events[first:last])
                self._sent += events[first:last]
                time.sleep(self._random.random() / 10)
                getattr(self, fault)()
                if self._random.random() < 0.6:  # otherwise the next fault strikes the recovery
                    self._deployment.wait_until_read()
                yield fault

    def kill_worker(self):
        victim = self._take_worker()
        victim.kill()
        self._deployment.workers.remove(victim)
        self._workers.append(self._start_worker())

    def kill_stage(self):
        if stages := [stage for worker in self._workers for stage in worker.stage_processes()]:
            self._random.choice(stages).kill()

    def pause_worker(self):
        """The others take over its share, and it wakes believing that it still has it."""
        victim = self._random.choice(self._workers).wait_until_ready()
        victim.signal_all(signal.SIGSTOP)
        self._producer.deliver(self._sent[-50:])
        time.sleep(SESSION_TIMEOUT + 1)
        self._deployment.wait_until_read()
        victim.signal_all(signal.SIGCONT)

    def rebalance(self):
        if len(self._workers) == 2:
            self._workers.append(self._start_worker())
        else:
            assert self._take_worker().wait_until_ready().stop() == 0

    def restart_redis(self):
        self._redis.client.save()
        self.restore_redis()

    def restore_redis(self):
        """It comes back as it was at its last restart, or empty."""
        self._wait_until_started()
        self._redis.kill()
        time.sleep(self._random.random() * 2)
        self._redis.start()

    def restore_backup(self):
        """The backup is from the last such fault, and was taken while the workers caught up."""
        self._wait_until_started()
        self._deployment.wait_until(self._deployment.store.exists)
        if not (self._deployment.folder / "backup").exists():
            self._deployment.run("backup", "backup")
        self._deployment.run("restore", "backup", "--replace")
        self._deployment.run("backup", "backup")

    def fail_over(self):
        def write():
            self._producer.deliver(self._sent[-50:])
            time.sleep(self._random.random())

        self._wait_until_started()
        self._sentinel.fail_over(write)

    def send_poison(self):
        payloads = list(itertools.islice(self._poison, 5))
        write_raw(self._deployment.broker, payloads)
        self.poison_sent.update(payloads)

    def fill_redis(self):
        self._wait_until_started()
        self._redis.client.config_set("maxmemory", 1)
        self._producer.deliver(self._sent[-50:])
        time.sleep(self._random.random() * 2)
        self._redis.client.config_set("maxmemory", 0)

    def restart_kafka(self):
        for worker in self._workers:
            worker.wait_until_ready()
        self._kafka.kill()
        self._kafka.start()

    def resend(self):
        first = self._random.randrange(len(self._sent))
        self._producer.deliver(self._sent[first : first + 1_000])

    def _start_worker(self):
        options = "--session-timeout", SESSION_TIMEOUT, "--propagate-owners", 2
        return self._deployment.start_worker(*options)

    def _wait_until_started(self):
        """A worker that finds no Redis on starting says so and ends."""
        for worker in self._workers:
            worker.get("/health")

    def _take_worker(self):
        return self._workers.pop(self._random.randrange(len(self._workers)))


# Of a hundred.
SHARES = {
    "kill_worker": 15,
    "kill_stage": 12,
    "pause_worker": 12,
    "rebalance": 12,
    "restart_redis": 7,
    "restore_redis": 6,
    "restore_backup": 5,
    "fail_over": 5,
    "fill_redis": 6,
    "restart_kafka": 5,
    "resend": 8,
    "send_poison": 7,
}


def fault_run(folder, address, kafka, history, model, faults, seed, report=lambda line: None):
    """`kafka` is the ApacheKafka at `address`, if it is one. `history` is a file of events."""
    with (
        RedisServer(folder / "redis") as redis,
        Sentinel(folder / "sentinel", redis) as sentinel,
        Deployment(folder, address, sentinel.primary_url, model=str(model)) as deployment,
    ):
        run = Faults(deployment, sentinel, kafka, seed)
        for number, fault in enumerate(run.stream(history.read_bytes().splitlines(), faults)):
            report(f"{number + 1} {fault}")
        deployment.wait_until_settled()
        valid = run.poison_sent & {json.dumps(one).encode() for one in poison.VALID.values()}
        assert len([*read_rejections(deployment.store)]) >= len(run.poison_sent - valid)
        (folder / "poison.jsonl").write_bytes(b"".join(one + b"\n" for one in sorted(valid)))
        files = [history, folder / "poison.jsonl"] if valid else [history]
        deployment.run("replay", *files, namespace="clean", kafka="")
        clean = Store.open(sentinel.primary_url, "clean")
        people, distance = assert_agreement(deployment.store, clean)
        report(f"{read_counts(deployment.store)}")
        report(f"The exports agree: {people:,} people, published scores within {distance:.4f}")


@click.command()
@click.option("--faults", default=100, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--logs", type=click.Path(path_type=Path), help="Keep the files in this new folder.")
def main(faults, seed, logs):
    with (
        tempfile.TemporaryDirectory() as name,
        ApacheKafka((logs or Path(name)) / "kafka") as kafka,
    ):
        folder = (logs or Path(name)).resolve()
        history, model = folder / "history.jsonl", folder / "model"
        events = Organisation(1_000, seed, messages=300 * faults).events()
        history.write_bytes(b"".join(encode(event) + b"\n" for event in events))
        run_tiecast(folder, "train", history, "--out", model)
        hundreds = -(-faults // 100)
        drawn = random.Random(seed).sample(
            list(SHARES), faults, counts=[n * hundreds for n in SHARES.values()]
        )
        fault_run(folder, kafka.address, kafka, history, model, drawn, seed, click.echo)


if __name__ == "__main__":
    main()
