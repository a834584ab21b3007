import itertools
import json
import logging
import os

import pytest
from click.testing import CliRunner

from tiecast.cli import main
from tiecast.state.redis.embedded import scratch_redis
from tiecast.state.redis.store import Store
from tiecast.streams.identity import Identities
from tiecast.streams.importers.event_files import Chunk

_numbers = itertools.count()


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in list(os.environ):
        if name.startswith("TIECAST_"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def no_errors_logged(request, caplog):
    yield
    if not request.node.get_closest_marker("logs_errors"):
        records = caplog.get_records("call")
        assert not [record.getMessage() for record in records if record.levelno >= logging.ERROR]


@pytest.fixture(scope="session")
def redis_url():
    with scratch_redis() as url:
        yield url


@pytest.fixture
def namespace():
    return f"test{next(_numbers)}"


@pytest.fixture
def new_store(redis_url):
    stores = []

    def make(**shape):
        stores.append(Store.create(redis_url, f"test{next(_numbers)}", **shape))
        return stores[-1]

    yield make
    for store in stores:
        store.close()


@pytest.fixture
def store(new_store):
    return new_store()


def _chunks(events):
    payloads = [one if isinstance(one, bytes) else json.dumps(one).encode() for one in events]
    return [Chunk("events", range(1, len(payloads) + 1), payloads)]


@pytest.fixture
def feed():
    """Ingest events, and run no other stage."""
    from tiecast.streams.replay import ingest_all

    return lambda store, events, secret=None: ingest_all(
        store, Identities(store, secret), _chunks(events)
    )


@pytest.fixture
def play():
    """Ingest events and settle."""
    from tiecast.streams.replay import replay

    return lambda store, events, secret=None: replay(
        store, Identities(store, secret), _chunks(events)
    )


@pytest.fixture
def cli(redis_url, namespace, tmp_path, monkeypatch):
    """Run a command in this process, in an empty folder, on the test's own namespace."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIECAST_REDIS", redis_url)
    monkeypatch.setenv("TIECAST_NAMESPACE", namespace)

    def run(*arguments, input=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)

    return run
