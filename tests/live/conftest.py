"""One contract for two brokers: the embedded one, or with TEST_BROKER=apache the real one."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from tests.live.apache_kafka import ApacheKafka
from tests.live.deployment import Deployment
from tests.live.processes import RedisServer, wait_until
from tiecast.settings import Settings
from tiecast.streams.kafka.embedded import embedded_kafka
from tiecast.streams.kafka.producer import Producer
from tiecast.streams.kafka.worker import app
from tiecast.streams.kafka.worker.worker import Worker

ON_APACHE = os.environ.get("TEST_BROKER") == "apache"


@pytest.fixture(autouse=True)
def no_errors_logged(request, caplog):
    """Kafka's clients call rebalances errors, so here only tiecast's own count."""
    yield
    own = [one for one in caplog.get_records("call") if one.name.startswith("tiecast")]
    assert not [record.getMessage() for record in own if record.levelname == "ERROR"]


@pytest.fixture(scope="session")
def apache(tmp_path_factory):
    if not ON_APACHE:
        pytest.skip("the embedded broker cannot do this; set TEST_BROKER=apache")
    with ApacheKafka(tmp_path_factory.mktemp("kafka")) as kafka:
        yield kafka


@pytest.fixture(scope="session")
def kafka(request):
    """The broker's address."""
    if ON_APACHE:
        yield request.getfixturevalue("apache").address
    else:
        with embedded_kafka() as address:
            yield address


@pytest.fixture
def own_redis(tmp_path):
    with RedisServer(tmp_path / "redis", password="not-for-logs") as server:
        yield server


@pytest.fixture
def live(request, tmp_path, kafka, redis_url):
    """A deployment on topics of its own, and on `own_redis` if the test has asked for that."""
    if "own_redis" in request.fixturenames:
        redis_url = request.getfixturevalue("own_redis").url
    with Deployment(tmp_path, kafka, redis_url) as deployment:
        yield deployment


@pytest.fixture
def send(live):
    with Producer(live.broker) as producer:
        yield producer.deliver


@pytest.fixture
def live_cli(live, cli, monkeypatch):
    """Run a command in this process, with the deployment's settings."""
    for name, value in live.settings.items():
        monkeypatch.setenv(f"TIECAST_{name.upper()}", value)
    return cli


class ThreadedWorker:
    """A worker that only ingests, in a thread of this process, which saves most of its start-up."""

    def __init__(self, deployment, threads, **options):
        self._deployment = deployment
        self.worker = Worker(
            Settings(**deployment.settings), ["ingest"], **{"session_timeout": 3} | options
        )
        self.ended = threads.submit(self._run)

    def _run(self):
        with closing(self.worker.ingest):
            self.worker.open()
            app.run(self.worker)

    def wait_until(self, condition):
        wait_until(lambda: self.ended.result() if self.ended.done() else condition(), seconds=90)
        return self

    def wait_until_ready(self):
        return self.wait_until(lambda: not self.worker.why_not_ready)

    def catch_up(self):
        ends = self._deployment.ends()
        return self.wait_until(lambda: self._deployment.has_read(ends))

    @contextmanager
    def held(self):
        """Its Kafka client does nothing meanwhile, as on a paused machine."""
        released = threading.Event()
        self.worker.member._loop.call_soon_threadsafe(released.wait)
        try:
            yield
        finally:
            released.set()

    def stop(self):
        self.worker.stop()
        self.ended.result()


@pytest.fixture
def start_ingest(live):
    started = []

    def start(deployment=live, **options):
        started.append(ThreadedWorker(deployment, threads, **options))
        return started[-1]

    with ThreadPoolExecutor(4) as threads:
        yield start
        for one in started:
            one.worker.stop()
