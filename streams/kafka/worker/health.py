"""A worker's `/health`, `/ready` and Prometheus `/metrics`."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import redis
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from tiecast.errors import SettingsError, StoreError
from tiecast.state.status import read_status
from tiecast.streams.kafka.worker.worker import Worker

_log = logging.getLogger(__name__)

DEFAULT_PORT = 8701
# Erasing a well-connected person is the longest step that a sound worker takes.
_STALLED_SECONDS = 300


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

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def collect(self) -> Iterator[Metric]:
        worker, feed = self._worker, self._worker.feed
        yield Measure.READY.of(worker.why_not_ready is None)
        yield Measure.LAG.of({**feed.lag} if feed else {})
        yield Measure.OWNED.of(dict.fromkeys(worker.stages.running, 1))
        backoffs = {**worker.stages.backoffs, "ingest": worker.ingest.backoff}
        yield Measure.CRASHES.of({stage: one.crashes for stage, one in backoffs.items()})
        with contextlib.suppress(redis.RedisError, StoreError):
            yield from self._of_store()

    def _of_store(self) -> Iterator[Metric]:
        self._worker.store.refresh()
        status = read_status(self._worker.store)
        stages, now = status["stages"], time.time()
        pending = {name: now - (one["pending_since"] or now) for name, one in stages.items()}
        yield Measure.EVENTS.of(status["events"])
        yield Measure.STALEST.of(pending["propagate"])
        yield Measure.PENDING.of(pending)
        yield Measure.RUNNING.of({name: one["running"] for name, one in stages.items()})
        yield Measure.PEOPLE.of(status["people"])
        yield Measure.MODEL.of({status["model"]["version"] or "": status["model"]["topics"]})


def _answer(worker: Worker, path: str) -> tuple[HTTPStatus, bytes]:
    if path == "/metrics":
        return HTTPStatus.OK, generate_latest(WorkerMetrics(worker))
    if path == "/ready":
        fault = worker.why_not_ready
    elif path == "/health":
        fault = "stalled" if time.monotonic() - worker.turned_at > _STALLED_SECONDS else None
    else:
        return HTTPStatus.NOT_FOUND, b"try /health, /ready or /metrics\n"
    status = HTTPStatus.SERVICE_UNAVAILABLE if fault else HTTPStatus.OK
    return status, f"{fault or 'ok'}\n".encode()


@contextmanager
def reporting_health(worker: Worker, host: str, port: int | None) -> Iterator[None]:
    """Serve in a thread. With no `port`, take the default or, if that is in use, a free one."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = _answer(worker, self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """Probes would drown the log."""

    with _listen(host, [DEFAULT_PORT, 0] if port is None else [port], Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        _log.info("health and metrics are at http://%s:%d", host, server.server_port)
        try:
            yield
        finally:
            server.shutdown()


def _listen(
    host: str, ports: list[int], handler: type[BaseHTTPRequestHandler]
) -> ThreadingHTTPServer:
    for port in ports:
        try:
            return ThreadingHTTPServer((host, port), handler)
        except OSError as error:
            cause = error.strerror
    raise SettingsError(f"cannot listen on {host}:{ports[0]} ({cause}); change --health-port")
