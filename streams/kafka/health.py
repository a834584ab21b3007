"""A worker's `/health`, `/ready` and `/metrics`."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from tiecast.errors import SettingsError
from tiecast.streams.kafka.metrics import WorkerMetrics
from tiecast.streams.kafka.worker import Worker

_log = logging.getLogger(__name__)

DEFAULT_PORT = 8701
# Erasing a well-connected person is the longest step that a sound worker takes.
_STALLED_SECONDS = 300


def _answer(worker: Worker, path: str) -> tuple[HTTPStatus, bytes]:
    if path == "/metrics":
        return HTTPStatus.OK, generate_latest(WorkerMetrics(worker))
    if path == "/ready":
        fault = worker.hindrance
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
