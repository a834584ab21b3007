import itertools
from contextlib import ExitStack

import pytest

from tests.apps.office import OFFICE, build
from tiecast import Client

_numbers = itertools.count()


@pytest.fixture(scope="session")
def office(redis_url):
    """A client of the office, for tests that change nothing."""
    build(redis_url, "office", OFFICE).close()
    with Client(redis_url, "office") as client:
        yield client


@pytest.fixture
def client_of(redis_url):
    """Replay events into a store of the test's own."""
    with ExitStack() as stack:

        def make(events, **settings):
            namespace = f"apps{next(_numbers)}"
            build(redis_url, namespace, events, **settings).close()
            return stack.enter_context(Client(redis_url, namespace, settings.get("secret")))

        yield make
