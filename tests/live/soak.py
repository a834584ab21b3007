"""A steady stream among the same people, to show what memory grows with.

`python -m tests.live.soak` runs a worker on Apache Kafka for 30 minutes. After the first lap the
mail repeats with new times, so ties, posts and words have stopped growing.
"""

import itertools
import tempfile
import time
from pathlib import Path

import click

from tests.live.apache_kafka import ApacheKafka
from tests.live.deployment import Deployment
from tests.live.processes import RedisServer, cpu_seconds, family
from tiecast.state.tallies import read_counts
from tiecast.streams.generate import Organisation
from tiecast.streams.kafka.producer import Producer

_IDLE_SECONDS = 60


def laps(history):
    for lap in itertools.count(1):
        for event in history:
            if event["type"] != "profile":
                yield event | {"time": event["time"] + lap}


def sample(deployment, redis):
    memory = redis.client.info("memory")
    processes = family(deployment.workers[0].process.pid)
    return (
        read_counts(deployment.store)["applied"],
        sum(process.memory_full_info().pss for process in processes) / 1e6,
        memory["used_memory"] - memory["mem_clients_normal"],
    )


@click.command()
@click.option("--minutes", default=30, show_default=True)
@click.option("--rate", default=200, show_default=True, help="Events a second.")
def main(minutes, rate):
    organisation = Organisation(people=300)
    history = list(organisation.events())
    with (
        tempfile.TemporaryDirectory() as name,
        ApacheKafka(Path(name, "kafka")) as kafka,
        RedisServer(Path(name, "redis")) as redis,
        Deployment(Path(name), kafka.address, redis.url) as deployment,
        Producer(deployment.broker) as producer,
    ):
        worker = deployment.start_worker()
        producer.deliver(history)
        deployment.wait_until_settled()
        events, samples = laps(history), []
        for minute in range(minutes):
            for _ in range(60):
                due = time.monotonic() + 1
                producer.deliver(itertools.islice(events, rate))
                time.sleep(max(0, due - time.monotonic()))
            samples.append(sample(deployment, redis))
            click.echo(
                "minute {}: {:,} events, worker {:.0f} MB, Redis {:,} bytes".format(
                    minute + 1, *samples[-1]
                )
            )
        deployment.wait_until_settled()
        middle, last = samples[len(samples) // 2 - 1], samples[-1]
        growth = (last[2] - middle[2]) / (last[0] - middle[0])
        click.echo(
            f"second half: worker {last[1] - middle[1]:+.0f} MB, Redis {growth:.1f} bytes an event"
        )
        cpu = cpu_seconds(worker.process.pid)
        time.sleep(_IDLE_SECONDS)
        click.echo(f"idle: {(cpu_seconds(worker.process.pid) - cpu) / _IDLE_SECONDS:.2%} of a core")


if __name__ == "__main__":
    main()
