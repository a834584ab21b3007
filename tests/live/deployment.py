"""Workers on one Redis namespace and one set of topics, as tests and benchmarks run them."""

import itertools
import secrets
from contextlib import closing

from kafka import KafkaConsumer, TopicPartition

from tests.live.processes import WorkerProcess, run_tiecast, wait_until
from tiecast.settings import Settings
from tiecast.state.offsets import read_offsets
from tiecast.state.progress import unsettled_stages
from tiecast.state.redis.store import Store
from tiecast.streams.kafka.admin import Admin
from tiecast.streams.kafka.broker import Broker
from tiecast.streams.kafka.reader import source_of


class Deployment:
    def __init__(self, folder, kafka, redis, **settings):
        name = f"live{secrets.token_hex(4)}"
        defaults = {"kafka": kafka, "redis": redis, "namespace": name, "topic_prefix": name}
        self.folder, self.settings = folder, defaults | settings
        self.broker = Broker.from_settings(Settings(**self.settings))
        self.store = Store(redis, self.settings["namespace"])
        self.workers = []
        self._numbers = itertools.count()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            worker.kill()
        self.store.close()

    def start_worker(self, *options):
        log = self.folder / f"{self.settings['namespace']}-worker{next(self._numbers)}.log"
        self.workers.append(WorkerProcess(log, options, self.settings))
        return self.workers[-1]

    def run(self, *arguments, **settings):
        run_tiecast(self.folder, *arguments, **self.settings | settings)

    def partitions(self):
        with Admin(self.broker) as admin:
            return admin.event_partitions()

    def ends(self):
        """The offset after the last record of each partition that has had any."""
        with Admin(self.broker) as admin, closing(KafkaConsumer(**admin.options)) as consumer:
            # A broker that has just started may not list the topics yet.
            partitions = [TopicPartition(*one) for one in wait_until(admin.event_partitions)]
            ends = consumer.end_offsets(partitions, timeout_ms=120_000)
        return {source_of(*one): end for one, end in ends.items() if end}

    def has_read(self, ends):
        return read_offsets(self.store).items() >= ends.items()

    def has_settled(self, ends):
        return self.has_read(ends) and not unsettled_stages(self.store)

    def wait_until(self, condition, seconds=300):
        """Fails as soon as a worker has."""

        def while_alive():
            for worker in self.workers:
                ended_badly = worker.process.poll() not in (None, 0)
                assert not ended_badly, f"a worker failed:\n{worker.log}"
                assert "Traceback" not in worker.log, worker.log
            return condition()

        return wait_until(while_alive, self.logs, seconds)

    def wait_until_shared(self):
        """Until the workers, which all ingest, have equal shares of the partitions."""
        share = len(self.partitions()) // len(self.workers)
        for worker in self.workers:
            worker.wait_until(lambda w=worker: f"ready: {share} partitions" in w.log)

    def wait_until_read(self):
        ends = self.ends()
        self.wait_until(lambda: self.has_read(ends))

    def wait_until_settled(self, seconds=300):
        ends = self.ends()
        self.wait_until(lambda: self.has_settled(ends), seconds)
        self.store.refresh()

    def logs(self):
        return "\n".join(worker.log[-3_000:] for worker in self.workers)
