"""A worker's Prometheus metrics. All but the first four describe the whole store."""

import contextlib
import time
from collections.abc import Iterator
from enum import Enum
from typing import TYPE_CHECKING

import redis
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from tiecast.errors import StoreError
from tiecast.state.status import read_status

if TYPE_CHECKING:
    from tiecast.streams.kafka.worker import Worker


class Measure(Enum):
    """Each metric's name after `tiecast_`, its label and its meaning."""

    READY = "ready", "", "1 while this worker can do its share"
    LAG = "lag_events", "partition", "Events in Kafka that this worker has yet to apply"
    OWNED = "stage_owned", "stage", "1 for each stage that this worker runs"
    CRASHES = "stage_crashes_total", "stage", "Times that a stage's process failed on this worker"
    EVENTS = "events_total", "outcome", "Events read, by what became of them"
    STALEST = "stalest_profile_seconds", "", "Age of the oldest change still to reach a profile"
    PENDING = (
        "stage_pending_seconds",
        "stage",
        "Age of the oldest change that a stage has yet to do",
    )
    RUNNING = "stage_running", "stage", "1 if the stage has an owner on any worker"
    PEOPLE = "people", "group", "People known, by group"
    MODEL = "model_topics", "version", "Topics of the current model"

    def of(self, values: dict[str, float] | float) -> Metric:
        name, label, meaning = self.value
        kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
        if not isinstance(values, dict):
            return kind(f"tiecast_{name}", meaning, value=float(values))
        family = kind(f"tiecast_{name}", meaning, labels=[label])
        for key, value in values.items():
            family.add_metric([key], float(value))
        return family


class WorkerMetrics(Collector):
    """Reads everything when scraped, so that ingest pays nothing for being measured."""

    def __init__(self, worker: "Worker") -> None:
        self._worker = worker

    def collect(self) -> Iterator[Metric]:
        worker, feed = self._worker, self._worker.feed
        yield Measure.READY.of(worker.hindrance is None)
        yield Measure.LAG.of({**feed.lag} if feed else {})
        yield Measure.OWNED.of(dict.fromkeys(worker.stages.running, 1))
        yield Measure.CRASHES.of({**worker.stages.crashes})
        with contextlib.suppress(redis.RedisError, StoreError):
            yield from self._of_store()

    def _of_store(self) -> Iterator[Metric]:
        status = read_status(self._worker.store)
        stages, now = status["stages"], time.time()
        pending = {name: now - (one["pending_since"] or now) for name, one in stages.items()}
        yield Measure.EVENTS.of(status["events"])
        yield Measure.STALEST.of(pending["propagate"])
        yield Measure.PENDING.of(pending)
        yield Measure.RUNNING.of({name: one["running"] for name, one in stages.items()})
        yield Measure.PEOPLE.of(status["people"])
        yield Measure.MODEL.of({status["model"]["version"] or "": status["model"]["topics"]})
